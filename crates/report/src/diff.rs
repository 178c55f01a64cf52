//! What changed between runs. A changed compiler changes every hash, so it is kinds of fault that are compared.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use spvguard_calls::ShaderHash;
use spvguard_calls::text::{Count, Printable, clipped, counted};
use spvguard_check::Severity;

use crate::Summary;
use crate::summary::Group;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    New,
    Fixed,
    Unchanged,
}

/// One kind of fault.
#[derive(Serialize)]
pub struct GroupChange {
    pub change: Change,
    pub severity: Severity,
    pub id: String,
    pub message: String,
    pub target: Option<String>,
    /// Findings, on the old side and the new.
    pub counts: [u64; 2],
    /// The runs that have it, on each side.
    pub runs: [u64; 2],
    pub shaders: Shaders,
}

#[derive(Default, Serialize)]
pub struct Shaders {
    pub new: Vec<ShaderHash>,
    pub fixed: Vec<ShaderHash>,
    pub unchanged: Vec<ShaderHash>,
}

#[derive(Serialize)]
pub struct Diff {
    /// The new ones first, and the errors among those.
    pub groups: Vec<GroupChange>,
    /// What each side is, and what makes them hard to compare.
    pub notes: Vec<String>,
}

impl Diff {
    pub fn new(old: &[Summary], new: &[Summary]) -> Self {
        let mut kinds = BTreeMap::<_, [Vec<&Group>; 2]>::new();
        for (side, summaries) in [old, new].into_iter().enumerate() {
            summaries
                .iter()
                .flat_map(|it| &it.findings)
                .for_each(|it| kinds.entry(it.kind()).or_default()[side].push(it));
        }
        let mut groups = Vec::from_iter(kinds.values().map(GroupChange::new));
        groups.sort_by_key(|it| (it.change, it.severity, std::cmp::Reverse(it.counts[0].max(it.counts[1]))));

        let mut notes = vec![describe("old", old), describe("new", new)];
        let releases = [old, new].map(|all| {
            BTreeSet::from_iter(
                all.iter().map(|it| it.validator.as_deref().and_then(|it| it.split(" (").next())),
            )
        });
        if releases[0] != releases[1] {
            notes.push("the sides were validated by different releases of SPIRV-Tools, which may word one fault differently".into());
        }
        Self { groups, notes }
    }

    pub fn has_new_error(&self) -> bool {
        self.groups.iter().any(|it| it.change == Change::New && it.severity == Severity::Error)
    }

    pub fn totals(&self) -> String {
        let count = |change| Count(self.groups.iter().filter(|it| it.change == change).count() as u64);
        format!(
            "kinds of fault: {} new, {} fixed, {} unchanged",
            count(Change::New),
            count(Change::Fixed),
            count(Change::Unchanged)
        )
    }

    pub fn text(&self) -> String {
        let groups = self.groups.iter().flat_map(|it| {
            let change = format!("{:?}", it.change).to_lowercase();
            [
                String::new(),
                format!("{change}: {}[{}]: {}", it.severity, it.id, clipped(&it.message, 300)),
                format!("  {}", it.extent()),
            ]
        });
        let lines = self.notes.iter().cloned().chain(groups).chain([String::new(), self.totals()]);
        lines.map(|line| format!("{}\n", Printable(line))).collect()
    }
}

impl GroupChange {
    fn new(sides: &[Vec<&Group>; 2]) -> Self {
        let (change, lead) = match sides.each_ref().map(|it| it.first()) {
            [None, Some(new)] => (Change::New, new),
            [_, Some(new)] => (Change::Unchanged, new),
            [_, None] => (Change::Fixed, &sides[0][0]),
        };
        let [old, new] = sides
            .each_ref()
            .map(|all| BTreeSet::from_iter(all.iter().flat_map(|it| it.shaders.iter().copied())));
        Self {
            change,
            severity: lead.severity,
            id: lead.id.clone(),
            message: lead.message.clone(),
            target: lead.target.clone(),
            counts: sides.each_ref().map(|all| all.iter().map(|it| it.count).sum()),
            runs: sides.each_ref().map(|all| all.len() as u64),
            shaders: Shaders {
                new: new.difference(&old).copied().collect(),
                fixed: old.difference(&new).copied().collect(),
                unchanged: old.intersection(&new).copied().collect(),
            },
        }
    }

    /// Such as "3 findings, then 1; shaders: 2 fixed (…), 1 unchanged (…)".
    pub fn extent(&self) -> String {
        const MOST_NAMED: usize = 3;
        let Shaders { new, fixed, unchanged } = &self.shaders;
        let lists = [("new", new), ("fixed", fixed), ("unchanged", unchanged)]
            .into_iter()
            .filter(|it| !it.1.is_empty());
        let lists = lists.map(|(word, all)| {
            let named = all
                .iter()
                .take(MOST_NAMED)
                .map(ShaderHash::to_string)
                .chain(all.get(MOST_NAMED).map(|_| "...".into()));
            format!("{} {word} ({})", Count(all.len() as u64), Vec::from_iter(named).join(", "))
        });
        let shaders = lists.reduce(|all, one| format!("{all}, {one}")).map(|it| format!("; shaders: {it}"));
        let runs = (self.runs.iter().any(|it| *it > 1))
            .then(|| format!("; in {}, then {}", counted(self.runs[0], "run"), self.runs[1]));
        format!(
            "{}, then {}{}{}",
            counted(self.counts[0], "finding"),
            Count(self.counts[1]),
            runs.unwrap_or_default(),
            shaders.unwrap_or_default()
        )
    }
}

/// A fault may seem fixed only because fewer shaders were seen.
fn describe(side: &str, summaries: &[Summary]) -> String {
    let modules = counted(summaries.iter().map(|it| it.modules).sum(), "module");
    let partial = summaries.iter().filter(|it| !it.is_whole()).count() as u64;
    let partial =
        if partial > 0 { format!(", {} unfinished or incomplete", Count(partial)) } else { String::new() };
    format!("{side}: {} with {modules}{partial}", counted(summaries.len() as u64, "run"))
}
