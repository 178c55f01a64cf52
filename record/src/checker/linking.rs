//! Gives each stage its context: its layout, the pipeline's state, and the stage before it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_check::StageKind;
use spvguard_check::pipeline::{Context, Flags, Layout, State};

use super::subject::Subject;

/// A stage with the flags that it was compiled under. Part of a checkpoint's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub subject: Subject,
    pub flags: Flags,
}

impl Member {
    pub fn kind(&self) -> StageKind {
        self.subject.stage.as_ref().map(|it| it.kind).unwrap_or_default()
    }

    /// `linked` has all the stages that it is compiled with, itself included. `None` where there is nothing to judge.
    pub fn in_context(&self, linked: &[Member], layout: Option<&Layout>, state: &State) -> Option<Subject> {
        let kind = self.kind();
        // The driver ignores such a fragment stage.
        if self.subject.code.is_none() || kind == StageKind::FRAGMENT && state.discards {
            return None;
        }
        // The first release's journals mix a pipeline's stages with its shader groups', which have other attributes.
        let attributes = state.attributes.clone().filter(|_| self.is_single(linked));
        let previous = self.previous(linked).map(|it| &it.subject).filter(|it| it.code.is_some());
        let context = Context {
            stages: linked.iter().fold(0, |all, member| all | member.kind().0),
            previous: previous.and_then(|it| it.stage.clone()),
            flags: self.flags,
            layout: layout.cloned(),
            state: State { attributes, ..state.clone() },
        };
        Some(Subject {
            context: Some(Arc::new(context)),
            previous: previous.and_then(|it| it.code),
            ..self.subject.clone()
        })
    }

    fn previous<'a>(&self, linked: &'a [Member]) -> Option<&'a Member> {
        let place = |member: &Member| StageKind::GRAPHICS.iter().position(|kind| *kind == member.kind());
        let own = place(self)?;
        let before = linked.iter().filter(|member| place(member).is_some_and(|it| it < own));
        before.max_by_key(|member| place(member)).filter(|it| it.is_single(linked) && self.is_single(linked))
    }

    /// Where a kind of stage comes twice, we cannot tell which go together.
    fn is_single(&self, linked: &[Member]) -> bool {
        linked.iter().filter(|other| other.kind() == self.kind()).count() == 1
    }
}
