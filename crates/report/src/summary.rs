//! `summary.json`, and the same for people.

use spvguard_calls::rewrites::Rewriting;
use std::collections::HashSet;
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use spvguard_calls::sanitizer::Coverage;
use spvguard_calls::text::{Count, Printable, clipped, counted};
use spvguard_calls::{
    Device, DeviceId, DeviceLost, InFlight, Program, ShaderHash, StageCounts, Stall, Suspect,
};
use spvguard_check::rules::limits_of_checking::{LOST, NO_VALIDATOR, STALLED, SUSPECT};
use spvguard_check::{Demand, LargestDemands, Resource, Severity, causes};

use crate::layout::device_file;

/// The version of a run folder's files.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub format: u32,
    pub program: Program,
    /// The operating system that the program ran on. The first release did not write it.
    pub system: Option<String>,
    /// The same for the games that one command started. The first release did not write it.
    pub launch: Option<String>,
    /// Which SPIRV-Tools gave the verdicts. The first release did not write it.
    pub validator: Option<String>,
    /// Distinct code, by any route.
    pub modules: u64,
    #[serde(flatten)]
    pub stages: StageCounts,
    /// Modules with an error.
    pub offenders: u64,
    /// Modules of which something could not be judged.
    pub unchecked: u64,
    pub ignored: u64,
    /// Verdicts that came from the cache.
    pub cached: u64,
    /// Errors first, and the most frequent of those.
    pub findings: Vec<Group>,
    pub devices: Vec<DeviceSummary>,
    /// The warnings that are about no target. Earlier releases did not write it.
    pub own_warnings: Option<u64>,
    pub targets: Vec<TargetSummary>,
    pub demands: Vec<ShaderDemand>,
    pub ended: Option<Ending>,
    pub signal: Option<String>,
    pub in_flight: Vec<InFlight>,
    /// Whether binds and submits were followed.
    pub watched: bool,
    pub device_lost: Option<DeviceLost>,
    pub stalled: Option<Stall>,
    /// It is there where the sanitizer was on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sanitizer: Option<Coverage>,
    /// It is there where a rewrite was on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewriting: Option<Rewriting>,

    /// Bytes of the journal that wait to be checked.
    pub backlog: u64,
    /// Records were lost, or files could not be written.
    pub incomplete: bool,
    /// What there is to say of a check's input, or of the replacements for a game's shaders.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Clean,
    Died,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub severity: Severity,
    pub id: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    pub count: u64,
    /// The smallest first. The message is that one's.
    pub shaders: Vec<ShaderHash>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TargetSummary {
    pub name: String,
    pub warnings: u64,
    #[serde(rename = "margins")]
    pub limit_usage: Vec<LimitUsage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceSummary {
    pub name: String,
    pub api_version: String,
    /// Its name and version. The first release did not write it.
    pub driver: Option<String>,
    pub file: String,
    #[serde(rename = "margins")]
    pub limit_usage: Vec<LimitUsage>,
}

/// An amount of shared memory or of invocations, with one shader that asked for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShaderDemand {
    pub what: Resource,
    pub stage: String,
    pub wanted: u64,
    pub shader: ShaderHash,
}

/// The most that one kind of stage asked for, beside a GPU's limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LimitUsage {
    #[serde(flatten)]
    pub most: ShaderDemand,
    pub limit: u64,
}

impl ShaderDemand {
    pub fn all(demands: &LargestDemands) -> Vec<Self> {
        demands.rows().flatten().map(Self::new).collect()
    }

    fn new((Demand { kind, resource, amount }, shader): (Demand, ShaderHash)) -> Self {
        Self { what: resource, stage: kind.to_string(), wanted: amount, shader }
    }
}

impl LimitUsage {
    /// A kind of stage that the GPU states no limit for is left out.
    fn all(demands: &LargestDemands, device: &Device) -> Vec<Self> {
        let largest = demands.rows().filter_map(|mut row| row.next_back());
        let with_limit = |most: (Demand, _)| {
            Some(Self {
                limit: device.limit(most.0.resource.limit(most.0.kind))?,
                most: ShaderDemand::new(most),
            })
        };
        largest.filter_map(with_limit).collect()
    }
}

impl DeviceSummary {
    pub fn new(id: DeviceId, device: &Device, demands: &LargestDemands) -> Self {
        let (name, api_version) = (device.name().into(), device.api_version.to_string());
        Self {
            name,
            api_version,
            driver: device.driver(),
            file: device_file(id),
            limit_usage: LimitUsage::all(demands, device),
        }
    }
}

impl TargetSummary {
    /// With no warnings yet.
    pub fn new(name: &str, device: &Device, demands: &LargestDemands) -> Self {
        Self { name: name.into(), warnings: 0, limit_usage: LimitUsage::all(demands, device) }
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        let limit_usage = self.limit_usage.iter().map(
            |LimitUsage { most: ShaderDemand { what, stage, wanted, shader }, limit }| {
                let wanted =
                    counted(*wanted, if *what == Resource::Invocations { "invocation" } else { "byte" });
                format!("  largest {what}: {wanted} of {}, {stage} shader {shader}", Count(*limit))
            },
        );
        std::iter::once(format!("on {}: {}", self.name, counted(self.warnings, "warning"))).chain(limit_usage)
    }
}

impl Summary {
    pub fn saw_no_shader(&self) -> bool {
        self.modules == 0 && self.stages == StageCounts::default()
    }

    pub fn has_error(&self) -> bool {
        self.findings.iter().any(|group| group.severity == Severity::Error)
    }

    /// Whether every shader came before a validator. One that the validator could not judge did.
    pub fn is_whole(&self) -> bool {
        let is_our_failure =
            |id: &String| [LOST, NO_VALIDATOR].iter().any(|it| it.full_ids().any(|own| own == *id));
        self.ended.is_some()
            && !self.incomplete
            && !self.findings.iter().any(|group| is_our_failure(&group.id))
    }

    /// Those with other findings come first, and then those in use for the first time.
    pub(crate) fn rank_suspects(&mut self) {
        let is_fault = |it: &&Group| {
            it.severity != Severity::Unchecked
                && it.target.is_none()
                && !SUSPECT.has_id(&it.id)
                && !STALLED.has_id(&it.id)
        };
        let faulty =
            HashSet::<_>::from_iter(self.findings.iter().filter(is_fault).flat_map(|it| it.shaders.clone()));
        for suspects in self.suspects_mut() {
            suspects
                .iter_mut()
                .for_each(|it| it.has_findings = it.shaders.iter().any(|it| faulty.contains(it)));
            suspects.sort_by_key(|it| (!it.has_findings, !it.first_use));
        }
    }

    /// Those of a lost device, and those of stalled work.
    fn suspects_mut(&mut self) -> impl Iterator<Item = &mut Vec<Suspect>> {
        self.device_lost
            .iter_mut()
            .map(|it| &mut it.suspects)
            .chain(self.stalled.iter_mut().map(|it| &mut it.suspects))
    }

    /// With those of the targets.
    pub fn warnings(&self) -> u64 {
        let all =
            || self.findings.iter().filter(|it| it.severity == Severity::Warning).map(|it| it.count).sum();
        self.own_warnings.map_or_else(all, |own| own + self.targets.iter().map(|it| it.warnings).sum::<u64>())
    }

    /// Without the groups of which every shader has another that names the same missing feature.
    fn causes(&self) -> Vec<&Group> {
        let mut lacks = Vec::from_iter(self.findings.iter().enumerate().filter(|it| !it.1.needs.is_empty()));
        lacks.sort_by_key(|it| !causes::names_a_feature(&it.1.needs));
        let follows = |rank: &usize| {
            let own = lacks[*rank].1;
            let earlier = lacks[..*rank].iter().map(|it| it.1);
            let leads = earlier.filter(|it| {
                (it.severity, &it.target) == (own.severity, &own.target)
                    && causes::covers(&it.needs, &own.needs)
            });
            let covered = HashSet::<_>::from_iter(leads.flat_map(|it| &it.shaders));
            !covered.is_empty() && own.shaders.iter().all(|it| covered.contains(it))
        };
        let hidden = HashSet::<_>::from_iter((0..lacks.len()).filter(follows).map(|rank| lacks[rank].0));
        self.findings.iter().enumerate().filter(|it| !hidden.contains(&it.0)).map(|it| it.1).collect()
    }

    /// The totals stay.
    pub fn with_lists_cut(&self, most: usize) -> Self {
        let mut cut = self.clone();
        cut.findings.truncate(most);
        cut.findings.iter_mut().for_each(|it| it.shaders.truncate(most));
        cut.demands.truncate(most);
        cut.suspects_mut().for_each(|it| it.truncate(most));
        cut
    }

    /// The shaders that it ended in or may have been lost by, the likeliest first.
    pub fn last_shaders(&self) -> impl Iterator<Item = ShaderHash> {
        let stalled = self.stalled.iter().flat_map(|it| &it.suspects);
        let suspects =
            self.device_lost.iter().flat_map(|it| &it.suspects).chain(stalled).map(|it| &it.shaders);
        self.in_flight.iter().map(|it| &it.shaders).chain(suspects).flatten().copied()
    }

    /// For a death that nothing explains.
    pub fn advice(&self) -> Option<&'static str> {
        let is_unexplained = self.ended == Some(Ending::Died) && self.in_flight.is_empty() && !self.watched;
        is_unexplained.then_some("it died outside any creation call; if the GPU hung, SPVGUARD_WATCH=on names the suspects next time, and SPVGUARD_SANITIZE=on looks for the cause")
    }

    pub fn validator_line(&self) -> Option<String> {
        self.validator.as_ref().map(|it| format!("validated with {it}"))
    }

    /// What was sanitized, rewritten or not read, and the targets.
    pub fn details(&self) -> Vec<String> {
        let own = self.own_warnings.filter(|_| !self.targets.is_empty());
        let own = own.map(|it| format!("on the device itself: {}", counted(it, "warning")));
        let sanitized = self.sanitizer.iter().map(|it| {
            let left_out = if it.left_out > 0 {
                format!("; SPVGUARD_ONLY left out {}", Count(it.left_out))
            } else {
                String::new()
            };
            format!("sanitized {} of {}{left_out}", Count(it.sanitized), counted(it.stages(), "stage"))
        });
        let rewritten = self.rewriting.iter().flat_map(|it| {
            let others = it
                .not_rewritten
                .iter()
                .map(|(why, count)| format!("not rewritten, since {why}: {}", counted(*count, "stage")));
            [format!("rewrote {} with {}", counted(it.rewritten, "stage"), Printable(&it.rewrites))]
                .into_iter()
                .chain(others)
        });
        sanitized
            .chain(rewritten)
            .chain(self.unread())
            .chain(own)
            .chain(self.targets.iter().flat_map(TargetSummary::lines))
            .collect()
    }

    /// What was not read or not sanitized, and so counts as unchecked.
    pub fn unread(&self) -> Vec<String> {
        let StageCounts { identifier_stages, binary_stages, unknown_stages, .. } = self.stages;
        let unread = [
            (identifier_stages, "only a module identifier"),
            (binary_stages, "only a binary"),
            (unknown_stages, "a module that is destroyed or was not recorded"),
        ];
        let unread = unread.into_iter().filter(|it| it.0 > 0);
        let unread = unread.map(|(count, why)| format!("not read: {} with {why}", counted(count, "stage")));
        unread.chain(self.sanitizer.iter().flat_map(unsanitized_lines)).collect()
    }

    pub fn text(&self, most_groups: usize) -> String {
        let mut lines = vec![format!("{} {}: {}", self.program.name, self.fate(), self.totals())];
        if self.incomplete {
            lines.push("  incomplete: not everything could be recorded or saved".into());
        }
        lines.extend(self.notes.iter().chain(&self.details()).map(|line| format!("  {line}")));
        lines.extend(self.last_call_lines());
        lines.extend(self.advice().map(|line| format!("  {line}")));
        let groups = self.causes();
        for Group { severity, id, message, count, shaders: hashes, .. } in groups.iter().take(most_groups) {
            let (count, message) = (Count(*count).to_string(), clipped(message, 300));
            lines.push(format!("{count:>6} x {severity}[{id}]: {message}{}", shaders(hashes.iter(), 3)));
        }
        if let Some(more) = groups.len().checked_sub(most_groups).filter(|more| *more > 0) {
            lines.push(format!("  and {} in summary.txt", counted(more as u64, "more group")));
        }
        lines.iter().map(|line| Printable(line).to_string()).collect::<Vec<_>>().join("\n")
    }

    /// The calls that had not returned, and a lost device's suspects.
    pub fn last_call_lines(&self) -> Vec<String> {
        let calls = self
            .in_flight
            .iter()
            .map(|it| format!("  {} had not returned{}", it.call, shaders(it.shaders.iter(), usize::MAX)));
        let stall = self
            .stalled
            .iter()
            .flat_map(|it| suspect_lines("its work on the GPU had stalled", &it.suspects, it.unknown));
        calls.chain(self.device_lost.iter().flat_map(loss_lines)).chain(stall).collect()
    }

    pub fn fate(&self) -> String {
        match (self.ended, &self.signal) {
            (None, _) => "so far".into(),
            (Some(Ending::Clean), _) => "is done".into(),
            (Some(Ending::Died), None) => "died".into(),
            (Some(Ending::Died), Some(signal)) => format!("died of {signal}"),
        }
    }

    pub fn totals(&self) -> String {
        self.totals_with(Some(counted(self.stages.stages, "stage")))
    }

    /// Plain modules have no stages to speak of.
    pub fn totals_of_files(&self) -> String {
        self.totals_with((self.stages.stages > 0).then(|| counted(self.stages.stages, "stage")))
    }

    fn totals_with(&self, stages: Option<String>) -> String {
        let (modules, offenders) = (counted(self.modules, "module"), counted(self.offenders, "offender"));
        let stages = stages.map(|stages| format!(" {stages},")).unwrap_or_default();
        let mut text = format!("{modules},{stages} {offenders}, {} unchecked", Count(self.unchecked));
        if self.ignored > 0 {
            _ = write!(text, ", {} ignored", counted(self.ignored, "finding"));
        }
        text
    }
}

fn unsanitized_lines(
    Coverage { not_sanitized, in_part, dropped_reports, .. }: &Coverage,
) -> impl Iterator<Item = String> {
    let whole = not_sanitized
        .iter()
        .map(|(why, count)| format!("not sanitized, since {why}: {}", counted(*count, "stage")));
    let dropped = (*dropped_reports > 0).then(|| {
        format!(
            "the sanitizer dropped {}, for want of room or of the shader; SPVGUARD_ONLY narrows it down",
            counted(*dropped_reports, "report")
        )
    });
    whole
        .chain(in_part.iter().map(|(gap, count)| format!("{gap}: {}", counted(*count, "stage"))))
        .chain(dropped)
}

const MOST_SUSPECTS: usize = 10;

fn suspect_lines(event: &str, suspects: &[Suspect], unknown: u64) -> Vec<String> {
    let mut lines =
        vec![format!("  {event}, with {} in unfinished work", counted(suspects.len() as u64, "suspect"))];
    for Suspect { shaders: hashes, name, has_findings, first_use } in suspects.iter().take(MOST_SUSPECTS) {
        let why = match (has_findings, first_use) {
            (true, true) => "has findings, and is in use for the first time",
            (true, false) => "has findings",
            (false, true) => "is in use for the first time",
            (false, false) => "has run before",
        };
        let name = name.as_ref().map(|it| format!(" \"{}\"", clipped(it, 100))).unwrap_or_default();
        lines.push(format!("    suspect{name}{} {why}", shaders(hashes.iter(), 6)));
    }
    lines.extend(
        suspects
            .get(MOST_SUSPECTS)
            .map(|_| format!("    and {} more in summary.json", suspects.len() - MOST_SUSPECTS)),
    );
    lines.extend(
        (unknown > 0)
            .then(|| format!("    and {} whose shaders are not known", counted(unknown, "bound object"))),
    );
    lines
}

fn loss_lines(DeviceLost { call, suspects, unknown, fault }: &DeviceLost) -> Vec<String> {
    let mut lines = suspect_lines(&format!("{call} reported a lost device"), suspects, *unknown);
    let said = fault
        .iter()
        .flat_map(|it| [&it.description].into_iter().chain(it.details.iter().take(MOST_SUSPECTS)));
    lines.extend(said.filter(|it| !it.is_empty()).map(|it| format!("    the driver says: {it}")));
    lines
}

fn shaders<'h>(hashes: impl ExactSizeIterator<Item = &'h ShaderHash>, most: usize) -> String {
    let count = hashes.len();
    let shown: Vec<_> = hashes.take(most).map(ShaderHash::to_string).collect();
    match count {
        0 => String::new(),
        1 => format!(" (shader {})", shown[0]),
        _ => format!(" (shaders {}{})", shown.join(", "), if count > most { ", ..." } else { "" }),
    }
}
