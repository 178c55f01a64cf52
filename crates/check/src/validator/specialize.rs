//! Puts a program's specialization values into a copy of the module.

use spvguard_calls::Specialization;

use crate::spirv::{HEADER_WORDS, Module, NumberKind, Op};

/// The module with the program's values as its defaults. `None` where no value applies, or where
/// a faulty entry leaves one unknown.
pub fn with_values(module: &Module, specialization: &Specialization) -> Option<Vec<u32>> {
    let entries = specialization.by_constant_id();
    let starts: Vec<usize> = (module.instructions.iter())
        .scan(HEADER_WORDS, |next, instruction| {
            Some(std::mem::replace(next, *next + 1 + instruction.words.len()))
        })
        .collect();

    let mut patched = None;
    for constant in module.spec_constants() {
        let Some(entry) = entries.get(&constant.constant_id) else { continue };
        let value = constant.value_in(entry)?;
        let words = patched.get_or_insert_with(|| module.words.to_vec());
        let words = &mut words[starts[constant.declaration.index]..][..=constant.declaration.words.len()];
        let Some(number) = constant.number else {
            let op = if value == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
            words[0] = words[0] & !0xffff | op.0;
            continue;
        };
        // A signed literal narrower than its word is sign-extended.
        let spare = if number.kind == NumberKind::Signed { 64 - number.width.clamp(1, 64) } else { 0 };
        let value = (value << spare).cast_signed() >> spare;
        words
            .iter_mut()
            .skip(3)
            .zip([value as u32, (value >> 32) as u32])
            .for_each(|(word, part)| *word = part);
    }
    patched
}
