//! Puts checks into one stage.
//!
//! Each kind of check is a pass. A failed check only notes its `site` in the invocation's private variables
//! (`faults`). On its way out, the invocation writes those notes to the layer's buffer (`reporting`).
//! [`finding`] explains what it wrote.

mod addresses;
mod barriers;
mod bounds;
mod descriptors;
mod domains;
mod explanation;
mod faults;
mod loops;
mod non_finite;
mod preparation;
mod races;
mod recipe;
mod report_buffer;
mod reporting;
mod shadows;
mod shared;
mod site;
mod subgroups;
mod texels;
mod undefined;

use std::collections::BTreeSet;

use spirv::Module;
use spvguard_calls::sanitizer::{Kind, Sanitized};

use crate::pass::{Draft, Pass};
pub use explanation::finding;
use faults::Faults;
pub use recipe::{Recipe, Surroundings};
use report_buffer::ReportBuffer;
pub use site::Site;

/// What the passes over one stage share.
struct Sanitizer<'r> {
    recipe: &'r Recipe,
    faults: Faults,
    buffer: ReportBuffer,
    /// The bytes of shared memory that neither the program nor a pass has taken.
    shared_room: u32,
    /// Subgroup operations were added, which need SPIR-V 1.3.
    uses_subgroups: bool,
    gaps: BTreeSet<String>,
}

type Check = fn(&mut Pass, &mut Sanitizer);

/// The passes in their order, each with the kinds that it serves. Those that follow values come first, while all data
/// flow is the program's own. `bounds` then also keeps their shadow variables in range.
const PASSES: [(&[Kind], Check); 9] = [
    (&[Kind::Math, Kind::Uninitialized, Kind::Uniformity], undefined::check),
    (&[Kind::Math], non_finite::check),
    (&[Kind::Uniformity], descriptors::check),
    (&[Kind::Races], races::check),
    (&[Kind::Uniformity], barriers::check),
    (&[Kind::Bounds], bounds::check),
    (&[Kind::Bounds], texels::check),
    (&[Kind::Addresses], addresses::check),
    (&[Kind::Loops], loops::check),
];

/// `module` is valid, and the one that the recipe was made for.
pub fn sanitize(module: &Module, recipe: &Recipe) -> Sanitized {
    let (mut draft, buffer) = preparation::prepare(module, recipe);
    let mut sanitizer = Sanitizer {
        recipe,
        faults: Faults::default(),
        buffer,
        shared_room: recipe.workgroup.map_or(0, |it| it.free_bytes),
        uses_subgroups: false,
        gaps: BTreeSet::new(),
    };
    let mut passes = PASSES.iter().filter(|it| it.0.iter().any(|kind| recipe.checks(*kind))).peekable();
    while passes.peek().is_some() {
        // Most passes find nothing to do in a shader, and then the next one can take the same draft.
        draft = draft.after(|pass| {
            while !pass.editor.has_changed_code()
                && let Some((_, check)) = passes.next()
            {
                check(pass, &mut sanitizer);
            }
        });
    }
    if sanitizer.faults.is_empty() {
        return Sanitized { words: module.words.into(), address_at: None, gaps: sanitizer.gaps };
    }
    let Draft { mut words, .. } = draft.after(|pass| reporting::add(pass, &sanitizer));
    if sanitizer.uses_subgroups {
        words[1] = words[1].max(u32::from_be_bytes([0, 1, 3, 0]));
    }
    Sanitized { address_at: Some(sanitizer.buffer.address_in(&words)), words, gaps: sanitizer.gaps }
}
