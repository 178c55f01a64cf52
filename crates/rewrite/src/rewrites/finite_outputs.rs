//! `finite-outputs`: a NaN or an infinity becomes 0 where it is written to an output, a buffer or an image.

use spirv::{Id, Number, Op, StorageClass};

use crate::builder::Value;
use crate::pass::Pass;
use crate::shapes;

pub fn apply(pass: &mut Pass) {
    const WAYS_OUT: [StorageClass; 4] = [
        StorageClass::Output,
        StorageClass::StorageBuffer,
        StorageClass::Uniform,
        StorageClass::PhysicalStorageBuffer,
    ];
    let module = pass.module;
    for (write, _) in pass.own_code() {
        let (at, is_output) = match write.op {
            Op::Store => match module.pointee(write.words[0]) {
                Some((class, _)) if WAYS_OUT.contains(&class) => (1, class == StorageClass::Output),
                _ => continue,
            },
            Op::ImageWrite => (2, false),
            _ => continue,
        };
        // A constant is the author's wish. What is only passed on may be an integer's bits.
        let is_exempt = module.definition(write.words[at]).is_none_or(|it| {
            let copies = it.op == Op::Load
                && module
                    .pointee(it.words[2])
                    .is_some_and(|it| it.0 != StorageClass::Function && it.0 != StorageClass::Private);
            it.op.is_constant() || it.op == Op::Bitcast || copies && !is_output
        });
        if let Some(finite) = (!is_exempt).then(|| finite_whole(pass, write.words[at])).flatten() {
            pass.editor.replace_word(write.index, at, finite);
            pass.put_before(write.index);
        }
    }
}

/// `None` for a value without floats.
fn finite_whole(pass: &mut Pass, value: Id) -> Option<Id> {
    let (of_type, mut whole) = (pass.module.type_of(value)?, value);
    for (path, leaf_type) in shapes::leaves(pass.module, of_type) {
        let is_narrow_float = |it: Number| it.is_float() && it.width <= 32;
        let Some(leaf) = pass.typed(value, leaf_type).filter(|it| it.number.is_some_and(is_narrow_float))
        else {
            continue;
        };
        if path.is_empty() {
            return Some(finite(pass, leaf)?.id);
        }
        let id = pass.emit_value(Op::CompositeExtract, leaf_type, &[&[value], &path[..]].concat());
        let leaf = finite(pass, Value { id, ..leaf })?;
        whole = pass.emit_value(Op::CompositeInsert, of_type, &[&[leaf.id, whole], &path[..]].concat());
    }
    (whole != value).then_some(whole)
}

/// The test is of the bits, which no compiler folds away.
fn finite(pass: &mut Pass, value: Value) -> Option<Value> {
    let wide = pass.as_float(value)?;
    let bits = pass.as_uint(wide);
    let is_non_finite = pass.is_non_finite(bits);
    let bits = pass.select(is_non_finite, 0u32, bits);
    let wide = pass.compute(Op::Bitcast, wide.number, wide.lanes, &[bits.id]);
    Some(if wide.number == value.number {
        wide
    } else {
        pass.compute(Op::FConvert, value.number, value.lanes, &[wide.id])
    })
}
