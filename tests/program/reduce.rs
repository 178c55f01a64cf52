//! `spvguard reduce`.

use std::path::Path;
use std::process::{Command, Stdio};

use spvguard_tests::devices::generous;
use spvguard_tests::game::signal;
use spvguard_tests::gpu::{Gpu, Stage};
use spvguard_tests::run::wait_for;

use crate::prelude::*;

fn size(user: &Game, file: &str) -> u64 {
    fs::metadata(user.path(file)).unwrap().len()
}

fn ids(user: &Game, words: &str) -> Vec<String> {
    user.spvguard(&format!("check --format json {words}")).ids()
}

fn padded(body: &str) -> Vec<u8> {
    let work: String =
        (1..60).map(|it| format!("%w{it} = var Private uint; OpStore %w{it} %uint_{it};")).collect();
    compute(&format!("{work} {body}"))
}

#[test]
fn the_first_fault_stays_and_the_others_and_all_names_go() {
    let user = Game::user();
    user.write("big.spv", padded(samples::THREE_FAULTS));
    user.spvguard("reduce big.spv --out small.spv").expect(0, &["keeping", "small.spvasm"]);
    let [before, after] =
        ["big.spv", "small.spv"].map(|it| user.spvguard(&format!("check --format json {it}")).findings());
    let kind = |finding: &Value| spvguard_report::pattern(finding["message"].as_str().unwrap());
    assert_eq!((before.len(), Vec::from_iter(after.iter().map(kind))), (3, vec![kind(&before[0])]));
    assert!(size(&user, "small.spv") <= 300);
    assert!(!fs::read_to_string(user.path("small.spvasm")).unwrap().contains("OpName"));
    assert_eq!(ids(&user, "small.spvasm"), ["08737"]);

    user.spvguard("reduce big.spv --out again.spv").expect(0, &[]);
    assert_eq!(fs::read(user.path("again.spv")).unwrap(), fs::read(user.path("small.spv")).unwrap());
    user.spvguard("reduce big.spv --out named.spv --keep-names").expect(0, &[]);
    assert!(fs::read_to_string(user.path("named.spvasm")).unwrap().contains("OpName"));
}

#[test]
fn an_id_picks_the_finding_and_a_hazard_can_be_kept() {
    let user = Game::user();
    let shift = "%out = var Workgroup uint; %in = OpLoad %uint %w1; %far = OpShiftLeftLogical %uint %in %uint_40; OpStore %out %far";
    user.write("big.spv", padded(&format!("%shared = var Workgroup arr20000_uint; {shift}")));
    let hazard = ids(&user, "big.spv").into_iter().find(|it| it != "06530").unwrap();
    for id in ["06530", &hazard] {
        user.spvguard(&format!("reduce big.spv --id {id} --out small.spv")).expect(0, &[id]);
        assert!(ids(&user, "small.spv").contains(&id.into()) && size(&user, "small.spv") <= 400);
    }
    user.spvguard("reduce big.spv --id 99999 --out small.spv").expect(2, &["no finding 99999", "06530"]);
}

#[test]
fn a_shader_of_a_run_keeps_its_device_and_its_values() {
    let game = Game::new().on_fake(&generous());
    let run = game.play(|| {
        let gpu = Gpu::plain();
        gpu.module(&invalid(1)).unwrap();
        gpu.compute(&Stage::compute(gpu.module(&samples::tiles()).unwrap()).values(&[128, 32])).unwrap();
    });
    let (user, reduce) = (Game::user(), |words: &str| {
        Said::by(game.spvguard_command("reduce").arg(run.folder()).args(words.split(' ')))
    });
    reduce("--out small.spv").expect(2, &["name one of its 2 shaders"]);
    reduce(&format!("{} --out small.spv", &hash(&samples::tiles())[..6])).expect(0, &["06530"]);
    user.write("small.spv", fs::read(game.path("small.spv")).unwrap());
    assert_eq!(ids(&user, "small.spv --max-shared 32768"), ["06530"]);
}

#[test]
fn a_valid_module_that_crashes_a_driver_stays_valid() {
    let user = Game::user().on_fake(&generous());
    user.write("big.spv", padded("OpEntryPoint GLCompute %main \"crash\"")).write("good.spv", valid(1));
    user.spvguard("reduce big.spv --on local --out small.spv").expect(0, &["SIGABRT", "some names"]);
    assert!(size(&user, "small.spv") <= 200);
    user.spvguard("replay small.spv").expect(1, &["SIGABRT", "it is valid"]);
    user.spvguard("reduce good.spv --on local --out small.spv").expect(2, &["no crash to keep"]);
}

#[test]
fn the_time_limit_and_an_interrupt_keep_the_best_so_far() {
    let user = Game::user().on_fake(&generous());
    user.write("big.spv", padded("OpStore %w1 %true"))
        .write("hang.spv", padded("OpEntryPoint GLCompute %main \"hang\""));
    user.spvguard("reduce big.spv --time-limit 0 --out small.spv").expect(0, &["until its time limit"]);
    assert_eq!(ids(&user, "small.spv"), ["08737"]);

    let mut command = user.spvguard_command("reduce hang.spv --on local --call-time-limit 1 --out cut.spv");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_for("a cut", || {
        fs::read_to_string(user.path("seen")).ok().filter(|it| it.matches("hanging").count() > 1)
    });
    signal(child.id() as _, libc::SIGINT);
    Said::from(child.wait_with_output().unwrap()).expect(0, &["until it was interrupted"]);
    assert!(size(&user, "cut.spv") < size(&user, "hang.spv"));
}

#[test]
fn bad_input_is_refused_and_nothing_is_lost() {
    let user = Game::user();
    user.write("bad.spv", invalid(1)).write("good.spv", valid(1)).write("cut.spv", &invalid(1)[..30]);
    user.spvguard("reduce bad.spv --out bad.spv").expect(2, &["would replace the input"]);
    user.spvguard("reduce good.spv --out small.spv").expect(2, &["no finding to keep"]);
    user.spvguard("reduce cut.spv --out small.spv").expect(2, &["whole instructions"]);
    assert_eq!(
        (fs::read(user.path("bad.spv")).unwrap(), user.path("small.spv").exists()),
        (invalid(1), false)
    );
}

/// Without its ids, numbers and names.
fn complaint(validator: &Path, file: &Path) -> Option<String> {
    let said = Said::by(
        Command::new(validator).args(["--target-env", "vulkan1.3", "--scalar-block-layout"]).arg(file),
    );
    said.stderr.lines().next().map(spvguard_report::pattern)
}

#[test]
fn the_offenders_of_the_corpus_come_down_to_400_bytes_with_the_same_complaint() {
    let (Some(corpus), Some(validator)) = (machine::material("corpus"), machine::spirv_val_since(2026))
    else {
        return;
    };
    let user = Game::user().set("SPVGUARD_VALIDATOR", "builtin");
    let found = Said::by(user.spvguard_command("check --format json").arg(corpus)).findings();
    let errors = found.iter().filter(|it| it["severity"] == "error");
    let files =
        std::collections::BTreeSet::from_iter(errors.map(|it| it["origins"][0]["file"].as_str().unwrap()));
    let mut sizes = Vec::new();
    for file in files {
        Said::by(user.spvguard_command("reduce --out small.spv").arg(file)).expect(0, &[]);
        if let Some(before) = complaint(&validator, file.as_ref()) {
            assert_eq!(complaint(&validator, &user.path("small.spv")), Some(before), "{file}");
        }
        sizes.push(size(&user, "small.spv"));
    }
    sizes.sort();
    assert!(sizes.len() > 40 && sizes[sizes.len() / 2] <= 400, "{sizes:?}");
}

#[test]
fn one_fault_in_a_large_fragment_shader_comes_down_to_600_bytes() {
    let lights: String = (0..24)
        .map(|it| format!("if (uv.x > {it}.0) for (int i = 0; i < n; i++) c += shade(texture(t, uv * {it}.5), float(i));"))
        .collect();
    let source = format!(
        "#version 450
         layout(binding = 0) uniform sampler2D t; layout(binding = 1) uniform U {{ int n; vec4 tint; }};
         layout(location = 0) in vec2 uv; layout(location = 0) out vec4 c;
         vec4 shade(vec4 a, float b) {{ return exp2(a * tint) / b; }}
         void main() {{ c = vec4(0); {lights} }}"
    );
    let Some(code) = spvguard_tests::glsl::compile("frag", &source, &[]) else { return };
    let mut words = spirv::words(&code);
    let [float_add, integer_add] = [129, 128].map(|opcode| 5 << 16 | opcode);
    *words.iter_mut().filter(|it| **it == float_add).nth(11).unwrap() = integer_add;
    let user = Game::user();
    user.write("big.spv", spirv::bytes(&words))
        .spvguard("reduce big.spv --out small.spv")
        .expect(0, &["IAdd"]);
    assert!(code.len() >= 15_000 && size(&user, "small.spv") <= 600, "{} bytes", code.len());
}
