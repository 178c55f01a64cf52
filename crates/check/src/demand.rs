//! What a stage asks of a workgroup, whatever the device.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use spvguard_calls::device::Property;
use spvguard_calls::{ShaderHash, StageKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Resource {
    #[serde(rename = "shared memory")]
    SharedMemory,
    #[serde(rename = "workgroup")]
    Invocations,
}

impl Resource {
    pub fn limit(self, kind: StageKind) -> Property {
        match (self, kind) {
            (Self::SharedMemory, StageKind::TASK) => Property::maxTaskSharedMemorySize,
            (Self::SharedMemory, StageKind::MESH) => Property::maxMeshSharedMemorySize,
            (Self::SharedMemory, _) => Property::maxComputeSharedMemorySize,
            (Self::Invocations, StageKind::TASK) => Property::maxTaskWorkGroupInvocations,
            (Self::Invocations, StageKind::MESH) => Property::maxMeshWorkGroupInvocations,
            (Self::Invocations, _) => Property::maxComputeWorkGroupInvocations,
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::SharedMemory { "shared memory" } else { "workgroup" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demand {
    pub kind: StageKind,
    pub resource: Resource,
    /// Above 0.
    pub amount: u64,
}

/// Of each resource in each kind of stage: the largest amounts, each with one shader that asked for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LargestDemands(BTreeMap<(StageKind, Resource), BTreeMap<u64, ShaderHash>>);

impl LargestDemands {
    pub fn add(&mut self, Demand { kind, resource, amount }: Demand, shader: ShaderHash) {
        const MOST_AMOUNTS: usize = 64;
        let amounts = self.0.entry((kind, resource)).or_default();
        // By the hash, so that the order of the verdicts plays no part.
        amounts.entry(amount).and_modify(|known| *known = shader.max(*known)).or_insert(shader);
        if amounts.len() > MOST_AMOUNTS {
            amounts.pop_first();
        }
    }

    /// A row for each resource and kind of stage, from the smallest amount to the largest.
    pub fn rows(&self) -> impl Iterator<Item = impl DoubleEndedIterator<Item = (Demand, ShaderHash)>> {
        self.0.iter().map(|(&(kind, resource), amounts)| {
            amounts.iter().map(move |(&amount, &shader)| (Demand { kind, resource, amount }, shader))
        })
    }
}
