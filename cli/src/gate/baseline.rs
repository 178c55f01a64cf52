//! Findings that are known already, and so fail no build.
//!
//! A finding is known if the baseline has the very same, or has one of its kind left in the same place.
//! Each finding of the baseline excuses one, so that one more of a kind is new.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use spvguard_calls::ShaderHash;
use spvguard_check::Severity;
use spvguard_check::diagnostic::Diagnostic;
use spvguard_check::rules::overlap;
use spvguard_report::{bundle, dumped_shader, layout, pattern};
use spvguard_run::settings::Tools;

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
    worded_kinds: HashSet<Kind>,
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
        let diagnostics = if path.is_dir() || bundle::is_zip(path) {
            runs::read(Run::open(path)?.folder(), tools).map_err(at(path))?.findings
        } else {
            let diagnostics = fs::read(path).and_then(|bytes| layout::read_lines(&bytes));
            diagnostics.map_err(|error| at(path)(format!("{error}; {HOW}")))?
        };
        let mut baseline = Self::default();
        diagnostics.iter().for_each(|diagnostic| baseline.add(diagnostic));
        Ok(baseline)
    }

    fn add(&mut self, diagnostic: &Diagnostic) {
        self.identities.insert(diagnostic.identity());
        for hash in hashes(diagnostic).into_iter().filter(|_| is_rejection(diagnostic)) {
            self.rejected.entry(hash).or_default().insert(diagnostic.validator.clone());
        }
        let kinds = kinds(diagnostic);
        self.worded_kinds.insert(kinds[0].clone());
        for place in hashes(diagnostic).into_iter().map(Place::Code).chain(lasting_places(diagnostic)) {
            for kind in &kinds {
                self.by_spot.entry((place.clone(), kind.clone())).or_default().push(self.unused.len());
            }
            self.unused.push(Some(diagnostic.validator.clone()));
        }
    }

    pub fn has_kind_of(&self, diagnostic: &Diagnostic) -> bool {
        self.worded_kinds.contains(&kinds(diagnostic)[0])
    }

    /// Whether each finding is known.
    pub fn recognize(mut self, diagnostics: &[Diagnostic]) -> Vec<bool> {
        // The closest matches use up their places first.
        let mut known: Vec<_> =
            diagnostics.iter().map(|it| self.identities.contains(&it.identity())).collect();
        for (diagnostic, _) in diagnostics.iter().zip(&known).filter(|it| *it.1) {
            self.use_code(diagnostic);
            self.use_lasting_places(diagnostic);
        }
        for (diagnostic, is_known) in diagnostics.iter().zip(&mut known).filter(|it| !*it.1) {
            *is_known = self.use_code(diagnostic) || self.was_rejected_by_another_validator(diagnostic);
            if *is_known {
                self.use_lasting_places(diagnostic);
            }
        }
        for (diagnostic, is_known) in diagnostics.iter().zip(&mut known).filter(|it| !*it.1) {
            *is_known = self.use_lasting_places(diagnostic);
        }
        known
    }

    /// Another release may stop at another of a module's faults, and find more or fewer behind it.
    fn was_rejected_by_another_validator(&self, diagnostic: &Diagnostic) -> bool {
        let hashes = hashes(diagnostic);
        let mut releases = hashes.iter().filter_map(|hash| self.rejected.get(hash)).flatten();
        is_rejection(diagnostic) && releases.any(|it| may_differ(it, &diagnostic.validator))
    }

    fn use_code(&mut self, diagnostic: &Diagnostic) -> bool {
        hashes(diagnostic).into_iter().any(|hash| self.use_place(Place::Code(hash), diagnostic))
    }

    /// Gives whether each of them had one left.
    fn use_lasting_places(&mut self, diagnostic: &Diagnostic) -> bool {
        let used: Vec<_> =
            lasting_places(diagnostic).into_iter().map(|it| self.use_place(it, diagnostic)).collect();
        !used.is_empty() && !used.contains(&false)
    }

    fn use_place(&mut self, place: Place, diagnostic: &Diagnostic) -> bool {
        kinds(diagnostic).into_iter().any(|kind| {
            let is_worded = matches!(kind, Kind::Worded(..));
            let Some(indices) = self.by_spot.get_mut(&(place.clone(), kind)) else { return false };
            while indices.pop_if(|index| self.unused[*index].is_none()).is_some() {}
            let fits = |release: &mut Release| is_worded || may_differ(release, &diagnostic.validator);
            indices.last().is_some_and(|index| self.unused[*index].take_if(fits).is_some())
        })
    }
}

fn may_differ(first: &Release, second: &Release) -> bool {
    first.is_none() || first != second
}

fn is_rejection(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error && overlap::is_validators(&diagnostic.id)
}

/// The closest first.
fn kinds(diagnostic: &Diagnostic) -> Vec<Kind> {
    let Diagnostic { severity, id, target, message, .. } = diagnostic;
    // Ids move between prefixes, and differ by the call that a shader came through.
    let number = id.strip_prefix("VUID-").and_then(|it| it.rsplit('-').next()).unwrap_or(id);
    let mut kinds = vec![Kind::Worded(*severity, number.into(), target.clone(), pattern(message))];
    if overlap::is_validators(id) {
        let words = diagnostic.locations.first().into_iter().flat_map(|it| it.text.split(' '));
        let opcode = words.take(3).find(|word| word.starts_with("Op"));
        kinds.extend(
            (!overlap::is_general(id)).then(|| Kind::SameRule(*severity, target.clone(), number.into())),
        );
        kinds.extend(opcode.map(|it| Kind::SameOpcode(*severity, target.clone(), it.into())));
    }
    kinds
}

/// Earlier releases gave a shader with a masked path another hash, and then only its file's name has the first.
fn hashes(diagnostic: &Diagnostic) -> HashSet<ShaderHash> {
    let dumped = diagnostic.origins.iter().filter_map(|it| dumped_shader(it.file.as_ref()));
    diagnostic.shader.into_iter().chain(dumped).collect()
}

fn lasting_places(diagnostic: &Diagnostic) -> Vec<Place> {
    // A dump's path is another in each run.
    let files = diagnostic.origins.iter().filter(|it| dumped_shader(it.file.as_ref()).is_none());
    let files: Vec<_> = files.map(|it| Place::File(it.place())).collect();
    let source = diagnostic.locations.first().and_then(|it| it.source.as_ref()).map(|it| &it.file);
    let name = diagnostic.names.shader_name.as_ref().or(source).or(diagnostic.names.pipeline_name.as_ref());
    match name.filter(|it| files.is_empty() && !it.is_empty()) {
        Some(name) => vec![Place::Name(format!("{name} {:?}", diagnostic.stage))],
        None => files,
    }
}
