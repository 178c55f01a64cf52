//! Who comes to a block, and on what assumption.

use super::Lanes;
use crate::flow::BlockId;

/// The ways that some steady branches are taken to have gone. It is a place in `Assumptions`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Assumption(u32);

/// A tree whose root assumes nothing. Each entry has its parent, which comes before it.
pub struct Assumptions(Vec<Assumption>);

impl Assumptions {
    pub fn new() -> Self {
        Self(vec![Assumption::default()])
    }

    pub fn add(&mut self, parent: Assumption) -> Assumption {
        self.0.push(parent);
        Assumption(self.0.len() as u32 - 1)
    }

    /// What both assume.
    pub fn common(&self, mut a: Assumption, mut b: Assumption) -> Assumption {
        while a != b {
            let later = if a.0 > b.0 { &mut a } else { &mut b };
            *later = self.0[later.0 as usize];
        }
        a
    }

    /// Invocations are certain to be at a join only if they are so whichever way was assumed before it.
    pub fn join(&self, arrivals: &[Arrival]) -> Presence {
        let all = || arrivals.iter().map(|it| &it.presence);
        let assumption = all().map(|it| it.assumption).reduce(|a, b| self.common(a, b)).unwrap_or_default();
        all().fold(Presence { assumption, ..Presence::default() }, |sum, it| Presence {
            possible: sum.possible | it.possible,
            certain: if it.assumption == assumption { sum.certain | it.certain } else { sum.certain },
            assumption,
        })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Presence {
    pub possible: Lanes,
    /// Those that are here for any data that fits the assumption.
    pub certain: Lanes,
    pub assumption: Assumption,
}

impl Presence {
    pub fn uncertain(self) -> Self {
        Self { certain: Lanes::default(), ..self }
    }
}

pub struct Arrival {
    /// `None` for invocations that were lost sight of at a branch, and that must come here by one way or another.
    pub from: Option<BlockId>,
    pub presence: Presence,
}
