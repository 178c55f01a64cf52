//! MoltenVK, and the Metal drivers below it.

use spirv::{BuiltIn, ExecutionMode};
use spvguard_calls::device::Property;

use super::affected::driver;
use super::patterns::*;
use super::*;

const ON_AMD: Affected = driver(Driver::MoltenVk).only(|it| it.limit(Property::vendorID) == Some(0x1002));
const ON_APPLE: Affected = driver(Driver::MoltenVk).only(|it| it.limit(Property::vendorID) == Some(0x106b));

pub const BUGS: &[Bug] = &[
    bug! {
        "moltenvk-amd-helper-invocation" on [ON_AMD], at Load if loads_helper_invocation,
        pattern: "the shader reads HelperInvocation",
        effect: "the value is inverted on AMD's GPUs",
        workaround: "do without it, or negate it where a test shows the bug",
        source: "Dolphin's DriverDetails.cpp, and Eden's DriverBugs.md",
    },
    bug! {
        "moltenvk-apple-early-tests-with-discard" on [ON_APPLE], at ExecutionMode if tests_early_and_discards,
        pattern: "a shader with EarlyFragmentTests discards",
        effect: "discarded fragments can show up corrupted on Apple's GPUs",
        workaround: "do not discard where the tests run early",
        source: "Dolphin's DriverDetails.h, and Eden's DriverBugs.md",
    },
];

fn loads_helper_invocation(module: &Module, load: Instruction) -> bool {
    operand(module, load, 2).is_some_and(|it| is_built_in(module, it, &[BuiltIn::HelperInvocation]))
}

fn tests_early_and_discards(module: &Module, mode: Instruction) -> bool {
    let discards =
        |it: &Instruction| matches!(it.op, Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation);
    let entry = || module.entry_points().find(|it| Some(it.function) == mode.word(0));
    mode.word(1) == Some(ExecutionMode::EarlyFragmentTests.0)
        && entry().is_some_and(|it| module.usage(&it).instructions.iter().any(discards))
}
