//! How a walk reads each kind of structure. It is worked out once, so that the game's threads only follow it.

use once_cell::race::OnceBox;

use super::ignored::{self, IsIgnored};
use crate::model::packed::is_bare;
use crate::model::structures::ALL;
use crate::model::{Definition, Element, Member, Shape};

pub struct Plan {
    /// The structure takes this many bytes in memory.
    pub size: usize,
    pub is_chain_ignored: Option<IsIgnored>,
    /// The steps cover all members, in their order.
    pub steps: Vec<Step>,
}

pub struct Step {
    /// The first member that this step reads.
    pub member: &'static Member,
    pub offset: usize,
    pub is_ignored: Option<IsIgnored>,
    pub reads: Reads,
}

#[derive(Clone, Copy)]
pub enum Reads {
    /// The step copies this many 32-bit members at once. Most members have that size.
    Words(usize),
    /// A number that is always there.
    Bare(Element),
    Other(Shape),
}

impl Plan {
    pub fn all() -> &'static [Self] {
        static PLANS: OnceBox<Vec<Plan>> = OnceBox::new();
        PLANS.get_or_init(|| Box::new(ALL.iter().map(|it| Plan::new(it)).collect()))
    }

    fn new(definition: &Definition) -> Self {
        let (layout, mut steps) = (definition.layout(), Vec::new());
        for (member, &offset) in definition.members.iter().zip(&layout.offsets) {
            let is_ignored = ignored::member(definition, member);
            let reads = match member.shape {
                Shape::Inline(element) if is_bare(definition, member.shape) => match element {
                    Element::U32 | Element::I32 | Element::Float if is_ignored.is_none() => Reads::Words(1),
                    _ => Reads::Bare(element),
                },
                shape => Reads::Other(shape),
            };
            match (steps.last_mut(), reads) {
                (Some(Step { reads: Reads::Words(count), .. }), Reads::Words(_)) => *count += 1,
                _ => steps.push(Step { member, offset, is_ignored, reads }),
            }
        }
        Self { size: layout.size, is_chain_ignored: ignored::chain(definition), steps }
    }
}
