//! What each layer adds to a game, measured in one run. `docs/speed.md` gives the method.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use ash::vk;
use spvguard_calls::Device;
use spvguard_calls::device::ApiVersion;
use spvguard_check::validator::Options;
use spvguard_tests::game::Game;
use spvguard_tests::gpu::{Gpu, Setup, Stage, aligned};
use spvguard_tests::{machine, samples};

const ROUNDS: usize = 9;
/// Between the device and the first shader, as a game loads its files.
const PAUSE: Duration = Duration::from_millis(200);

type Corpus = [Vec<u32>];

struct Workload {
    title: &'static str,
    rounds: usize,
    is_warm: bool,
    measure: fn(&Gpu, &Corpus) -> f64,
}

const WORKLOADS: [Workload; 6] = [
    Workload { title: "corpus, first run (ms)", rounds: ROUNDS, is_warm: false, measure: modules },
    Workload { title: "corpus, warm cache (ms)", rounds: ROUNDS, is_warm: true, measure: modules },
    Workload {
        title: "corpus on 8 threads, summed (ms)",
        rounds: ROUNDS,
        is_warm: false,
        measure: modules_on_threads,
    },
    Workload { title: "500 specialized pipelines (ms)", rounds: ROUNDS, is_warm: false, measure: pipelines },
    Workload { title: "`vkCmdSetScissor` (ns)", rounds: ROUNDS, is_warm: false, measure: scissor },
    Workload { title: "peak memory, 10 x corpus (MiB)", rounds: 1, is_warm: false, measure: memory },
];

type Contender = (&'static str, fn() -> Game);

const CONTENDERS: [Contender; 5] = [
    ("no layer", || Game::new().without_layer()),
    ("Khronos", || Game::new().with_khronos_layer()),
    ("Khronos, lean", || Game::new().with_lean_khronos_layer()),
    ("spvguard", Game::new),
    ("spvguard on threads", || Game::new().on_threads()),
];

fn main() -> ExitCode {
    let folder = PathBuf::from(env::args_os().nth(1).unwrap_or_default());
    let files = machine::files_in(&folder);
    let files: Vec<_> =
        files.into_iter().filter(|file| file.extension().is_some_and(|it| it == "spv")).collect();
    let corpus: Vec<_> = files.iter().map(|file| aligned(&fs::read(file).unwrap())).collect();
    if corpus.is_empty() {
        eprintln!("usage: scripts/bench.sh FOLDER, with .spv files in the folder");
        return ExitCode::FAILURE;
    }
    let megabytes = corpus.iter().map(|words| 4.0 * words.len() as f64).sum::<f64>() / 1e6;
    println!("{} modules, {megabytes:.1} MB; medians of {ROUNDS} rounds\n", corpus.len());
    offline(&folder, &files);
    if env::args().nth(2).is_some_and(|it| it == "--offline") {
        return ExitCode::SUCCESS;
    }
    println!("| | {} | lean / spvguard |", CONTENDERS.map(|it| it.0).join(" | "));
    println!("|{}", " --- |".repeat(CONTENDERS.len() + 2));
    for workload in &WORKLOADS {
        // Taking turns spreads a busy moment over all of them.
        let rounds: Vec<_> =
            (0..workload.rounds).map(|_| CONTENDERS.map(|it| run(&it.1(), workload, &corpus))).collect();
        let [bare, added @ ..] =
            [0, 1, 2, 3, 4].map(|column| median(rounds.iter().map(|round| round[column]).collect()));
        let added = added.map(|value| value - bare);
        // Below a fiftieth of the bare figure, a difference is noise.
        let ratio = if added[2] > bare / 50.0 {
            format!("{:.0}", added[1] / added[2])
        } else {
            "ours is noise".into()
        };
        println!(
            "| {} | {bare:.1} | {} | {ratio} |",
            workload.title,
            added.map(|it| format!("{it:+.1}")).join(" | ")
        );
    }
    ExitCode::SUCCESS
}

/// `spvguard check` beside a `spirv-val` for each file, both on every core and with the same options.
fn offline(folder: &Path, files: &[PathBuf]) {
    let validator = machine::program("spirv-val").expect("spirv-val is not installed");
    let quietly =
        |command: &mut Command| command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().code();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let options = Options::for_device(&Device { api_version: ApiVersion::new(1, 3), ..Device::boundless() })
        .arguments();
    let theirs = || {
        let queue = Mutex::new(files.iter());
        let lane = || {
            for file in std::iter::from_fn(|| queue.lock().unwrap().next()) {
                quietly(Command::new(&validator).args(&options).arg(file));
            }
        };
        thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(lane)));
    };
    let mut ours = Command::new(machine::built().join("spvguard"));
    ours.env("SPVGUARD_CACHE_DIR", "off").arg("check").arg(folder);
    let rounds: Vec<_> = (0..ROUNDS)
        .map(|_| [milliseconds(theirs), milliseconds(|| assert!(matches!(quietly(&mut ours), Some(0 | 1))))])
        .collect();
    let [theirs, ours] = [0, 1].map(|column| median(rounds.iter().map(|round| round[column]).collect()));
    println!(
        "On {cores} cores, spirv-val for each file takes {theirs:.0} ms and spvguard check {ours:.0} ms: {:.1} times as fast.\n",
        theirs / ours
    );
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn run(game: &Game, workload: &Workload, corpus: &Corpus) -> f64 {
    let figure = game.path("figure");
    for is_measured in [false, true].into_iter().skip((!workload.is_warm).into()) {
        let playing = game.start(|| {
            let gpu = Setup::everything().create();
            let libraries = fs::read_to_string("/proc/self/maps").unwrap();
            let has_layer =
                ["VkLayer_khronos", "VkLayer_spvguard"].iter().any(|name| libraries.contains(name));
            assert_eq!(
                has_layer,
                env::var("VK_INSTANCE_LAYERS").is_ok_and(|it| !it.is_empty()),
                "the layer did not load"
            );
            thread::sleep(PAUSE);
            fs::write(&figure, (workload.measure)(&gpu, corpus).to_string()).unwrap();
        });
        let run = playing.wait();
        assert!(run.status.success(), "{}", run.stderr());
        let is_finished = || run.folders.iter().all(|it| !it.join("journal").exists());
        if !is_measured && !is_finished() {
            // On a slow machine, threads do not get through the corpus before the game exits.
            run.report();
            assert!(is_finished(), "the cache is not warm");
        }
    }
    fs::read_to_string(figure).unwrap().parse().unwrap()
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

fn modules(gpu: &Gpu, corpus: &Corpus) -> f64 {
    milliseconds(|| {
        for words in corpus {
            gpu.destroy_module(gpu.raw_module(words.as_ptr().cast(), 4 * words.len()).unwrap());
        }
    })
}

fn modules_on_threads(gpu: &Gpu, corpus: &Corpus) -> f64 {
    thread::scope(|scope| {
        let threads: Vec<_> =
            corpus.chunks(corpus.len().div_ceil(8)).map(|part| scope.spawn(|| modules(gpu, part))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

fn pipelines(gpu: &Gpu, _: &Corpus) -> f64 {
    let module = gpu.module(&samples::tiles()).unwrap();
    milliseconds(|| {
        (1..=500).for_each(|rows| _ = gpu.compute(&Stage::compute(module).values(&[rows, 3])).unwrap())
    })
}

fn scissor(gpu: &Gpu, _: &Corpus) -> f64 {
    const CALLS: u32 = 200_000;
    // SAFETY: the objects are this device's, and the buffer is recording.
    unsafe {
        let pool = gpu.device.create_command_pool(&Default::default(), None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let buffer = gpu.device.allocate_command_buffers(&info).unwrap()[0];
        gpu.device.begin_command_buffer(buffer, &Default::default()).unwrap();
        let record =
            || (0..CALLS).for_each(|_| gpu.device.cmd_set_scissor(buffer, 0, &[vk::Rect2D::default()]));
        milliseconds(record) * 1e6 / f64::from(CALLS)
    }
}

fn memory(gpu: &Gpu, corpus: &Corpus) -> f64 {
    for copy in 0..10 {
        for words in corpus {
            // Another version of the generator makes another module.
            let words = [&words[..2], &[words[2] ^ copy << 12], &words[3..]].concat();
            modules(gpu, &[words]);
        }
    }
    // Checking threads get to work, too.
    thread::sleep(5 * PAUSE);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}
