//! What a stage asks of a workgroup, whatever the device.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::StageKind;
use crate::device::Property;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Resource {
    SharedMemory,
    Invocations,
}

impl Resource {
    pub const ALL: [Self; 2] = [Self::SharedMemory, Self::Invocations];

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
