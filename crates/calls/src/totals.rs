//! What a run's calls add up to, as a checkpoint and `summary.json` hold it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{ShaderHash, StageCode};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageCounts {
    pub stages: u64,
    pub identifier_stages: u64,
    pub binary_stages: u64,
    /// Their module was destroyed before, or its record was lost.
    pub unknown_stages: u64,
}

impl StageCounts {
    pub fn add(&mut self, code: StageCode) {
        *match code {
            StageCode::Inline(_) | StageCode::OfModule(_) | StageCode::Missing => &mut self.stages,
            StageCode::UnknownModule => &mut self.unknown_stages,
            StageCode::Identifier => &mut self.identifier_stages,
            StageCode::Binary => &mut self.binary_stages,
        } += 1;
    }
}

/// A call that the driver never returned from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InFlight {
    pub call: String,
    pub shaders: BTreeSet<ShaderHash>,
}
