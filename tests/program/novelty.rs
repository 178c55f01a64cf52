//! What is newer than our tables is unchecked, and garbage is an error.

use spirv::{Module, Op};

use crate::prelude::*;

fn users() -> Vec<Game> {
    let library = machine::carried_validator().map(|it| it.join("lib/libSPIRV-Tools.so"));
    ["builtin".into()]
        .into_iter()
        .chain(library)
        .map(|it| Game::user().set("SPVGUARD_VALIDATOR", it))
        .collect()
}

#[test]
fn a_newer_extension_or_capability_is_unchecked_on_the_default_device() {
    for user in users() {
        for (text, code) in [
            ("ext SPV_KHR_next_year", 2),
            ("OpCapability !7777", 2),
            // A new extension gives Vulkan an old capability.
            ("cap FPGAMemoryAttributesALTERA; ext SPV_EXT_next_year", 2),
            ("ext SPV_KHR_next_year; OpGroupDecorate !0xfeed1e61", 2),
            ("cap Addresses", 1),
            ("ext SPV_KHR_linkonce_odr", 1),
            ("ext S?V_KHR_fma", 1),
        ] {
            let said = user.write("a.spv", compute(text)).spvguard("check a.spv --format json");
            let is_error = |it: &Value| it["severity"] == "error";
            assert_eq!(
                (said.code, said.findings().iter().any(is_error)),
                (Some(code), code == 1),
                "{text}: {said:?}"
            );
        }
    }
}

#[test]
fn an_unknown_number_without_a_newer_declaration_is_an_error() {
    let words = spirv::words(&compute("%v = var Function uint; %sum = OpIAdd %uint %uint_1 %uint_2"));
    let start_of = |op| {
        let module = Module::read(&words);
        spirv::HEADER_WORDS
            + module
                .instructions
                .iter()
                .take_while(|it| it.op != op)
                .map(|it| 1 + it.words.len())
                .sum::<usize>()
    };
    for user in users() {
        for (at, word) in [
            (start_of(Op::IAdd), 5 << 16 | 7777),
            (start_of(Op::IAdd), 5 << 16 | Op::FmaKHR.0),
            (start_of(Op::Variable) + 3, 7777),
            (start_of(Op::Function) + 3, 1 << 12),
            (start_of(Op::TypeVoid), 2 << 16 | Op::Capability.0),
        ] {
            let mut damaged = words.clone();
            damaged[at] = word;
            user.write("a.spv", spirv::bytes(&damaged))
                .spvguard("check a.spv")
                .expect(1, &["1 offender, 0 unchecked"]);
        }
    }
}

#[test]
fn what_the_carried_validator_knows_is_in_our_tables_too() {
    let [builtin, carried] = &users()[..] else { return };
    for text in [
        "cap AbortKHR; ext SPV_KHR_abort",
        "cap DotProductFloat16AccFloat32VALVE; ext SPV_VALVE_mixed_float_dot_product",
        "cap SplitBarrierEXT; ext SPV_EXT_split_barrier",
    ] {
        carried.write("a.spv", compute(text)).spvguard("check a.spv").expect(0, &["0 unchecked"]);
        builtin
            .write("a.spv", compute(text))
            .spvguard("check a.spv")
            .expect(2, &["0 offenders, 1 unchecked"]);
    }
}
