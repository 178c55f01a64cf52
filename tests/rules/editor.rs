//! The editor keeps what it was not asked to change, and its changes keep a module valid.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spirv::{Capability, Editor, ExecutionModel, Module, Number, Op, StorageClass};
use spvguard_calls::Device;
use spvguard_check::validator::{Library, Options};
use spvguard_tests::assembly::compute;
use spvguard_tests::{machine, random};

use crate::reader::{mutant, seeds};

/// A loop of one block, a longer one with a selection in it, and a switch whose cases meet in a phi.
const CONTROL_FLOW: &str = "
    %call = OpFunctionCall %void %f
    %f = OpFunction %void None %main_type; %first = OpLabel; OpBranch %single
    %single = OpLabel; %i = OpPhi %uint %uint_0 %first %next %single; %next = OpIAdd %uint %i %uint_1
    %more = OpULessThan %bool %next %uint_9; OpLoopMerge %between %single None; OpBranchConditional %more %single %between
    %between = OpLabel; OpBranch %header
    %header = OpLabel; %j = OpPhi %uint %next %between %k %again; %odd = OpIEqual %bool %j %uint_1
    OpLoopMerge %after %again None; OpBranchConditional %more %body %after
    %body = OpLabel; OpSelectionMerge %join None; OpBranchConditional %odd %left %join
    %left = OpLabel; OpBranch %join
    %join = OpLabel; %k = OpPhi %uint %uint_1 %left %uint_2 %body; OpBranch %again
    %again = OpLabel; OpBranch %header
    %after = OpLabel; OpSelectionMerge %end None; OpSwitch %j %end 1 %case
    %case = OpLabel; OpBranch %end
    %end = OpLabel; %last = OpPhi %uint %next %after %j %case; OpReturn; OpFunctionEnd";

fn corpus() -> Vec<Vec<u8>> {
    let files = machine::material("corpus").map(|it| machine::files_in(&it)).unwrap_or_default();
    files.iter().filter(|it| it.extension().is_some_and(|it| it == "spv")).flat_map(fs::read).collect()
}

fn complaint(words: &[u32]) -> Option<String> {
    let response = Library::built_in().validate(words, &Options::for_device(&Device::boundless())).unwrap();
    response.complaint.map(|it| it.text)
}

/// Puts `if (true) variable = 7;` at random places. Gives how many blocks were split.
fn add_branches(editor: &mut Editor, state: &mut u64) -> usize {
    let (module, uint, seven) = (editor.module, editor.number_type(Number::UINT, 1), editor.uint(7));
    let Some(entry) = module.entry_points().next().filter(|_| module.entry_points().count() == 1) else {
        return 0;
    };
    let (variable, boolean) =
        (editor.add_variable(&entry, StorageClass::Private, uint), editor.declare(Op::TypeBool, &[]));
    let (always, usage) = (editor.declare(Op::ConstantTrue, &[boolean]), module.usage(&entry).instructions);
    let places = (0..12).map(|_| usage[random(state) as usize % usage.len()].index);
    let splits = places.filter_map(|index| {
        let (taken, rest) = (editor.new_id(), editor.new_id());
        let between = vec![
            (Op::SelectionMerge, vec![rest, 0]),
            (Op::BranchConditional, vec![always, taken, rest]),
            (Op::Label, vec![taken]),
            (Op::Store, vec![variable, seven]),
            (Op::Branch, vec![rest]),
        ];
        editor.split_block(index, between, rest)
    });
    splits.count()
}

/// Gives how many blocks were split.
fn assert_stays_valid(code: &[u8], mut seed: u64) -> usize {
    let (words, mut splits) = (spirv::words(code), 0);
    let module = Module::read(&words);
    let edited = module.edited(|editor| {
        editor.require(Capability::StorageInputOutput16);
        splits = add_branches(editor, &mut seed);
    });
    assert_eq!(
        complaint(&edited.words),
        None,
        "{}",
        spvguard_check::Listing::plain(&Module::read(&edited.words)).text()
    );
    let copy = Module::read(&edited.words);
    let traced = Vec::from_iter(
        copy.instructions.iter().filter_map(|it| Some((it, module.instructions[edited.origin(it.index)?]))),
    );
    let own = |it: &&spirv::Instruction| it.op != Op::LoopMerge;
    assert_eq!(
        traced.iter().filter(|it| own(&&it.1) && it.0.op == it.1.op).count(),
        module.instructions.iter().filter(own).count()
    );
    splits
}

#[test]
fn the_corpus_comes_out_as_it_went_in() {
    for code in corpus() {
        assert_eq!(spirv::bytes(&Module::read(&spirv::words(&code)).edited(|_| {}).words), code);
    }
}

#[test]
fn valid_modules_stay_valid_with_new_branches_anywhere() {
    let (corpus, mut cases) = (corpus(), seeds());
    cases.retain(|it| *it != spvguard_tests::samples::endless(40));
    let valid = corpus
        .iter()
        .chain(cases.iter())
        .filter(|it| spirv::is_whole(&spirv::words(it)) && complaint(&spirv::words(it)).is_none());
    let splits: usize = valid.zip(1..).map(|(code, seed)| assert_stays_valid(code, seed)).sum();
    assert!(splits > 500 + 3 * corpus.len(), "{splits}");
}

#[test]
fn what_is_declared_follows_the_modules_version_and_is_not_repeated() {
    for (minor, extensions, interface) in [(0, 1, 1), (3, 0, 1), (4, 0, 2)] {
        let empty = spirv::empty_shader(minor, ExecutionModel::Vertex);
        let module = Module::read(&empty);
        let edited = module.edited(|editor| {
            let (entry, uint) = (module.entry_points().next().unwrap(), editor.number_type(Number::UINT, 1));
            [Capability::Shader, Capability::DrawParameters, Capability::DrawParameters]
                .into_iter()
                .for_each(|it| editor.require(it));
            [StorageClass::Output, StorageClass::Private]
                .into_iter()
                .for_each(|it| _ = editor.add_variable(&entry, it, uint));
            assert_eq!(
                (editor.uint(1), Some(editor.declare(Op::TypeVoid, &[]))),
                (editor.uint(1), module.type_of(entry.function))
            );
        });
        let copy = Module::read(&edited.words);
        assert_eq!(
            [Op::Capability, Op::Extension, Op::TypeInt].map(|it| copy.all(it).count()),
            [2, extensions, 1]
        );
        assert_eq!(copy.entry_points().next().unwrap().interface.len(), interface);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_words_pass_through(words in mutant()) {
        prop_assert_eq!(&Module::read(&words).edited(|_| {}).words, &words);
    }

    #[test]
    fn loops_and_phis_stay_right_wherever_their_blocks_are_split(seed in 1..u64::MAX) {
        prop_assert!(assert_stays_valid(&compute(CONTROL_FLOW), seed) > 0);
    }
}
