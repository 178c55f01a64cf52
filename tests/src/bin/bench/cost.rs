//! The processor time of a game and all its helpers together, on a driver that compiles nothing.

use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::{fs, mem, thread};

use spvguard_tests::game::Game;
use spvguard_tests::gpu::{Gpu, Setup};
use spvguard_tests::run::{checkers, peak_mib};
use spvguard_tests::{hash, machine, samples};

use crate::graphics::LAVAPIPE;
use crate::variants::{self, Family, MOST_VARIANTS};
use crate::{Corpus, PAUSE, ROUNDS, median, workloads};

const PIPELINES_PER_MODULE: usize = 5;
/// Fewer than elsewhere, since a big game's first run takes long.
const GROWTH_ROUNDS: usize = 5;

pub fn compare(corpus: &Corpus) {
    let families = clean_families(corpus);
    let specialized = |gpu: &Gpu| variants::create(gpu, &families, 400, MOST_VARIANTS as usize);
    let modules = |gpu: &Gpu| _ = workloads::modules(gpu, corpus);
    let clean = without_offenders(corpus);
    let clean_modules = |gpu: &Gpu| _ = workloads::modules(gpu, &clean);
    println!(
        "| processor time (ms) | no layer | Khronos, lean | spvguard | lean / spvguard |\n|{}",
        " --- |".repeat(5)
    );
    let row_with = |validator: &Path, title: &str, runs: usize, play: &dyn Fn(&Gpu)| {
        let ours = || Game::new().set("SPVGUARD_VALIDATOR", validator);
        let games = || [Game::new().without_layer(), Game::new().with_lean_khronos_layer(), ours()];
        let last = |game: Game| (0..runs).map(|_| measure(&game, play)).fold(0.0, |_, it| it);
        let rounds = Vec::from_iter((0..ROUNDS).map(|_| games().map(last)));
        let [bare, lean, ours] = [0, 1, 2].map(|column| median(rounds.iter().map(|it| it[column]).collect()));
        let [lean, ours] = [lean - bare, ours - bare];
        println!("| {title} | {bare:.0} | {lean:+.0} | {ours:+.0} | {:.2} |", lean / ours);
    };
    let row = |title: &str, runs, play: &dyn Fn(&Gpu)| row_with("builtin".as_ref(), title, runs, play);
    row("400 modules with 10 specializations each, first run", 1, &specialized);
    row("the corpus, first run", 1, &modules);
    row("the corpus, second run", 2, &modules);
    row(&format!("its {} modules with no finding, first run", clean.len()), 1, &clean_modules);
    row("the same, second run", 2, &clean_modules);
    if let Some(carried) = machine::carried_validator() {
        let library = carried.join("lib/libSPIRV-Tools-shared.so").canonicalize().unwrap();
        row_with(&library, "the corpus with the carried validator, first run", 1, &modules);
        row_with(&library, "the same, second run", 2, &modules);
    }
    println!();
}

pub fn growth(corpus: &Corpus) {
    let families = clean_families(corpus);
    println!(
        "| modules | pipelines | first run (s) | second run (s) | second / first | checker's peak memory (MiB) | cache (MB) |"
    );
    println!("|{}", " --- |".repeat(7));
    for modules in [2_000, 20_000] {
        let play = |gpu: &Gpu| variants::create(gpu, &families, modules, PIPELINES_PER_MODULE);
        let rounds = [(); GROWTH_ROUNDS].map(|()| {
            let (game, bare) = (Game::new(), Game::new().without_layer());
            let (first, peak) = with_peak_memory(&game, || measure(&game, &play));
            let files = machine::files_in(&game.path("spvguard"));
            let cache: u64 = files.iter().flat_map(fs::metadata).map(|it| it.len()).sum();
            let later = [(); 3].map(|()| [&bare, &game].map(|it| measure(it, &play)));
            let [bare, again] = [0, 1].map(|column| median(later.map(|it| it[column]).into()));
            [(first - bare) / 1e3, (again - bare) / 1e3, peak, cache as f64 / 1e6]
        });
        let [once, again, peak, cache] =
            [0, 1, 2, 3].map(|column| median(rounds.map(|it| it[column]).into()));
        println!(
            "| {modules} | {} | {once:.1} | {again:.2} | {:.1}% | {peak:.0} | {cache:.1} |",
            modules * PIPELINES_PER_MODULE,
            100.0 * again / once
        );
    }
    println!();
}

fn without_offenders(corpus: &Corpus) -> Vec<Vec<u32>> {
    let run = Game::new().on_fake(&LAVAPIPE).play(|| _ = workloads::modules(&setup().create(), corpus));
    let findings = run.text("findings.jsonl");
    corpus.iter().filter(|words| !findings.contains(&hash(&spirv::bytes(words)))).cloned().collect()
}

/// Without those that have a finding, so that no layer spends time on messages.
fn clean_families(corpus: &Corpus) -> Vec<Family> {
    let mut families = Family::all_in(corpus);
    let game = Game::new().on_fake(&LAVAPIPE);
    let run =
        game.play(|| variants::create(&setup().create(), &families, families.len(), MOST_VARIANTS as usize));
    families.retain(|family| {
        let mut code = family.code.clone();
        samples::renumber(&mut code, 0);
        !run.text("findings.jsonl").contains(&hash(&code))
    });
    assert!(!families.is_empty(), "no module has specialization constants");
    println!("{} modules with specialization constants\n", families.len());
    families
}

fn setup() -> Setup {
    let mut setup = Setup::of(&LAVAPIPE);
    setup.names.push("VK_EXT_debug_utils".into());
    setup
}

/// In MiB, of the checker process.
fn with_peak_memory<T>(game: &Game, play: impl FnOnce() -> T) -> (T, f64) {
    let (stderr, (playing, end)) = (game.path("stderr"), channel::<()>());
    let watcher = thread::spawn(move || {
        let mut peak = 0.0;
        while end.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
            peak = checkers(&stderr).into_iter().filter_map(peak_mib).fold(peak, f64::max);
        }
        peak
    });
    let outcome = play();
    drop(playing);
    (outcome, watcher.join().unwrap())
}

/// In milliseconds.
fn measure(game: &Game, play: &dyn Fn(&Gpu)) -> f64 {
    let (setup, mut total) = (setup(), 0.0);
    // SAFETY: it takes only numbers. The checker and its workers then end as our children.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
    let playing = game.clone().on_fake(&LAVAPIPE).start(|| play(&setup.create()));
    loop {
        // SAFETY: zeros are a valid `rusage`, and the pointers are to locals.
        let (child, status, usage) = unsafe {
            let (mut status, mut usage) = (0, mem::zeroed::<libc::rusage>());
            (libc::wait4(-1, &mut status, libc::__WALL, &mut usage), status, usage)
        };
        if child < 0 {
            return total;
        }
        assert!(child != playing.pid || status == 0, "{}", fs::read_to_string(game.path("stderr")).unwrap());
        total += [usage.ru_utime, usage.ru_stime]
            .map(|it| it.tv_sec as f64 * 1e3 + it.tv_usec as f64 / 1e3)
            .iter()
            .sum::<f64>();
    }
}
