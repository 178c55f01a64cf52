//! A listing knows the line of each instruction, whoever wrote its text.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use spirv::Module;
use spvguard_check::Listing;
use spvguard_check::validator::Library;
use spvguard_tests::assembly::compute;

use crate::reader::mutant;

fn assert_has_each_instruction(listing: &Listing, module: &Module) {
    for instruction in &module.instructions {
        let (line, text) = listing.instruction(instruction.index).unwrap();
        assert_eq!(
            listing.text().split('\n').nth(line - 1).unwrap().trim(),
            text.lines().next().unwrap().trim()
        );
        assert_eq!(text.starts_with('%'), instruction.result().is_some(), "{text}");
    }
    assert_eq!(listing.instruction(module.instructions.len()), None);
}

#[test]
fn in_damaged_modules_too() {
    let (mutants, mut runner, mut disassembled) = (mutant(), TestRunner::deterministic(), 0);
    for _ in 0..1000 {
        let words = mutants.new_tree(&mut runner).unwrap().current();
        let module = Module::read(&words);
        assert_has_each_instruction(&Listing::plain(&module), &module);
        if let Some(text) = Library::built_in().disassemble(&words).filter(|_| module.is_whole()) {
            assert_has_each_instruction(&Listing::new(text), &module);
            disassembled += 1;
        }
    }
    assert!((50..950).contains(&disassembled), "{disassembled}");
}

#[test]
fn after_a_string_with_line_ends_and_quotes() {
    let words = spirv::words(&compute(""));
    let text = [vec![999], spirv::text_words("one\n; \"two\\\"\n%3 = three")].concat();
    let mut words =
        Module::read(&words).edited(|it| it.add(spirv::Section::Sources, spirv::Op::String, text)).words;
    words[3] = 1000;
    assert_has_each_instruction(
        &Listing::new(Library::built_in().disassemble(&words).unwrap()),
        &Module::read(&words),
    );
}
