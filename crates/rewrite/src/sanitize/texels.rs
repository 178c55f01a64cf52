//! Texels that are fetched or read outside their image. Such a read is skipped, and gives 0.

use spirv::{Capability, Decoration, Dim, Id, ImageOperands, Instruction, Op};

use super::Sanitizer;
use super::site::{Check, Site};
use crate::builder::{UINT, Value};
use crate::pass::Pass;

/// What the third value of a report stands for.
pub const AXES: [&str; 6] = ["x", "y", "z", "layer", "level", "sample"];
const LAYER: u32 = 3;
const LEVEL: u32 = 4;
const SAMPLE: u32 = 5;

pub fn check(pass: &mut Pass, sanitizer: &mut Sanitizer) {
    let reads = [Op::ImageFetch, Op::ImageRead, Op::ImageSparseFetch, Op::ImageSparseRead];
    for (instruction, origin) in pass.own_code().filter(|it| reads.contains(&it.0.op)) {
        let Some(axes) = axes_of(pass, sanitizer, instruction) else { continue };
        let all = Vec::from_iter(axes.into_iter().map(|(axis, index, length)| {
            let mut is_outside = pass.compare(Op::UGreaterThanEqual, index, length);
            if sanitizer.recipe.has_null_descriptors {
                let is_bound = pass.is_not(length, 0u32);
                is_outside = pass.and(is_outside, is_bound);
            }
            (is_outside, [index, length, pass.uint(axis)])
        }));
        let worst = all.into_iter().reduce(|(earlier, of_earlier), (is_outside, values)| {
            (
                pass.or(earlier, is_outside),
                [0, 1, 2].map(|at| pass.select(earlier, of_earlier[at], values[at])),
            )
        });
        let (is_outside, values) = worst.expect("an image has a width");
        sanitizer.faults.note(pass, is_outside, Site::new(origin, Check::Texel), &values);
        pass.skip_if(is_outside, instruction);
    }
}

/// Each axis with its index and its length. `None` where a read outside is defined, or the image has no size to ask for.
fn axes_of(pass: &mut Pass, sanitizer: &Sanitizer, read: Instruction) -> Option<Vec<(u32, Value, Value)>> {
    let (module, image, is_robust) = (pass.module, read.words[2], sanitizer.recipe.is_robust);
    let &[_, _, dim, _, arrayed, multisampled, sampled, ..] =
        module.definition(module.type_of(image)?)?.words
    else {
        return None;
    };
    let (dimensions, is_defined) = match Dim(dim) {
        Dim::Buffer => (1, if sampled == 1 { is_robust.uniform_buffers } else { is_robust.storage_buffers }),
        Dim::_1D => (1, is_robust.images),
        Dim::_2D | Dim::Cube => (2, is_robust.images),
        Dim::_3D => (3, is_robust.images),
        _ => return None,
    };
    let has_levels = sampled == 1 && multisampled == 0 && Dim(dim) != Dim::Buffer;
    let level = image_operand(read, ImageOperands::Lod);
    if is_defined || level.is_some() && !has_levels {
        return None;
    }
    pass.editor.require(Capability::ImageQuery);
    let uint = |pass: &mut Pass, id: Id| pass.value(id).map(|it| pass.as_uint(it));
    let query = |pass: &mut Pass, op, lanes, level: Option<Value>| {
        let answer =
            pass.compute(op, UINT, lanes, &Vec::from_iter([image].into_iter().chain(level.map(|it| it.id))));
        module
            .is_decorated(image, Decoration::NonUniform)
            .then(|| pass.editor.decorate(answer.id, None, Decoration::NonUniform, None));
        answer
    };
    let (mut axes, mut asked_level) = (Vec::new(), has_levels.then(|| pass.uint(0)));
    if let Some(level) = level.and_then(|it| uint(pass, it)) {
        let levels = query(pass, Op::ImageQueryLevels, 1, None);
        let exists = pass.compare(Op::ULessThan, level, levels);
        asked_level = Some(pass.select(exists, level, 0u32));
        axes.push((LEVEL, level, levels));
    }
    if let Some(sample) = image_operand(read, ImageOperands::Sample).and_then(|it| uint(pass, it)) {
        axes.push((SAMPLE, sample, query(pass, Op::ImageQuerySamples, 1, None)));
    }
    let size = query(
        pass,
        if has_levels { Op::ImageQuerySizeLod } else { Op::ImageQuerySize },
        dimensions + arrayed,
        asked_level,
    );
    let offset =
        image_operand(read, ImageOperands::ConstOffset).or(image_operand(read, ImageOperands::Offset));
    let (coordinate, offset) = (uint(pass, read.words[3])?, offset.and_then(|it| uint(pass, it)));
    for axis in 0..dimensions {
        let (own, moved) = (pass.lane(coordinate, axis), offset.map(|it| pass.lane(it, axis)));
        axes.push((axis, moved.map_or(own, |it| pass.add(own, it)), pass.lane(size, axis)));
    }
    // The size of a cube array counts cubes, and its coordinate counts faces.
    if arrayed == 1 && Dim(dim) != Dim::Cube {
        axes.push((LAYER, pass.lane(coordinate, dimensions), pass.lane(size, dimensions)));
    }
    Some(axes)
}

/// Operands stand in the order of their bits. Of those below `Sample`, a read can have none that takes two words.
fn image_operand(read: Instruction, wanted: ImageOperands) -> Option<Id> {
    let mask = read.word(4).filter(|mask| mask & wanted.0 != 0)?;
    read.word(5 + (mask & (wanted.0 - 1)).count_ones() as usize)
}
