//! Findings that are known already, and so fail no build.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use spvguard_record::folder::{self, Entry, Origin, pattern};

use super::Found;
use crate::Result;

/// A kind of fault in one place. It outlasts a change to the shader, and so to its hash.
#[derive(PartialEq, Eq, Hash)]
pub struct Spot {
    fault: String,
    place: String,
}

impl Spot {
    pub fn of(entry: &Entry, origin: &Origin) -> Self {
        let file = origin.file.replace('\\', "/");
        Self {
            fault: format!("{} {} {:?} {}", entry.severity, entry.id, entry.target, pattern(&entry.message)),
            place: format!("{file} {:?} {:?}", origin.key, origin.offset),
        }
    }

    pub fn fingerprint(&self) -> String {
        spvguard_record::ShaderHash::of(format!("{} {}", self.fault, self.place).as_bytes()).to_string()
    }
}

#[derive(Default)]
pub struct Baseline {
    /// The very same finding in the very same code, wherever it has moved.
    identities: HashSet<u128>,
    /// With how many there were, so that one more of a kind is new.
    spots: HashMap<Spot, usize>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        const HOW: &str = "`spvguard check --format json` prints a baseline";
        let file = if path.is_dir() { crate::runs::find(path)?.join(folder::FINDINGS) } else { path.into() };
        let entries = fs::read(file).and_then(|bytes| folder::read_lines::<Entry>(&bytes));
        let mut baseline = Self::default();
        for entry in entries.map_err(|error| format!("{error}; {HOW}"))? {
            baseline.identities.insert(entry.identity());
            entry.origins.iter().for_each(|it| *baseline.spots.entry(Spot::of(&entry, it)).or_default() += 1);
        }
        Ok(baseline)
    }

    pub fn mark(mut self, entries: Vec<Entry>) -> Vec<Found> {
        let mut found: Vec<_> = entries
            .into_iter()
            .map(|entry| Found { is_known: self.identities.contains(&entry.identity()), entry })
            .collect();
        // Those that are the same use up their spots first.
        found.iter().filter(|it| it.is_known).for_each(|it| _ = self.use_spots(&it.entry));
        found.iter_mut().filter(|it| !it.is_known).for_each(|it| it.is_known = self.use_spots(&it.entry));
        found
    }

    /// Gives whether each of its places had one left.
    fn use_spots(&mut self, entry: &Entry) -> bool {
        let had_one = entry.origins.iter().filter(|origin| {
            self.spots
                .get_mut(&Spot::of(entry, origin))
                .filter(|left| **left > 0)
                .map(|left| *left -= 1)
                .is_some()
        });
        had_one.count() == entry.origins.len().max(1)
    }
}
