//! Findings that are known already, and so fail no build.
//!
//! A finding is known if the baseline has the very same, or has one of its kind left in the same place.
//! Each finding of the baseline excuses one, so that one more of a kind is new.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use spvguard_check::Severity;
use spvguard_check::rules::overlap;
use spvguard_record::ShaderHash;
use spvguard_record::folder::{self, Entry, Origin, pattern};
use spvguard_record::settings::Tools;

use crate::report::{Contents, bundle};
use crate::runs::{self, Run};
use crate::{Result, at};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    Code(ShaderHash),
    /// It outlasts a change to the shader, and so to its hash.
    File(String),
    /// The same for a game's shader: its debug name, or its source file.
    Name(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Kind {
    /// The severity, the id's number, the target, and the message without its numbers and names.
    Worded(Severity, String, Option<String>, String),
    /// For a finding from another release of the validator, whose words and ids may differ.
    SameRule(Severity, Option<String>, String),
    SameOpcode(Severity, Option<String>, String),
}

#[derive(Clone, Default)]
pub struct Baseline {
    identities: HashSet<u128>,
    /// The validator of each finding in each of its places, until it has excused one.
    unused: Vec<Option<Release>>,
    /// Indices into `unused`.
    by_spot: HashMap<(Place, Kind), Vec<usize>>,
    /// The validators that have rejected each shader.
    rejected: HashMap<ShaderHash, HashSet<Release>>,
}

/// `None` where a finding does not say.
type Release = Option<String>;

impl Baseline {
    pub fn read(path: &Path, tools: &Tools) -> Result<Self> {
        const HOW: &str = "`spvguard check --format json` prints a baseline";
        let entries = if path.is_dir() || bundle::is_zip(path) {
            let run = Run::open(path)?;
            let summary = runs::finish(run.folder(), tools).map_err(at(path))?;
            Contents::read(run.folder(), summary).map_err(at(path))?.findings
        } else {
            let entries = fs::read(path).and_then(|bytes| folder::read_lines(&bytes));
            entries.map_err(|error| at(path)(format!("{error}; {HOW}")))?
        };
        let mut baseline = Self::default();
        entries.iter().for_each(|entry| baseline.add(entry));
        Ok(baseline)
    }

    fn add(&mut self, entry: &Entry) {
        self.identities.insert(entry.identity());
        for hash in hashes(entry).into_iter().filter(|_| is_rejection(entry)) {
            self.rejected.entry(hash).or_default().insert(entry.validator.clone());
        }
        let kinds = kinds(entry);
        for place in hashes(entry).into_iter().map(Place::Code).chain(lasting_places(entry)) {
            for kind in &kinds {
                self.by_spot.entry((place.clone(), kind.clone())).or_default().push(self.unused.len());
            }
            self.unused.push(Some(entry.validator.clone()));
        }
    }

    /// Whether each finding is known.
    pub fn recognize(mut self, entries: &[Entry]) -> Vec<bool> {
        // The closest matches use up their places first.
        let mut known: Vec<_> = entries.iter().map(|it| self.identities.contains(&it.identity())).collect();
        for (entry, _) in entries.iter().zip(&known).filter(|it| *it.1) {
            self.use_code(entry);
            self.use_lasting_places(entry);
        }
        for (entry, is_known) in entries.iter().zip(&mut known).filter(|it| !*it.1) {
            *is_known = self.use_code(entry) || self.was_rejected_by_another_validator(entry);
            if *is_known {
                self.use_lasting_places(entry);
            }
        }
        for (entry, is_known) in entries.iter().zip(&mut known).filter(|it| !*it.1) {
            *is_known = self.use_lasting_places(entry);
        }
        known
    }

    /// Another release may stop at another of a module's faults, and find more or fewer behind it.
    fn was_rejected_by_another_validator(&self, entry: &Entry) -> bool {
        let hashes = hashes(entry);
        let mut releases = hashes.iter().filter_map(|hash| self.rejected.get(hash)).flatten();
        is_rejection(entry) && releases.any(|it| may_differ(it, &entry.validator))
    }

    fn use_code(&mut self, entry: &Entry) -> bool {
        hashes(entry).into_iter().any(|hash| self.use_place(Place::Code(hash), entry))
    }

    /// Gives whether each of them had one left.
    fn use_lasting_places(&mut self, entry: &Entry) -> bool {
        let used: Vec<_> = lasting_places(entry).into_iter().map(|it| self.use_place(it, entry)).collect();
        !used.is_empty() && !used.contains(&false)
    }

    fn use_place(&mut self, place: Place, entry: &Entry) -> bool {
        kinds(entry).into_iter().any(|kind| {
            let is_worded = matches!(kind, Kind::Worded(..));
            let Some(indices) = self.by_spot.get_mut(&(place.clone(), kind)) else { return false };
            while indices.pop_if(|index| self.unused[*index].is_none()).is_some() {}
            let fits = |release: &mut Release| is_worded || may_differ(release, &entry.validator);
            indices.last().is_some_and(|index| self.unused[*index].take_if(fits).is_some())
        })
    }
}

fn may_differ(first: &Release, second: &Release) -> bool {
    first.is_none() || first != second
}

fn is_rejection(entry: &Entry) -> bool {
    entry.severity == Severity::Error && overlap::is_validators(&entry.id)
}

/// The closest first.
fn kinds(entry: &Entry) -> Vec<Kind> {
    let Entry { severity, id, target, message, .. } = entry;
    // Ids move between prefixes, and differ by the call that a shader came through.
    let number = id.strip_prefix("VUID-").and_then(|it| it.rsplit('-').next()).unwrap_or(id);
    let mut kinds = vec![Kind::Worded(*severity, number.into(), target.clone(), pattern(message))];
    if overlap::is_validators(id) {
        let words = entry.locations.first().into_iter().flat_map(|it| it.text.split(' '));
        let opcode = words.take(3).find(|word| word.starts_with("Op"));
        kinds.extend(
            (!overlap::is_general(id)).then(|| Kind::SameRule(*severity, target.clone(), number.into())),
        );
        kinds.extend(opcode.map(|it| Kind::SameOpcode(*severity, target.clone(), it.into())));
    }
    kinds
}

/// A zip file's copy of a shader may have a path masked, and then only its file's name has the first hash.
fn hashes(entry: &Entry) -> HashSet<ShaderHash> {
    let dumped = entry.origins.iter().filter_map(|it| folder::dumped_shader(it.file.as_ref()));
    entry.shader.into_iter().chain(dumped).collect()
}

fn lasting_places(entry: &Entry) -> Vec<Place> {
    // A dump's path is another in each run.
    let files = entry.origins.iter().filter(|it| folder::dumped_shader(it.file.as_ref()).is_none());
    let files: Vec<_> = files.map(|it| Place::File(file_place(it))).collect();
    let source = entry.locations.first().and_then(|it| it.source.as_ref()).map(|it| &it.file);
    let name = entry.names.shader_name.as_ref().or(source).or(entry.names.pipeline_name.as_ref());
    match name.filter(|it| files.is_empty() && !it.is_empty()) {
        Some(name) => vec![Place::Name(format!("{name} {:?}", entry.stage))],
        None => files,
    }
}

fn file_place(origin: &Origin) -> String {
    format!("{} {:?} {:?}", origin.file.replace('\\', "/"), origin.key, origin.offset)
}

/// Names a kind of fault in one file. Code scanning keeps these, so they must not change.
pub fn fingerprint(entry: &Entry, origin: &Origin) -> ShaderHash {
    let Entry { severity, id, target, message, .. } = entry;
    ShaderHash::of(
        format!("{severity} {id} {target:?} {} {}", pattern(message), file_place(origin)).as_bytes(),
    )
}
