//! What the sanitizer's checks cost in a frame, and what it takes to put them in.

use spvguard_calls::device::Feature;
use std::ffi::CString;
use std::fs;
use std::hint::black_box;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use spvguard_calls::Device;
use spvguard_calls::device::ApiVersion;
use spvguard_check::validator::{Library, Options};
use spvguard_tests::game::Game;
use spvguard_tests::running::{CaseFile, Runner, sanitized};
use spvguard_tests::{machine, windowed};

use crate::hazards::times_the_largest;
use crate::{Contender, Corpus, median, milliseconds};

const ROUNDS: usize = 3;
const SYSTEM_LAVAPIPE: &str = "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json";

const CONTENDERS: [Contender; 4] = [
    ("bare (ms)", || Game::new().without_layer()),
    ("`on`", || Game::new().set("SPVGUARD_SANITIZE", "on")),
    ("`all`", || Game::new().set("SPVGUARD_SANITIZE", "all")),
    ("Khronos, GPU-assisted", || Game::new().with_lean_khronos_layer().set("VK_LAYER_GPUAV_ENABLE", "1")),
];

/// `work` has shaders whose comments give their data.
pub fn frames(work: &Path) {
    println!(
        "| a frame of | lavapipe | {} |\n|{}",
        CONTENDERS.map(|it| it.0).join(" | "),
        " --- |".repeat(6)
    );
    for (name, driver) in [("current", machine::lavapipe()), ("the system's", SYSTEM_LAVAPIPE.into())] {
        let row = |title: &str, frame: &dyn Fn(Game) -> Option<f64>| {
            let rounds = Vec::from_iter((0..ROUNDS).map(|_| {
                CONTENDERS.map(|it| frame(it.1().set("VK_DRIVER_FILES", &driver).set("LP_NUM_THREADS", "1")))
            }));
            let [bare, others @ ..] =
                [0, 1, 2, 3].map(|at| rounds.iter().map(|it| it[at]).collect::<Option<_>>().map(median));
            let ratios = others
                .map(|it| it.zip(bare).map_or("fails".into(), |(own, bare)| format!("{:.2} x", own / bare)));
            println!("| {title} | {name} | {:.1} | {} |", bare.unwrap_or(f64::NAN), ratios.join(" | "));
        };
        for file in machine::files_in(work) {
            let case = CaseFile::read(&file).expect("glslang is installed");
            row(&format!("`{}`", file.file_name().unwrap().display()), &|game| frame_of(&game, &case));
        }
        row("glmark2's `refract` on Zink", &|game| frame_of_glmark2(&game));
    }
    println!();
}

/// The first frame is left out, since lavapipe compiles in it.
fn frame_of(game: &Game, case: &CaseFile) -> Option<f64> {
    let runtime = machine::in_stack("lib/libstdc++.so.6")
        .and_then(|it| CString::new(it.into_os_string().into_vec()).ok());
    let playing = game.start(|| {
        // SAFETY: it is the C++ runtime. Under the system's older one, the Khronos layer would silently fail to load.
        runtime.map(|it| unsafe { libc::dlopen(it.as_ptr(), libc::RTLD_NOW) });
        let runner = Runner::new(&case.setup);
        crate::assert_layer_is_loaded();
        let frames = runner.run(&case.program, case.data("correct")).frames;
        fs::write(
            "figure",
            median(frames[1..].iter().map(|it| it.as_secs_f64() * 1e3).collect()).to_string(),
        )
        .unwrap();
    });
    playing.wait().status.success().then(|| fs::read_to_string(game.path("figure")).ok()?.parse().ok())?
}

/// Each run of the scene begins by compiling it, so the time is that which a longer run adds to a short one.
fn frame_of_glmark2(game: &Game) -> Option<f64> {
    const FRAMES: [f64; 3] = [2.0, 2.0, 22.0];
    let scenes = FRAMES.map(|it| format!("-b refract:nframes={it}")).join(" ");
    game.launch(&mut game.command_line(&windowed::words(
        windowed::ZINK,
        "glmark2",
        &format!("-s 400x400 {scenes}"),
    )?));
    let said = fs::read_to_string(game.path("stdout")).unwrap();
    let total = |at: usize| {
        Some(FRAMES[at] * said.split("FrameTime: ").nth(at + 1)?.split(' ').next()?.parse::<f64>().ok()?)
    };
    Some((total(2)? - total(1)?) / (FRAMES[2] - FRAMES[1]))
}

pub fn instrumenting(corpus: &Corpus) {
    let mut device = Device { api_version: ApiVersion::new(1, 3), ..Device::boundless() };
    let (library, options) = (Library::built_in(), Options::for_device(&device));
    device.features.retain(|it| !Feature::ROBUST_ACCESS.contains(it));
    let is_valid =
        |words: &&Vec<u32>| library.validate(words, &options).is_ok_and(|it| it.complaint.is_none());
    let valid = Vec::from_iter(corpus.iter().filter(is_valid).cloned());
    let instrument = |codes: &Corpus, kinds| {
        milliseconds(|| codes.iter().for_each(|it| _ = black_box(sanitized(it, &device, kinds))))
    };
    let validate = |codes: &Corpus| {
        milliseconds(|| codes.iter().for_each(|it| _ = black_box(library.validate(it, &options))))
    };
    println!(
        "| milliseconds for | validating | instrumenting, `on` | instrumenting, `all` |\n|{}",
        " --- |".repeat(4)
    );
    let [small, large] = [1, 10].map(|factor| vec![times_the_largest(corpus, factor)]);
    for (title, codes) in [
        ("the corpus's valid modules", valid),
        ("a module of its largest size", small),
        ("ten times that", large),
    ] {
        let rounds = Vec::from_iter(
            (0..ROUNDS).map(|_| [validate(&codes), instrument(&codes, "on"), instrument(&codes, "all")]),
        );
        let medians = [0, 1, 2].map(|at| format!("{:.0}", median(rounds.iter().map(|it| it[at]).collect())));
        println!("| {title} | {} |", medians.join(" | "));
    }
    println!();
}
