//! What a program says about a shader when it hands it to the driver.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// The call that a shader came through. It decides which of a rule's ids is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Route {
    Module,
    ShaderObject,
    Compute,
    Graphics,
    RayTracing,
    RayTracingNv,
    /// No call: the module lay in a file, with no pipeline.
    Alone,
    DataGraph,
}

impl Route {
    /// The route of the code itself: inline code in a pipeline follows the rules of a module.
    pub fn of_code(self) -> Self {
        if self == Self::ShaderObject { self } else { Self::Module }
    }
}

/// A `VkShaderStageFlagBits`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StageKind(pub u32);

/// The name and the file suffix of each stage, in the order of the stage bits.
const STAGES: [(&str, &str); 14] = [
    ("vertex", "vert"),
    ("tessellation control", "tesc"),
    ("tessellation evaluation", "tese"),
    ("geometry", "geom"),
    ("fragment", "frag"),
    ("compute", "comp"),
    ("task", "task"),
    ("mesh", "mesh"),
    ("ray generation", "rgen"),
    ("any-hit", "rahit"),
    ("closest-hit", "rchit"),
    ("miss", "rmiss"),
    ("intersection", "rint"),
    ("callable", "rcall"),
];

impl StageKind {
    pub const VERTEX: Self = Self(0x1);
    pub const TESSELLATION_CONTROL: Self = Self(0x2);
    pub const TESSELLATION_EVALUATION: Self = Self(0x4);
    pub const GEOMETRY: Self = Self(0x8);
    pub const FRAGMENT: Self = Self(0x10);
    pub const COMPUTE: Self = Self(0x20);
    pub const TASK: Self = Self(0x40);
    pub const MESH: Self = Self(0x80);
    pub const CLUSTER_CULLING: Self = Self(0x8_0000);

    /// The stages of a graphics pipeline, in the order that data passes through them.
    pub const GRAPHICS: [Self; 7] = [
        Self::VERTEX,
        Self::TESSELLATION_CONTROL,
        Self::TESSELLATION_EVALUATION,
        Self::GEOMETRY,
        Self::TASK,
        Self::MESH,
        Self::FRAGMENT,
    ];

    pub const WITH_WORKGROUPS: [Self; 3] = [Self::COMPUTE, Self::TASK, Self::MESH];

    pub fn has_workgroups(self) -> bool {
        Self::WITH_WORKGROUPS.contains(&self)
    }

    /// Whether this is one stage, and one whose execution model we know.
    pub fn is_known(self) -> bool {
        self.0.is_power_of_two() && (self.0.trailing_zeros() as usize) < STAGES.len()
    }

    pub fn file_suffix(self) -> &'static str {
        self.names().1
    }

    pub fn file_suffixes() -> [&'static str; 14] {
        STAGES.map(|it| it.1)
    }

    /// glslang takes the stage from the name, such as `sky.frag` or `sky.frag.glsl`.
    pub fn is_glsl_file(file: &Path) -> bool {
        let is_glsl = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("glsl"));
        let name = if is_glsl { file.with_extension("") } else { file.into() };
        name.extension().is_some_and(|ending| Self::file_suffixes().iter().any(|it| ending == *it))
    }

    pub fn is_file_suffix(word: &str) -> bool {
        word == Self::default().file_suffix() || STAGES.iter().any(|it| it.1 == word)
    }

    fn names(self) -> (&'static str, &'static str) {
        let stage = STAGES.get(self.0.trailing_zeros() as usize).filter(|_| self.is_known());
        let name = if self == Self::CLUSTER_CULLING { "cluster culling" } else { "unknown" };
        stage.copied().unwrap_or((name, "unknown"))
    }
}

impl fmt::Display for StageKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.names().0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stage {
    pub kind: StageKind,
    /// `None` where `pName` was null.
    pub entry: Option<String>,
    pub specialization: Specialization,
    pub subgroups: Subgroups,
    pub supply: Supply,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subgroups {
    pub may_vary: bool,
    pub must_be_full: bool,
    pub required_size: Option<u32>,
}

/// The ways in which the stage names its code. A correct stage has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Supply {
    pub module: bool,
    pub inline: bool,
    pub identifier: bool,
    pub binary: bool,
    /// A shader object's binary must start at a multiple of 16 bytes, and this one does not.
    pub is_misaligned: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Specialization {
    pub entries: Vec<MapEntry>,
    pub data_size: u64,
    /// A null `pMapEntries` with a count above 0.
    pub lacks_entries: bool,
    /// A null `pData` with a size above 0.
    pub lacks_data: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MapEntry {
    pub constant_id: u32,
    pub offset: u32,
    pub size: u64,
    /// `None` where the entry is not inside the data, or is no scalar's size.
    pub value: Option<u64>,
}

impl Specialization {
    pub fn by_constant_id(&self) -> HashMap<u32, &MapEntry> {
        self.entries.iter().map(|entry| (entry.constant_id, entry)).collect()
    }
}

impl MapEntry {
    /// Where the value of an entry lies in data of this size. `None` where it has none.
    pub fn range(offset: u32, size: u64, data_size: u64) -> Option<Range<u64>> {
        Some(offset.into()..u64::from(offset).checked_add(size)?)
            .filter(|it| size <= 8 && it.end <= data_size)
    }

    /// `bytes` are those of `range`.
    pub fn value_of(bytes: &[u8]) -> u64 {
        bytes.iter().rfold(0, |value, byte| value << 8 | u64::from(*byte))
    }
}

impl Stage {
    /// The same for all stages that differ only in their specialization values. The map's sizes and offsets stay.
    pub fn without_values(&self) -> Self {
        let mut stage = self.clone();
        stage.specialization.entries.iter_mut().for_each(|it| it.value = it.value.and(Some(0)));
        stage
    }
}
