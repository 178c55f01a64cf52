//! What the stages asked of a workgroup, and how close that comes to a GPU's limits.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use spvguard_check::{Demand, Device, Resource, StageKind};

use crate::ShaderHash;
use crate::folder::{Asked, Margin};

/// Of each resource in each kind of stage. The largest stay.
const MOST_AMOUNTS: usize = 64;

/// Each amount with one shader that asked for it. Part of a checkpoint's format.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Peaks(BTreeMap<(StageKind, Resource), BTreeMap<u64, ShaderHash>>);

impl Peaks {
    pub fn note(&mut self, Demand { kind, resource, amount }: Demand, shader: ShaderHash) {
        let amounts = self.0.entry((kind, resource)).or_default();
        // By the hash, so that the order of the verdicts plays no part.
        amounts.entry(amount).and_modify(|known| *known = shader.max(*known)).or_insert(shader);
        if amounts.len() > MOST_AMOUNTS {
            amounts.pop_first();
        }
    }

    pub fn all(&self) -> Vec<Asked> {
        self.0.iter().flat_map(|(key, amounts)| amounts.iter().map(|it| asked(*key, it))).collect()
    }

    /// A kind of stage that the GPU states no limit for is left out.
    pub fn margins(&self, device: &Device) -> Vec<Margin> {
        let margins = self.0.iter().filter_map(|(&(kind, resource), amounts)| {
            let limit = device.limit(resource.limit(kind))?;
            Some(Margin { most: asked((kind, resource), amounts.last_key_value()?), limit })
        });
        margins.collect()
    }
}

fn asked((kind, resource): (StageKind, Resource), (wanted, shader): (&u64, &ShaderHash)) -> Asked {
    Asked { what: resource.to_string(), stage: kind.to_string(), wanted: *wanted, shader: *shader }
}
