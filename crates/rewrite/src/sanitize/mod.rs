//! Puts checks into one stage.
//!
//! Each kind of check is a pass. A failed check only notes its `site` in the invocation's private variables
//! (`faults`). On its way out, the invocation writes those notes to the layer's buffer (`reporting`).
//! [`finding`] explains what it wrote.

mod addresses;
mod barriers;
mod bounds;
pub(crate) mod descriptors;
mod domains;
mod explanation;
mod faults;
mod loops;
mod non_finite;

mod races;

mod report_buffer;
mod reporting;
mod shadows;
mod shared;
mod site;
mod subgroups;
mod texels;
mod undefined;

use std::collections::BTreeSet;

use spvguard_calls::sanitizer::Kind;

use crate::Recipe;
use crate::pass::{Draft, Pass};
pub use explanation::finding;
use faults::Faults;
pub(crate) use report_buffer::ReportBuffer;
pub use site::Site;

/// What the passes over one stage share.
struct Sanitizer<'r> {
    recipe: &'r Recipe,
    faults: Faults,
    /// `None` where the checks only guard.
    buffer: Option<ReportBuffer>,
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

impl<'r> Sanitizer<'r> {
    fn new(recipe: &'r Recipe, buffer: Option<ReportBuffer>) -> Self {
        Self {
            recipe,
            faults: if buffer.is_some() { Faults::default() } else { Faults::mute() },
            buffer,
            shared_room: recipe.workgroup.map_or(0, |it| it.free_bytes),
            uses_subgroups: false,
            gaps: BTreeSet::new(),
        }
    }

    fn buffer(&self) -> ReportBuffer {
        self.buffer.expect("only the checks of bounds and loops go without it")
    }
}

/// The checks of bounds or of loops make faults harmless, and report nothing.
pub(crate) fn guard(kind: Kind, pass: &mut Pass, recipe: &Recipe) {
    let check: Check = if kind == Kind::Loops { loops::check } else { bounds::check };
    check(pass, &mut Sanitizer::new(recipe, None));
}

/// `None` where there is nothing to check. `gaps` gets the reasons why some checks are missing.
pub(crate) fn add_checks(
    draft: &Draft,
    recipe: &Recipe,
    buffer: ReportBuffer,
    gaps: &mut BTreeSet<String>,
) -> Option<Vec<u32>> {
    let (mut sanitizer, mut checked) = (Sanitizer::new(recipe, Some(buffer)), None);
    let mut passes = PASSES.iter().filter(|it| it.0.iter().any(|kind| recipe.checks(*kind))).peekable();
    while passes.peek().is_some() {
        // Most passes find nothing to do in a shader, and then the next one can take the same draft.
        checked = Some(checked.as_ref().unwrap_or(draft).after(|pass| {
            while !pass.editor.has_changed_code()
                && let Some((_, check)) = passes.next()
            {
                check(pass, &mut sanitizer);
            }
        }));
    }
    gaps.append(&mut sanitizer.gaps);
    let Draft { mut words, .. } =
        checked.filter(|_| !sanitizer.faults.is_empty())?.after(|pass| reporting::add(pass, &sanitizer));
    if sanitizer.uses_subgroups {
        words[1] = words[1].max(u32::from_be_bytes([0, 1, 3, 0]));
    }
    Some(words)
}
