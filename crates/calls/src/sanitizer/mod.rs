//! What the layer, the checker and a sanitized shader tell each other.

pub mod buffer;

use crate::Shaders;
use crate::rewrites::Rewrites;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{ShaderHash, StageKind};

/// A group of checks that the user can turn on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Bounds,
    Loops,
    Math,
    Uninitialized,
    Uniformity,
    Races,
    Addresses,
    /// This kind changes no shader.
    Descriptors,
}

/// `on` stands for the first three.
const KINDS: [(&str, Kind); 8] = [
    ("bounds", Kind::Bounds),
    ("loops", Kind::Loops),
    ("math", Kind::Math),
    ("uninitialized", Kind::Uninitialized),
    ("uniformity", Kind::Uniformity),
    ("races", Kind::Races),
    ("addresses", Kind::Addresses),
    ("descriptors", Kind::Descriptors),
];

impl Kind {
    /// The kinds that one word of `SPVGUARD_SANITIZE` stands for.
    pub fn named(word: &str) -> Result<Vec<Self>, String> {
        let all = KINDS.iter().map(|it| it.1);
        match word.to_lowercase().as_str() {
            "off" | "0" => Ok(Vec::new()),
            "on" | "1" => Ok(all.take(3).collect()),
            "all" => Ok(all.collect()),
            name => KINDS.iter().find(|it| it.0 == name).map(|it| vec![it.1]).ok_or_else(|| {
                format!("there is no kind \"{word}\"; there are on, all, {}", KINDS.map(|it| it.0).join(", "))
            }),
        }
    }
}

/// What the user asks of the sanitizer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// With none, the sanitizer is off.
    pub kinds: BTreeSet<Kind>,
    pub loop_budget: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { kinds: BTreeSet::new(), loop_budget: 2_000_000 }
    }
}

/// What the layer asks for with each call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub options: Options,
    pub rewrites: Rewrites,
    pub only: Shaders,
    /// What the device lacks, each with the `VkShaderStageFlags` that it rules out.
    pub obstacles: Vec<(u32, String)>,
}

/// A stage's code with checks or rewrites in it. Where neither has anything to do, it is the program's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NewCode {
    pub words: Vec<u32>,
    /// The places of the low and the high word of the report buffer's address. Code that can report nothing has none.
    pub address_at: Option<[u32; 2]>,
    /// Why some of the checks that were asked for are missing.
    pub gaps: BTreeSet<String>,
    pub is_rewritten: bool,
    /// Why a rewrite that was asked for is missing.
    pub not_rewritten: Option<String>,
}

impl NewCode {
    pub fn set_address(&mut self, address: u64) {
        for (at, half) in self.address_at.into_iter().flatten().zip([address, address >> 32]) {
            self.words[at as usize] = half as u32;
        }
    }
}

/// What becomes of one stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Made(NewCode),
    /// The settings do not name it.
    LeftOut,
    /// It goes through as it was, for this reason.
    Unchanged(String),
}

impl Outcome {
    /// False too for a stage in which there was nothing to check or to rewrite.
    pub fn has_new_code(&self) -> bool {
        matches!(self, Self::Made(code) if code.address_at.is_some() || code.is_rewritten)
    }
}

/// Counts stages. Part of the journal's format, and of `summary.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub sanitized: u64,
    pub left_out: u64,
    /// By the reason.
    pub not_sanitized: BTreeMap<String, u64>,
    /// Those of the sanitized ones that lack some checks, by the reason.
    pub in_part: BTreeMap<String, u64>,
    /// Reports for which the buffer had no room, or whose shader was gone.
    pub dropped_reports: u64,
}

impl Coverage {
    pub fn count(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Made(NewCode { gaps, .. }) => {
                self.sanitized += 1;
                gaps.iter().for_each(|why| *self.in_part.entry(why.clone()).or_default() += 1);
            }
            Outcome::LeftOut => self.left_out += 1,
            Outcome::Unchanged(why) => *self.not_sanitized.entry(why.clone()).or_default() += 1,
        }
    }

    pub fn add(&mut self, other: Self) {
        self.sanitized += other.sanitized;
        self.left_out += other.left_out;
        self.dropped_reports += other.dropped_reports;
        for (own, others) in
            [(&mut self.not_sanitized, other.not_sanitized), (&mut self.in_part, other.in_part)]
        {
            others.into_iter().for_each(|(why, count)| *own.entry(why).or_default() += count);
        }
    }

    pub fn stages(&self) -> u64 {
        self.sanitized + self.left_out + self.not_sanitized.values().sum::<u64>()
    }
}

/// A fault, as the first invocation that met it wrote it down. Part of the journal's format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub shader: ShaderHash,
    pub stage: StageKind,
    /// An instruction of the program's own code, with the check that failed there.
    pub site: u32,
    /// The instruction that used a faulty value, or 0.
    pub used_at: u32,
    /// An invocation has room for the values of only a few faults.
    pub values: Option<[u32; 3]>,
    /// The pixel, the vertex or the invocation.
    pub position: [u32; 3],
    /// How many invocations have met it so far.
    pub count: u32,
}

/// What is bound at a draw does not fit a shader. Part of the journal's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    /// The pipeline or the shader object.
    pub owner: (crate::ObjectKind, crate::Handle),
    pub shader: ShaderHash,
    pub stage: StageKind,
    pub instruction: u32,
    pub id: String,
    pub message: String,
    /// Why it may be no fault.
    pub doubt: Option<String>,
    /// The objects in the descriptor, by their names.
    pub bound: Option<String>,
    /// The command, and where it stands.
    pub position: String,
}
