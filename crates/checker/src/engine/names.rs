//! The debug names of shaders and pipelines.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use spvguard_calls::{DebugNames, Handle, ObjectKind, ShaderHash};

use crate::item::Nameable;

/// The first name that a shader or a pipeline is given stays. Part of a checkpoint's format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Names {
    pub shaders: BTreeMap<ShaderHash, String>,
    /// The key is `Nameable::owner`.
    pipelines: BTreeMap<u64, String>,
}

impl Names {
    pub fn of(&self, item: Nameable) -> DebugNames {
        DebugNames {
            shader_name: item.shader.and_then(|shader| self.shaders.get(&shader)).cloned(),
            pipeline_name: self.pipelines.get(&item.owner).cloned(),
        }
    }

    /// `items` are those of the object that is named. Gives the ones that had no such name.
    pub fn give(&mut self, items: &[Nameable], kind: ObjectKind, name: &str) -> Vec<Nameable> {
        let lacks_name = |item: &Nameable| {
            let DebugNames { shader_name, pipeline_name } = self.of(*item);
            if kind == ObjectKind::Pipeline { pipeline_name } else { shader_name }.is_none()
        };
        let unnamed: Vec<_> = items.iter().copied().filter(lacks_name).collect();
        for item in &unnamed {
            match kind {
                ObjectKind::Pipeline => self.pipelines.insert(item.owner, name.into()),
                _ => item.shader.and_then(|shader| self.shaders.insert(shader, name.into())),
            };
        }
        unnamed
    }

    /// Equal pipelines share a key, and this is the name of the one that matters now.
    pub(crate) fn rename_pipeline(&mut self, key: Handle, name: Option<String>) {
        match name {
            Some(name) => self.pipelines.insert(key, name),
            None => self.pipelines.remove(&key),
        };
    }

    pub(super) fn forget_pipelines(&mut self) {
        self.pipelines.clear();
    }
}
