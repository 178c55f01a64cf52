//! The most that any stage asked of a workgroup, and how close that comes to a GPU's limits.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use spvguard_check::targets::Demands;
use spvguard_check::{Device, StageKind};

use crate::ShaderHash;
use crate::folder::Margin;

/// For each kind of stage and each demand. Part of a checkpoint's format.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Peaks(BTreeMap<(StageKind, String), (u64, Demands, ShaderHash)>);

impl Peaks {
    pub fn note(&mut self, kind: StageKind, demands: Demands, shader: ShaderHash) {
        for (what, wanted, _) in demands.with_limits(kind) {
            let peak = self.0.entry((kind, what.into())).or_insert((wanted, demands, shader));
            // By the hash too, so that the order of the verdicts plays no part.
            if (wanted, shader) > (peak.0, peak.2) {
                *peak = (wanted, demands, shader);
            }
        }
    }

    /// A kind of stage that the GPU states no limit for is left out.
    pub fn margins(&self, device: &Device) -> Vec<Margin> {
        let margins = self.0.iter().filter_map(|((kind, what), (wanted, demands, shader))| {
            let limit = device.limit(demands.with_limits(*kind).find(|it| it.0 == what)?.2)?;
            Some(Margin {
                what: what.clone(),
                stage: kind.to_string(),
                wanted: *wanted,
                limit,
                shader: *shader,
            })
        });
        margins.collect()
    }
}
