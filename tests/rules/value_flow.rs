//! The proof that specialization values leave a module valid, against the long way through the optimizer and the validator.

use std::fs;

use spirv::Module;
use spvguard_calls::{Device, Hazards, Route, Specialization, Stage};
use spvguard_check::rules::{
    self,
    hazards::{Search, is_safe_for_any_values},
};
use spvguard_check::stage::stage_of;
use spvguard_check::stage::with_values;
use spvguard_check::validator::{Library, Options, ValueFlow, without_debug_info};
use spvguard_tests::assembly::{compute, shader};
use spvguard_tests::{machine, random, samples};

/// The built-in one, and a current one.
fn libraries() -> Vec<Library> {
    let carried =
        machine::carried_validator().map(|it| Library::load(&it.join("lib/libSPIRV-Tools.so")).unwrap());
    [Library::built_in()].into_iter().chain(carried).collect()
}

fn is_valid(library: &Library, words: &[u32]) -> bool {
    library.validate(words, &Options::for_device(&Device::boundless())).unwrap().complaint.is_none()
}

fn passes_the_long_way(library: &Library, module: &Module, values: &Specialization) -> bool {
    let words = with_values(module, values).unwrap();
    let words = without_debug_info(&Module::read(&words)).unwrap_or(words);
    library
        .freeze(&words, &Options::for_device(&Device::boundless()))
        .is_some_and(|it| is_valid(library, &it))
}

fn is_proven(module: &Module, values: &Specialization) -> bool {
    ValueFlow::of(module).is_some_and(|it| it.holds_for(module, values))
}

const EDGES: [u64; 12] = [0, 1, 2, 3, 4, 31, 32, 33, 1 << 16, 1 << 31, (1 << 31) - 1, u64::MAX];

#[test]
fn on_the_corpus_no_verdict_changes_and_most_are_proven() {
    let Some(corpus) = machine::material("corpus") else { return };
    let (libraries, mut seed, mut counts) = (libraries(), 1, [0; 2]);
    for file in machine::files_in(&corpus) {
        let code = fs::read(&file).unwrap();
        let words = spirv::words(&code);
        let module = Module::read(&words);
        for library in
            libraries.iter().filter(|it| module.spec_constants().next().is_some() && is_valid(it, &words))
        {
            let plain = samples::specialization(&code, |_| 1);
            counts[usize::from(is_proven(&module, &plain))] += 1;
            let seeded = [(); 3].map(|()| {
                samples::specialization(&code, |_| EDGES[random(&mut seed) as usize % EDGES.len()])
            });
            for values in seeded.iter().chain([&plain]).filter(|it| is_proven(&module, it)) {
                assert!(passes_the_long_way(library, &module, values), "{}: {values:?}", file.display());
            }
        }
    }
    assert!(counts[1] > 9 * counts[0], "{counts:?}");
}

#[test]
fn each_kind_of_use_is_proven_only_where_the_long_way_passes() {
    const ARRAY: &str = "%a = OpTypeArray %uint %n";
    let block = "%b = struct a uint, Block, 0: Offset 0, 1: Offset 8; %u = var StorageBuffer b, DescriptorSet 0, Binding 0";
    let size = "%size = OpSpecConstantComposite %v3uint %n %uint_1 %uint_1, BuiltIn WorkgroupSize";
    let quads = "cap ComputeDerivativeGroupLinearKHR; ext SPV_KHR_compute_shader_derivatives; mode DerivativeGroupLinearKHR; mode LocalSize 4 1 1";
    // With the number of edges that are proven.
    let uses = [
        ("%x = OpShiftLeftLogical %uint %uint_1 %n; %y = OpUDiv %uint %x %n; %z = OpBitFieldUExtract %uint %y %n %n".into(), 12),
        ("%q = OpSpecConstantOp %uint UDiv %uint_7 %n".into(), 11),
        (format!("{ARRAY}; %v = var Workgroup a"), 9),
        ("%m = OpSpecConstantOp %uint ISub %n %uint_1; %a = OpTypeArray %uint %m; %v = var Private a".into(), 9),
        ("%v = var Private arr4_uint; %p = OpAccessChain %ptr_Private_uint %v %n".into(), 10),
        ("%v = var Private v4uint; %p = OpAccessChain %ptr_Private_uint %v %n".into(), 10),
        ("%x = OpVectorExtractDynamic %uint %null_v2uint %n".into(), 12),
        (size.into(), 8),
        ("no modes; OpExecutionModeId %main LocalSizeId %n %uint_1 %uint_1".into(), 8),
        (format!("{size}; {quads}"), 0),
        (format!("{ARRAY}; %v = var Private a; %whole = OpLoad %a %v; %third = OpCompositeExtract %uint %whole 2"), 0),
        (format!("{ARRAY}, ArrayStride 4; {block}"), 0),
        ("cap GroupNonUniformClustered; %x = OpGroupNonUniformIAdd %uint %uint_3 ClusteredReduce %uint_1 %n".into(), 0),
    ];
    let declared = |body: &str| format!("%n = OpSpecConstant %uint 4, SpecId 0; {body}");
    let modules = uses.iter().map(|(body, count): &(String, _)| (compute(&declared(body)), *count));
    let output = shader(
        "Vertex",
        &declared(&format!("{ARRAY}; %o = var Output a, Location 0; %p = var Output uint, Location 4")),
    );
    let libraries = libraries();
    for (index, (code, count)) in modules.chain([(output, 0)]).enumerate() {
        let words = spirv::words(&code);
        let module = Module::read(&words);
        let all = EDGES.map(|value| samples::specialization(&code, |_| value));
        let proven = Vec::from_iter(all.iter().filter(|it| is_proven(&module, it)));
        assert_eq!((is_valid(&libraries[0], &words), proven.len()), (true, count), "use {index}");
        assert!(
            libraries.iter().all(|library| proven.iter().all(|it| passes_the_long_way(library, &module, it))),
            "use {index}"
        );
    }
}

/// What the rules and the search for hazards say of a stage, the long way.
fn findings(module: &Module, stage: &Stage) -> Vec<String> {
    let device = spvguard_tests::devices::generous();
    let search = Search { level: Hazards::Certain, route: Route::Graphics, devices: &[&device] };
    let all = [
        rules::check_stage(module, stage, Route::Graphics, &device),
        search.in_stage(module, stage).remove(0),
    ];
    all.concat().into_iter().map(|it| it.id).collect()
}

/// `None` where it is not proven that the values decide nothing. Otherwise whether that is so.
fn is_the_same_for_any_values(code: &[u8]) -> Option<bool> {
    let words = spirv::words(code);
    let module = Module::read(&words);
    let entry = module.entry_points().next().filter(|_| module.spec_constants().next().is_some())?;
    let stage = Stage { kind: stage_of(entry.model), entry: Some(entry.name), ..Stage::default() };
    let is_proven = ValueFlow::of(&module)?.holds_for_any(&module)
        && is_safe_for_any_values(&module, &stage, spvguard_calls::Hazards::Certain);
    let with = |value| {
        findings(
            &module,
            &Stage { specialization: samples::specialization(code, |_| value), ..stage.clone() },
        )
    };
    is_proven.then(|| {
        EDGES.map(with).iter().all(|it| *it == with(1) && it.iter().all(|id| id.starts_with("VUID-")))
    })
}

#[test]
fn one_variant_stands_for_all_only_where_no_value_gives_a_finding() {
    const IF: &str = "%on = OpIEqual %bool %n %uint_3; OpSelectionMerge %end None; OpBranchConditional %on %then %end; %then = OpLabel";
    const END: &str = "OpBranch %end; %end = OpLabel";
    const LOOP: &str = "OpBranch %head; %head = OpLabel; %i = OpPhi %uint %uint_0 %start %next %body; %c = OpULessThan %bool";
    const TURN: &str = "OpLoopMerge %end %body None; OpBranchConditional %c %body %end; %body = OpLabel";
    const AGAIN: &str = "OpBranch %head; %end = OpLabel";
    let proven = |model, body: &str| {
        let start = "%n = OpSpecConstant %uint 4, SpecId 0; %in = var Input uint, Location 0, Flat; %out = var Output uint, Location 0";
        let start = if model == "Fragment" { start.into() } else { start.replace(", Flat", "") };
        is_the_same_for_any_values(&shader(
            model,
            &format!("{start}; %v = var Function uint; %x = OpLoad %uint %in; {body}"),
        ))
    };
    for body in [
        "%y = OpShiftRightLogical %uint %n %uint_2; %z = OpUDiv %uint %y %x; OpStore %out %z".into(),
        format!("OpStore %out %x; {IF}; OpStore %out %n; {END}"),
    ] {
        assert_eq!(proven("Fragment", &body), Some(true), "{body}");
    }
    for body in [
        "%y = OpShiftRightLogical %uint %x %n; OpStore %out %y".into(),
        "%m = OpBitwiseAnd %uint %x %n; %y = OpUDiv %uint %x %m; OpStore %out %y".into(),
        "%y = OpVectorExtractDynamic %uint %null_v2uint %n; OpStore %out %y".into(),
        format!("{IF}; %y = OpShiftLeftLogical %uint %x %uint_40; OpStore %out %y; {END}"),
        format!("{IF}; OpStore %v %x; {END}; %y = OpLoad %uint %v; OpStore %out %y"),
        format!(
            "OpStore %v %x; {IF}; OpStore %v %uint_0; {END}; %d = OpLoad %uint %v; %y = OpUMod %uint %x %d; OpStore %out %y"
        ),
        format!("{IF}; OpStore %out %x; {END}"),
        format!("{LOOP} %i %x; {TURN}; %next = OpIAdd %uint %i %n; {AGAIN}; OpStore %out %i"),
        format!(
            "{LOOP} %i %uint_2; {TURN}; %at = OpIMul %uint %i %n; %table = var Private arr2_uint;
             %p = OpAccessChain %ptr_Private_uint %table %at; OpStore %p %x;
             %next = OpIAdd %uint %i %uint_1; {AGAIN}; OpStore %out %x"
        ),
    ] {
        assert_eq!([proven("Fragment", &body), proven("Vertex", &body)], [None; 2], "{body}");
    }

    let Some(corpus) = machine::material("corpus") else { return };
    let results = Vec::from_iter(
        machine::files_in(&corpus).iter().filter_map(|it| is_the_same_for_any_values(&fs::read(it).unwrap())),
    );
    assert!(results.len() > 200 && results.iter().all(|it| *it), "{results:?}");
}
