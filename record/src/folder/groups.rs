//! Findings that differ only in ids, numbers and names are one bug, and so one group.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use spvguard_check::Severity;

use super::{Entry, Group, Summary, pattern};
use crate::ShaderHash;

/// What a group's findings share.
type Kind = (Severity, String, Option<String>, String);
/// The smallest shader is the easiest to read, so it leads. A stage without code comes last.
type Rank = (u64, Option<ShaderHash>);

fn kind(entry: &Entry) -> Kind {
    (entry.severity, entry.id.clone(), entry.target.clone(), pattern(&entry.message))
}

fn rank(entry: &Entry) -> Rank {
    (entry.size.unwrap_or(u64::MAX), entry.shader)
}

/// As the summary orders them: errors first, and the most frequent of those.
pub fn grouped<'e>(entries: impl IntoIterator<Item = &'e Entry>) -> Vec<Vec<&'e Entry>> {
    let mut groups: BTreeMap<Kind, Vec<&Entry>> = BTreeMap::new();
    entries.into_iter().for_each(|entry| groups.entry(kind(entry)).or_default().push(entry));
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.iter_mut().for_each(|group| group.sort_by_key(|entry| (rank(entry), &entry.message)));
    groups.sort_by_key(|group| (group[0].severity, Reverse(group.len())));
    groups
}

/// What the findings so far add up to.
#[derive(Default)]
pub struct Tally {
    groups: BTreeMap<Kind, Members>,
    seen: HashSet<u128>,
}

struct Members {
    count: u64,
    lead: (Rank, String),
    shaders: BTreeSet<Rank>,
}

impl Tally {
    pub fn findings(&self) -> usize {
        self.seen.len()
    }

    pub fn has(&self, entry: &Entry) -> bool {
        self.seen.contains(&entry.identity())
    }

    /// Gives the number of findings in its group.
    pub fn add(&mut self, entry: &Entry) -> u64 {
        let own = (rank(entry), entry.message.clone());
        let members = self.groups.entry(kind(entry));
        let members =
            members.or_insert_with(|| Members { count: 0, lead: own.clone(), shaders: BTreeSet::new() });
        members.count += 1;
        members.shaders.insert(own.0);
        if own < members.lead {
            members.lead = own;
        }
        self.seen.insert(entry.identity());
        members.count
    }

    pub fn fill(&self, summary: &mut Summary) {
        let groups = self.groups.iter().map(|((severity, id, target, _), members)| Group {
            severity: *severity,
            id: id.clone(),
            message: members.lead.1.clone(),
            target: target.clone(),
            count: members.count,
            shaders: members.shaders.iter().filter_map(|rank| rank.1).collect(),
        });
        let mut groups: Vec<_> = groups.collect();
        groups.sort_by_key(|group| (group.severity, Reverse(group.count)));
        let modules_with = |severity| {
            let groups = groups.iter().filter(|group| group.severity == severity);
            groups.flat_map(|group| &group.shaders).collect::<HashSet<_>>().len() as u64
        };
        (summary.offenders, summary.unchecked) =
            (modules_with(Severity::Error), modules_with(Severity::Unchecked));
        for target in &mut summary.targets {
            let own = groups.iter().filter(|it| it.target.as_ref() == Some(&target.name));
            target.warnings = own.map(|it| it.count).sum();
        }
        summary.findings = groups;
    }
}
