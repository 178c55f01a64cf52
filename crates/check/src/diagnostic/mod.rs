//! A finding with all that it takes to read it without the module: a line of `findings.jsonl`.

pub mod render;

use crate::ShaderFacts;
use crate::rules::overlap::is_ignored_by;
use spvguard_calls::Policy;
use std::collections::BTreeSet;
use std::fmt;

use crate::stage::{stage_of, value_in};
use serde::{Deserialize, Serialize};
use spvguard_calls::text::clipped;
use spvguard_calls::{DebugNames, ShaderHash, Stage};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Finding, Listing, Place, Seen, Severity, Source};
use spirv::{Module, SourceLine};

/// Later places are only listed, without their source.
pub const MOST_PLACES: usize = 16;
const MOST_DEFINITIONS: usize = 6;
/// One instruction can hold a whole source file, and one line of source a whole shader.
const LONGEST_TEXT: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// `None` for a stage that has no code.
    pub shader: Option<ShaderHash>,
    pub stage: Option<String>,
    pub entry: Option<String>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The features or extensions, any of which would end it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    /// The other rules that the same lack breaks. Each is a finding too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub consequences: Vec<String>,
    pub specialization: Vec<Constant>,
    pub locations: Vec<Location>,
    /// The parts of its pipeline that it is about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub state: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other_stage: Option<OtherStage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
    #[serde(flatten)]
    pub names: DebugNames,
    /// The file of the device that it was checked against. Empty outside a run folder.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub device: String,
    /// The dumped code.
    pub file: Option<String>,
    /// The lines of the `.spvasm` that help to read the locations.
    #[serde(default)]
    pub context: Vec<Line>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<Origin>,
    /// Of the code, in bytes.
    pub size: Option<u64>,
    pub generator: Option<String>,
    /// The release of SPIRV-Tools whose complaint this is. The first release of spvguard did not write it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validator: Option<String>,
    #[serde(skip)]
    pub source: Source,
}

/// The line of the stage before that does not go with the finding's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherStage {
    pub shader: ShaderHash,
    pub stage: String,
    pub location: Location,
}

impl OtherStage {
    pub fn new(shader: &Shader, stage: &Stage, instruction: usize) -> Option<Self> {
        let (words, place) = (spirv::words(&shader.code), Place { instruction, label: String::new() });
        let location = locations(&[place], &Module::read(&words), &shader.listing).pop()?;
        Some(Self { shader: shader.hash, stage: stage.kind.to_string(), location })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub line: usize,
    pub text: String,
}

/// Where `spvguard check` found a shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    pub file: String,
    /// In bytes, for a module inside another file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// What a cache or an archive files it under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

impl Origin {
    /// The same on any system.
    pub fn place(&self) -> String {
        format!("{} {:?} {:?}", self.file.replace('\\', "/"), self.key, self.offset)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.file)?;
        self.key.iter().try_for_each(|key| write!(f, ", key {key}"))?;
        self.offset.iter().try_for_each(|offset| write!(f, ", offset {offset} ({offset:#x})"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constant {
    pub id: u32,
    pub name: Option<String>,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// Counts the module's instructions from 0.
    pub instruction: usize,
    /// In the `.spvasm`, from 1.
    pub line: usize,
    pub text: String,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
}

/// Code with its disassembly.
pub struct Shader {
    pub hash: ShaderHash,
    pub code: Vec<u8>,
    pub listing: Listing,
}

impl Diagnostic {
    /// `code` is its shader's, which may name its source file.
    pub fn is_ignored(&self, policy: &Policy, code: Option<&[u8]>) -> bool {
        let facts = code.filter(|_| policy.ignores_by_name()).map(ShaderFacts::of_code).unwrap_or_default();
        let facts = ShaderFacts { name: self.names.shader_name.clone(), ..facts };
        policy.ignored.iter().any(|ignore| {
            is_ignored_by(ignore, &self.id)
                || self.shader.is_some_and(|it| ignore.has_shader(it, &facts.names()))
        })
    }
    /// `module` is that of `shader`, and `validator` the release of SPIRV-Tools.
    pub fn new(
        finding: &Finding,
        shader: Option<&Shader>,
        module: &Module,
        stage: Option<&Stage>,
        validator: &str,
    ) -> Self {
        let (kind, entry) = match (&finding.entry, stage) {
            (Some((kind, name)), _) => (Some(*kind), Some(name.clone())),
            (None, Some(stage)) => (Some(stage.kind), stage.entry.clone()),
            (None, None) => module.entry_points().next().map(|it| (stage_of(it.model), it.name)).unzip(),
        };
        Self {
            severity: finding.severity,
            id: finding.id.clone(),
            via: finding.via.clone(),
            shader: shader.map(|it| it.hash),
            stage: kind.map(|it| it.to_string()),
            entry,
            message: finding.message.clone(),
            target: finding.target.clone(),
            help: finding.help.clone(),
            needs: finding.needs.clone(),
            consequences: Vec::new(),
            specialization: stage.map(|stage| constants(stage, module)).unwrap_or_default(),
            locations: shader.map(|it| locations(&finding.places, module, &it.listing)).unwrap_or_default(),
            state: finding.state.clone(),
            other_stage: None,
            seen: finding.seen.clone(),
            names: DebugNames::default(),
            device: String::new(),
            file: None,
            context: shader.map(|it| context(finding, module, &it.listing)).unwrap_or_default(),
            origins: Vec::new(),
            size: shader.map(|it| it.code.len() as u64),
            generator: shader.and_then(|it| it.listing.generator()),
            validator: (finding.source != Source::Rules).then(|| validator.into()),
            source: finding.source,
        }
    }

    /// What it was made of, as far as a finding about one stage goes.
    pub fn to_finding(&self) -> Finding {
        let Self { help, state, seen, locations, .. } = self.clone();
        let places = locations.into_iter().map(|it| Place { instruction: it.instruction, label: it.label });
        Finding {
            help,
            state,
            seen,
            places: places.collect(),
            ..Finding::new(self.severity, &self.id, &self.message)
        }
    }

    /// The same for a finding that is only met again, such as by a checker that takes over.
    pub fn identity(&self) -> u128 {
        let Self { severity, id, shader, stage, entry, message, specialization, .. } = self;
        let place = self.locations.first().map(|it| it.instruction);
        // One shader may be broken in several pipelines, and each needs its own repair.
        let pipeline = (self.other_stage.as_ref().map(|it| it.shader), &self.state);
        let parts =
            (severity, id, shader, stage, entry, message, specialization, place, &self.target, pipeline);
        xxh3_128(&postcard::to_stdvec(&parts).unwrap_or_default())
    }
}

/// Those that the program set and the module has.
fn constants(stage: &Stage, module: &Module) -> Vec<Constant> {
    let entries = stage.specialization.by_constant_id();
    let set = module.spec_constants().filter_map(|constant| {
        let value = value_in(&constant, entries.get(&constant.constant_id)?);
        let value = value.map_or("?".into(), |bits| constant.show(bits));
        Some(Constant { id: constant.constant_id, name: module.name(constant.id), value })
    });
    let mut set: Vec<_> = set.collect();
    set.sort_by_key(|it| it.id);
    set
}

fn locations(places: &[Place], module: &Module, listing: &Listing) -> Vec<Location> {
    let located = places.iter().enumerate().filter_map(|(rank, place)| {
        let (line, text) = listing.instruction(place.instruction)?;
        let source = (rank < MOST_PLACES).then(|| module.source_line(place.instruction)).flatten();
        Some(Location {
            instruction: place.instruction,
            line,
            text: clipped(text, LONGEST_TEXT),
            label: place.label.clone(),
            function: module
                .function_around(place.instruction)
                .map(|id| clipped(&module.label(id), LONGEST_TEXT)),
            source: source
                .map(|it| SourceLine { text: it.text.map(|text| clipped(&text, LONGEST_TEXT)), ..it }),
        })
    });
    located.collect()
}

/// The first place's neighbours, its function, and the definitions that it refers to.
fn context(finding: &Finding, module: &Module, listing: &Listing) -> Vec<Line> {
    let Some(first) = finding.places.first().and_then(|it| module.instructions.get(it.instruction)) else {
        return Vec::new();
    };
    let ids = first
        .ids()
        .chain(first.result_type())
        .take(MOST_DEFINITIONS)
        .chain(module.function_around(first.index));
    let definitions = ids.filter_map(|id| module.definition(id)).map(|it| it.index);
    let indices: BTreeSet<_> = definitions.chain(first.index.saturating_sub(2)..=first.index + 1).collect();
    let others = indices.into_iter().filter(|index| finding.places.iter().all(|it| it.instruction != *index));
    others
        .filter_map(|index| listing.instruction(index))
        .map(|(line, text)| Line { line, text: clipped(text, LONGEST_TEXT) })
        .collect()
}
