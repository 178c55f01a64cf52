//! What each layer adds to a game, measured in one run. `docs/speed.md` gives the method.

mod cost;
mod descriptors;
mod graphics;
mod hazards;
mod offline;
mod sanitizer;
mod variants;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use spvguard_tests::game::Game;
use spvguard_tests::gpu::{Gpu, Setup, aligned};
use spvguard_tests::machine;

const ROUNDS: usize = 9;
/// Between the device and the first shader, as a game loads its files.
const PAUSE: Duration = Duration::from_millis(200);

type Corpus = [Vec<u32>];

struct Workload {
    title: &'static str,
    rounds: usize,
    is_warm: bool,
    /// On a driver that compiles nothing, where lavapipe's own time would hide a layer's.
    is_stubbed: bool,
    is_watched: bool,
    pause: Duration,
    measure: fn(&Gpu, &Corpus) -> f64,
}

const fn row(title: &'static str, measure: fn(&Gpu, &Corpus) -> f64) -> Workload {
    Workload {
        title,
        rounds: ROUNDS,
        is_warm: false,
        is_stubbed: false,
        is_watched: false,
        pause: PAUSE,
        measure,
    }
}

const WORKLOADS: [Workload; 11] = [
    row("corpus, first run (ms)", workloads::modules),
    Workload { is_warm: true, ..row("corpus, warm cache (ms)", workloads::modules) },
    Workload { pause: Duration::ZERO, ..row("corpus, no pause (ms)", workloads::modules) },
    Workload { pause: Duration::ZERO, ..row("corpus, no pause, worst call (ms)", workloads::worst_call) },
    row("corpus on 8 threads, summed (ms)", workloads::modules_on_threads),
    Workload { is_stubbed: true, ..row("500 specialized pipelines (ms)", workloads::pipelines) },
    Workload { is_stubbed: true, ..row("500 graphics pipelines, full state (ms)", graphics::pipelines) },
    Workload { is_stubbed: true, ..row("2,000 graphics variants, state alone (ms)", graphics::variants) },
    row("`vkCmdSetScissor` (ns)", workloads::scissor),
    Workload {
        is_stubbed: true,
        is_watched: true,
        ..row("`vkCmdBindPipeline`, watched (ns)", workloads::bind)
    },
    Workload { rounds: 1, ..row("peak memory, 10 x corpus (MiB)", workloads::memory) },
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
    let is_wanted =
        |title: &str| env::args().nth(2).is_none_or(|word| title.contains(word.trim_start_matches('-')));
    if is_wanted("offline") {
        offline::compare(&folder, &files);
    }
    if is_wanted("hazards") {
        hazards::compare(&corpus);
    }
    if is_wanted("frames") {
        sanitizer::frames(&folder.with_file_name("reports/work"));
    }
    if is_wanted("descriptors") {
        descriptors::compare(&folder.with_file_name("reports/work/many-draws.frag"));
    }
    if is_wanted("instrumenting") {
        sanitizer::instrumenting(&corpus);
    }
    // A game cannot find the compiler.
    LazyLock::force(&graphics::SHADERS);
    if is_wanted("cost") {
        cost::compare(&corpus);
    }
    if is_wanted("growth") {
        cost::growth(&corpus);
    }
    if !WORKLOADS.iter().any(|it| is_wanted(it.title)) {
        return ExitCode::SUCCESS;
    }
    println!("| | {} | lean / spvguard |", CONTENDERS.map(|it| it.0).join(" | "));
    println!("|{}", " --- |".repeat(CONTENDERS.len() + 2));
    for workload in WORKLOADS.iter().filter(|it| is_wanted(it.title)) {
        // Taking turns spreads a busy moment over all of them.
        let rounds: Vec<_> =
            (0..workload.rounds).map(|_| CONTENDERS.map(|it| run(it.1(), workload, &corpus))).collect();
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

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn run(game: Game, workload: &Workload, corpus: &Corpus) -> f64 {
    let mut setup = Setup::of(machine::offered_by_lavapipe());
    setup.names.extend(workload.is_stubbed.then(|| "VK_EXT_debug_utils".into()));
    let game = if workload.is_stubbed { game.on_fake(&graphics::LAVAPIPE) } else { game };
    let game = game.set("SPVGUARD_WATCH", if workload.is_watched { "on" } else { "off" });
    let figure = game.path("figure");
    for is_measured in [false, true].into_iter().skip((!workload.is_warm).into()) {
        let playing = game.start(|| {
            let gpu = setup.create();
            assert_layer_is_loaded();
            thread::sleep(workload.pause);
            fs::write(&figure, (workload.measure)(&gpu, corpus).to_string()).unwrap();
        });
        let run = playing.wait();
        assert!(run.status.success(), "{}: {}", run.status, run.stderr());
        let is_finished = || run.folders.iter().all(|it| !it.join("journal").exists());
        if !is_measured && !is_finished() {
            // On a slow machine, threads do not get through the corpus before the game exits.
            run.report();
            assert!(is_finished(), "the cache is not warm");
        }
    }
    fs::read_to_string(figure).unwrap().parse().unwrap()
}

/// For use inside a game that has its device.
fn assert_layer_is_loaded() {
    let libraries = fs::read_to_string("/proc/self/maps").unwrap();
    let has_layer = ["VkLayer_khronos", "VkLayer_spvguard"].iter().any(|name| libraries.contains(name));
    assert_eq!(
        has_layer,
        env::var("VK_INSTANCE_LAYERS").is_ok_and(|it| !it.is_empty()),
        "the layer did not load"
    );
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}
