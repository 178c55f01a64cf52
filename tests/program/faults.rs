//! All of a module's independent faults, and none of our making.

use std::process::Command;

use spirv::{Instruction, Module, Op};
use spvguard_check::validator::Complaint;
use spvguard_tests::random;

use crate::prelude::*;

fn findings_in(code: &[u8]) -> Vec<Value> {
    let user = Game::user();
    let findings =
        user.write("a.spv", code).spvguard("check a.spv --format json --out run").expect(1, &[]).findings();
    for finding in &findings {
        let listing =
            fs::read_to_string(user.path(&format!("run/{}asm", finding["file"].as_str().unwrap()))).unwrap();
        for place in
            [&finding["locations"], &finding["context"]].into_iter().flat_map(|it| it.as_array().unwrap())
        {
            assert_eq!(
                listing.lines().nth(place["line"].as_u64().unwrap() as usize - 1).unwrap().trim(),
                place["text"]
            );
        }
    }
    findings
}

/// The function, or else the opcode, of each finding's first place.
fn places(text: &str) -> Vec<String> {
    let name = |place: &Value| {
        let opcode = place["text"].as_str()?.split(' ').find(|it| it.starts_with("Op"));
        Some(place["function"].as_str().or(opcode)?.to_owned())
    };
    findings_in(&compute(text)).iter().map(|it| name(&it["locations"][0]).unwrap()).collect()
}

#[test]
fn three_functions_with_a_fault_each_give_three_findings() {
    let findings = findings_in(&compute(samples::THREE_FAULTS));
    let expected = [
        ("%store", "OpStore %flag %true", "does not match Object"),
        ("%late", "OpVariable", "first instructions in the first block"),
        ("%add", "OpIAdd %uint %uint_1 %float_2", "Expected int scalar or vector type as operand"),
    ];
    assert_eq!(findings.len(), 3, "{findings:#?}");
    for (finding, (function, instruction, words)) in findings.iter().zip(expected) {
        let place = &finding["locations"][0];
        assert_eq!(place["function"], function);
        assert!(place["text"].as_str().unwrap().contains(instruction), "{finding:#}");
        assert!(
            finding["message"].as_str().unwrap().contains(words) && finding["help"].is_string(),
            "{finding:#}"
        );
    }
}

#[test]
fn a_message_calls_each_id_what_the_listing_calls_it() {
    let messages =
        |text: &str| Vec::from_iter(findings_in(&compute(text)).iter().map(|it| it["message"].to_string()));
    let first = messages(r#"OpName %v "is lit]"; %v = var Function uint; OpStore %v %true"#);
    assert!(first[0].contains("[%is_lit_]") && first[0].contains("[%true]"), "{first:?}");
    let undefined = messages(r#"OpName %lost "lost"; %v = var Function uint; OpStore %v %lost"#);
    assert!(undefined[0].contains("[%lost]"), "{undefined:?}");
}

#[test]
fn faulty_decorations_are_found_beside_them() {
    let decorations = "%pair = struct uint uint, 7: Offset 0; %private = var Private uint, Block";
    assert_eq!(
        places(&format!("{decorations}; {}", samples::THREE_FAULTS)),
        ["OpMemberDecorate", "OpDecorate", "%store", "%late", "%add"]
    );
}

#[test]
fn what_only_follows_from_a_fault_is_not_reported() {
    for text in [
        // Without the second decoration, the member would lack its offset.
        "%block = struct uint uint, Block, 0: Offset 0, 2: Offset 4
         %buffer = var StorageBuffer block, DescriptorSet 0, Binding 0
         %member = OpAccessChain %ptr_StorageBuffer_uint %buffer %uint_1; OpStore %member %uint_1",
        // Everything else builds on the type.
        "%wide = OpTypeVector %float 5; %v = var Private wide; %value = OpLoad %wide %v; OpStore %v %value",
        // One definition is missing, for three that use it.
        "%a = OpTypeArray %uint %length; %b = OpTypeArray %float %length; %sum = OpIAdd %uint %length %uint_1",
        // Its caller needs a value from it.
        "%gives = OpTypeFunction %uint; %got = OpFunctionCall %uint %f; %more = OpIAdd %uint %got %got
         %f = OpFunction %uint None %gives; %in_f = OpLabel; OpReturnValue %true; OpFunctionEnd",
    ] {
        assert_eq!(places(text).len(), 1, "{text}");
    }
}

#[test]
fn past_eight_faults_it_says_that_there_are_more() {
    for (count, says_so) in [(8, false), (9, true)] {
        let function = |n| {
            format!(
                "%f{n} = OpFunction %void None %main_type; %l{n} = OpLabel; %s{n} = OpIAdd %uint %uint_1 %float_2; OpReturn; OpFunctionEnd;"
            )
        };
        let findings = findings_in(&compute(&(0..count).map(function).collect::<String>()));
        assert_eq!(findings.len(), 8);
        assert_eq!(findings[7]["help"].as_str().unwrap().contains("more faults than the 8"), says_so);
    }
}

#[test]
fn common_messages_come_with_help() {
    let scalar = "%block = struct float v3float, Block, 0: Offset 0, 1: Offset 8; %u = var StorageBuffer block, DescriptorSet 0, Binding 0";
    let user = Game::user();
    user.write("offset.spv", samples::member_by_offset(16))
        .spvguard("check offset.spv")
        .expect(1, &["help: 16 looks like a byte offset", "generated by Khronos SPIR-V Tools Assembler"]);
    user.write("scalar.spv", compute(scalar)).spvguard("check scalar.spv").expect(0, &[]);
    user.write("bare.json", r#"{"capabilities": {"none": {}}, "profiles": {"bare": {"api-version": "1.2.0", "capabilities": ["none"]}}}"#)
        .spvguard("check scalar.spv --device bare.json")
        .expect(1, &["help: enable the feature scalarBlockLayout"]);
}

/// Changes one instruction in a way that leaves every other as valid as it was. Gives its index.
fn put_fault(words: &mut [u32], state: &mut u64) -> Option<usize> {
    let module = Module::read(words);
    let constants: Vec<_> = module.all(Op::Constant).collect();
    let of_another_type = |id| constants.iter().find(|it| it.result_type() != module.type_of(id))?.result();
    let change = |it: &Instruction| match it.op {
        Op::Store => Some((1, of_another_type(it.word(1)?)?)),
        Op::FAdd | Op::FMul | Op::FSub | Op::Dot | Op::Load => Some((2, of_another_type(it.word(2)?)?)),
        Op::ReturnValue | Op::BranchConditional => Some((0, of_another_type(it.word(0)?)?)),
        Op::CompositeExtract => Some((3, 99_999)),
        Op::MemberDecorate => Some((1, 99_999)),
        _ => None,
    };
    let changes: Vec<_> = module.instructions.iter().filter_map(|it| Some((it.index, change(it)?))).collect();
    let (index, (operand, value)) = *changes.get(random(state) as usize % changes.len().max(1))?;
    let before: usize = module.instructions[..index].iter().map(|it| 1 + it.words.len()).sum();
    words[spirv::HEADER_WORDS + before + 1 + operand] = value;
    Some(index)
}

#[test]
fn one_seeded_fault_gives_the_validators_finding_and_no_other() {
    let (Some(corpus), Some(validator)) = (machine::material("corpus"), machine::spirv_val_since(2025))
    else {
        return;
    };
    let complaint_of = |file: &std::path::Path| {
        let said = Said::by(
            Command::new(&validator).args(["--target-env", "vulkan1.3", "--scalar-block-layout"]).arg(file),
        );
        Complaint::from_output(&said.stderr)
    };
    let (user, mut state, mut seeded) = (Game::user(), 7, std::collections::HashMap::new());
    for file in
        machine::files_in(&corpus).iter().filter(|it| it.extension().is_some_and(|it| it == "spv")).step_by(3)
    {
        let mut words = spirv::words(&fs::read(file).unwrap());
        let Some(index) = put_fault(&mut words, &mut state).filter(|_| complaint_of(file).is_none()) else {
            continue;
        };
        let code: Vec<_> = words.iter().flat_map(|it| it.to_ne_bytes()).collect();
        let name = format!("seeded/{}.spv", hash(&code));
        let complaint = complaint_of(&user.write(&name, &code).path(&name));
        seeded.insert(hash(&code), complaint.unwrap_or_else(|| panic!("{file:?} has no fault at {index}")));
    }
    assert!(seeded.len() > 400, "{}", seeded.len());

    let findings = user.spvguard("check seeded --format json").expect(1, &[]).findings();
    let is_the_validators = |it: &&Value| {
        it["id"].as_str().unwrap().ends_with("08737")
            || it["via"].as_str().is_some_and(|it| it.ends_with("08737"))
    };
    for (shader, complaint) in seeded {
        let own: Vec<_> =
            findings.iter().filter(|it| it["shader"] == shader).filter(is_the_validators).collect();
        assert_eq!(own.len(), 1, "{complaint:?}\n{own:#?}");
        let opening: Vec<_> = own[0]["message"].as_str().unwrap().split(' ').take(3).collect();
        assert!(complaint.text.contains(&opening.join(" ")), "{complaint:?}\n{own:#?}");
        assert_eq!(
            own[0]["locations"][0]["instruction"],
            json!(complaint.instruction),
            "{complaint:?}\n{own:#?}"
        );
    }
}
