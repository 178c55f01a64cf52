//! Findings that differ only in ids, numbers and names are one bug, and so one group.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use spvguard_calls::ShaderHash;
use spvguard_check::causes::Lack;
use spvguard_check::diagnostic::Diagnostic;
use spvguard_check::{Severity, causes};

use crate::summary::Group;
use crate::{Summary, pattern};

/// Of a larger group, only the smallest shaders get their disassembly on disk and on the page.
pub const MOST_IN_FULL: usize = 200;
pub const SMALLEST_FEW: usize = 5;

/// What a group's findings share.
pub type Kind = (Severity, String, Option<String>, String);
/// The smallest shader is the easiest to read, so it leads. A stage without code comes last.
type Rank = (u64, Option<ShaderHash>);

pub fn kind(diagnostic: &Diagnostic) -> Kind {
    (diagnostic.severity, diagnostic.id.clone(), diagnostic.target.clone(), pattern(&diagnostic.message))
}

impl Group {
    pub fn kind(&self) -> Kind {
        (self.severity, self.id.clone(), self.target.clone(), pattern(&self.message))
    }
}

fn rank(diagnostic: &Diagnostic) -> Rank {
    (diagnostic.size.unwrap_or(u64::MAX), diagnostic.shader)
}

/// Each cause once, and as the summary orders them: errors first, and the most frequent of those.
pub fn grouped<'e>(diagnostics: impl IntoIterator<Item = &'e Diagnostic>) -> Vec<Vec<&'e Diagnostic>> {
    let mut groups: BTreeMap<Kind, Vec<&Diagnostic>> = BTreeMap::new();
    causes::each_once(diagnostics)
        .into_iter()
        .for_each(|diagnostic| groups.entry(kind(diagnostic)).or_default().push(diagnostic));
    let mut groups: Vec<_> = groups.into_values().collect();
    groups
        .iter_mut()
        .for_each(|group| group.sort_by_key(|diagnostic| (rank(diagnostic), &diagnostic.message)));
    groups.sort_by_key(|group| (group[0].severity, Reverse(group.len())));
    groups
}

/// What the findings so far add up to.
#[derive(Default)]
pub struct Groups {
    by_kind: BTreeMap<Kind, Members>,
    seen: HashSet<u128>,
    /// Of the warnings that need something.
    lacks: Vec<Lack>,
}

struct Members {
    count: u64,
    lead: (Rank, String),
    needs: Vec<String>,
    shaders: BTreeSet<Rank>,
}

impl Groups {
    pub fn findings(&self) -> usize {
        self.seen.len()
    }

    pub fn has(&self, diagnostic: &Diagnostic) -> bool {
        self.seen.contains(&diagnostic.identity())
    }

    /// For one that is not added yet.
    pub fn shows_in_full(&self, diagnostic: &Diagnostic) -> bool {
        let shaders =
            self.by_kind.get(&kind(diagnostic)).map(|it| &it.shaders).filter(|it| it.len() >= MOST_IN_FULL);
        shaders.is_none_or(|it| it.range(..rank(diagnostic)).nth(SMALLEST_FEW - 1).is_none())
    }

    /// Gives the number of findings in its group.
    pub fn add(&mut self, diagnostic: &Diagnostic) -> u64 {
        let own = (rank(diagnostic), diagnostic.message.clone());
        let members = self.by_kind.entry(kind(diagnostic));
        let members = members.or_insert_with(|| Members {
            count: 0,
            lead: own.clone(),
            needs: diagnostic.needs.clone(),
            shaders: BTreeSet::new(),
        });
        members.count += 1;
        members.shaders.insert(own.0);
        if own < members.lead {
            members.lead = own;
        }
        self.seen.insert(diagnostic.identity());
        if diagnostic.severity == Severity::Warning && !diagnostic.needs.is_empty() {
            self.lacks.push(Lack::of(diagnostic));
        }
        members.count
    }

    pub fn fill(&self, summary: &mut Summary) {
        let groups = self.by_kind.iter().map(|((severity, id, target, _), members)| Group {
            severity: *severity,
            id: id.clone(),
            message: members.lead.1.clone(),
            target: target.clone(),
            needs: members.needs.clone(),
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
        // As on the terminal, a warning that another one stands for does not count.
        let leads = causes::leads_among(&self.lacks);
        let warnings = |target: Option<&String>| {
            let all =
                groups.iter().filter(|it| it.severity == Severity::Warning && it.target.as_ref() == target);
            let stood_for =
                (0..leads.len()).filter(|at| leads[*at] != *at && self.lacks[*at].target.as_ref() == target);
            all.map(|it| it.count).sum::<u64>() - stood_for.count() as u64
        };
        summary.targets.iter_mut().for_each(|it| it.warnings = warnings(Some(&it.name)));
        summary.own_warnings = Some(warnings(None));
        summary.findings = groups;
    }
}
