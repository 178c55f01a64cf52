//! The workarounds of known driver bugs. Each replaces the instructions that its bug's own pattern finds,
//! with code that gives the same results on any driver.

mod arithmetic;
mod memory;
mod packing;
mod vectors;

use spirv::{Id, Instruction, Module, Op};
use spvguard_calls::Device;
use spvguard_check::rules::driver_bugs;

use crate::builder::Builder;

/// Writes code that does the instruction's work. `None`, before it has written any, leaves the instruction as it is.
type Workaround = fn(&mut Builder, Instruction) -> Option<()>;

/// By the names of their bugs. Clearing a sign bit makes a vector AND, so that workaround comes first.
const WORKAROUNDS: [(&str, Workaround); 15] = [
    ("adreno-chain-through-matrix", memory::join_chains),
    ("adreno-component-of-large-uniform", memory::load_whole_vector),
    ("adreno-copy-logical", memory::copy_by_parts),
    ("adreno-identity-bitcast", arithmetic::drop_cast),
    ("adreno-indexed-subgroup-mask", vectors::select_lane),
    ("adreno-vector-nclamp", vectors::clamp_by_lanes),
    ("amd-bitcast-to-two-bytes", packing::split_wider_integer),
    ("amd-nested-subgroup-min-max", arithmetic::reduce_once),
    ("intel-windows-clamp", arithmetic::clamp_by_extremes),
    ("mali-pack-4x8", packing::convert_by_hand),
    ("mali-select-by-scalar", vectors::repeat_condition),
    ("radv-negate-and-abs", arithmetic::change_sign_bit),
    ("mali-vector-and", vectors::and_by_lanes),
    ("xclipse-shared-atomic-store", memory::exchange),
    ("xclipse-unsigned-equals-zero", arithmetic::compare_with_one),
];

/// The known bugs of the device's driver and version that have a workaround.
pub fn names_for(device: &Device) -> Vec<String> {
    driver_bugs::of(device).filter(|it| it.0.has_pass).map(|it| it.0.name.into()).collect()
}

/// `words` are a valid module. They come back unchanged where none of the named bugs shows.
pub fn apply(words: &[u32], names: &[String]) -> Vec<u32> {
    let wanted = WORKAROUNDS.iter().filter(|row| names.iter().any(|name| name == row.0));
    wanted.fold(words.into(), |words, &(name, workaround)| {
        work_around(&words, name, workaround).unwrap_or(words)
    })
}

/// `None` where nothing is replaced.
fn work_around(words: &[u32], name: &str, workaround: Workaround) -> Option<Vec<u32>> {
    let (bug, module) = (driver_bugs::all().find(|it| it.name == name)?, Module::read(words));
    let mut builder = Builder::new(&module);
    let replaced = bug.places(&module).filter_map(|it| workaround(&mut builder, it)).count();
    (replaced > 0).then(|| builder.editor.finish().words)
}

/// Ends a workaround. The result keeps its id, and so its users and its decorations.
fn redefine(builder: &mut Builder, instruction: Instruction, op: Op, operands: &[Id]) -> Option<()> {
    builder.put_before(instruction.index);
    builder.editor.replace(instruction.index, op, [&instruction.words[..2], operands].concat());
    Some(())
}
