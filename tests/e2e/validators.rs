//! Shaders that are newer than the built-in validator, and `spirv-val` programs.

use crate::prelude::*;

const FMA: &str = "VK_KHR_shader_fma shaderFmaFloat32";

fn with_fma(result: &str) -> Vec<u8> {
    compute(&format!("cap FMAKHR; ext SPV_KHR_fma; raw FmaKHR %{result} %x %float_1 %float_1 %float_1"))
}

#[test]
fn a_newer_shader_is_unchecked_and_goes_through() {
    let code = with_fma("float");
    let run = modules(&fake().mode("refuse"), &Setup::new(FMA), &[&code]);
    assert_eq!(
        (run.ids(&code), run.counts(["offenders", "unchecked"])),
        (vec!["newer-than-validator".into()], [0, 1])
    );
    assert_eq!(run.seen_by_driver(), [hash(&code)]);
    assert_eq!(
        modules(&fake(), &Setup::new("VK_KHR_shader_fma"), &[&code]).ids(&code),
        ["08740", "10978", "newer-than-validator"]
    );
}

#[test]
fn a_newer_validator_judges_it() {
    let Some(validator) = machine::spirv_val_since(2026) else { return };
    let (bin, codes) = (validator.parent().unwrap(), [with_fma("float"), with_fma("uint")]);
    let [by_process, on_threads] = Game::both_ways().map(|game| game.on_fake(&generous()));
    for game in [by_process.set("PATH", bin), on_threads.set("VULKAN_SDK", bin.parent().unwrap())] {
        let run = modules(&game, &Setup::new(FMA), &codes);
        assert_eq!(
            (run.ids(&codes[0]).len(), run.ids(&codes[1])),
            (0, vec!["08737".into()]),
            "{}",
            run.stderr()
        );
        let run = modules(&game.set("SPVGUARD_VALIDATOR", "builtin"), &Setup::new(FMA), &codes);
        assert_eq!(run.counts(["unchecked"]), [2]);
    }
}

#[test]
fn an_older_validator_is_not_asked() {
    let game = fake();
    game.script("bin/spirv-val", "echo 'SPIRV-Tools v2023.1'; [ \"$1\" = --version ]");
    assert_eq!(
        modules(&game, &Setup::new(FMA), &[with_fma("float")])
            .said("the built-in validator (v2025.3) does not know"),
        2
    );
}

#[test]
fn a_chosen_validator_judges_every_shader() {
    for (script, id) in [
        ("echo 'error: line 1: [VUID-Made-up-00001] no'; exit 1", "00001"),
        ("echo 'error: line 1: Invalid opcode: 17'; exit 1", "newer-than-validator"),
        ("echo 'error: Unrecognized target env'; exit 1", "no-validator"),
        ("kill -SEGV $$", "validator-crashed"),
    ] {
        for game in Game::both_ways() {
            let validator = game.script("my validator", script);
            let run = modules(&game.set("SPVGUARD_VALIDATOR", validator), &Setup::default(), &[valid(1)]);
            assert_eq!(run.ids(&valid(1)), [id]);
        }
    }
}
