//! Bugs of drivers on valid code, as other projects report them. Each is a row of its vendor's file, with its pattern.

mod adreno;
mod affected;
mod amd;
mod intel;
mod mali;
mod moltenvk;
mod nvidia;
mod patterns;
mod powervr;
mod xclipse;

use spirv::{Instruction, Module, Op};
use spvguard_calls::device::Driver;
use spvguard_calls::{Device, Route};

use super::{Findings, Fix, ModuleView, Rule};
use crate::{Finding, Severity};
pub use affected::Affected;

/// A finding shows no more instructions than this.
const MOST_PLACES: usize = 4;

const VENDORS: [&[Bug]; 8] = [
    adreno::BUGS,
    amd::BUGS,
    intel::BUGS,
    mali::BUGS,
    moltenvk::BUGS,
    nvidia::BUGS,
    powervr::BUGS,
    xclipse::BUGS,
];

pub struct Bug {
    pub name: &'static str,
    pub rule: Rule,
    pub affected: &'static [Affected],
    /// The instructions that may show the pattern, and whether one of them does.
    ops: &'static [Op],
    shows: fn(&Module, Instruction) -> bool,
    pattern: &'static str,
    effect: &'static str,
    source: &'static str,
    /// Many shaders that work have the pattern, so it is reported only after a failure.
    pub is_common: bool,
    /// The rewrite `driver-workarounds` takes the pattern out.
    pub has_pass: bool,
}

/// A row. `pattern` and `effect` are clauses, and `workaround` is an imperative.
macro_rules! bug {
    (
        $name:literal on $affected:expr, at $($op:ident)|+ if $shows:expr,
        pattern: $pattern:literal, effect: $effect:literal, workaround: $workaround:literal, source: $source:literal,
    ) => {
        Bug {
            name: $name,
            rule: Rule::new(
                &[concat!("SPVGUARD-driver-", $name)],
                concat!(
                    "Where ", $pattern, ", ", $effect, ". This is reported by others and not confirmed by us. Source: ",
                    $source, "."
                ),
                Fix::Change($workaround),
            )
            .with_severity(Severity::Warning),
            affected: const { &$affected },
            ops: &[$(Op::$op),+],
            shows: $shows,
            pattern: $pattern,
            effect: $effect,
            source: $source,
            is_common: false,
            has_pass: false,
        }
    };
}

use bug;

impl Bug {
    const fn common(self) -> Self {
        Self { is_common: true, ..self }
    }

    const fn with_pass(self) -> Self {
        Self { has_pass: true, ..self }
    }

    /// The instructions that show its pattern.
    pub fn places<'m>(&self, module: &Module<'m>) -> impl Iterator<Item = Instruction<'m>> {
        self.ops.iter().flat_map(|op| module.all(*op)).filter(|it| (self.shows)(module, *it))
    }

    fn help(&self, affected: &Affected, device: &Device) -> String {
        let pass = if self.has_pass { ", or run with SPVGUARD_REWRITE=driver-workarounds" } else { "" };
        format!(
            "{}{pass}. {} This is reported by others and not confirmed by us. Source: {}",
            self.rule.fix.text(),
            affected.describe_versions(device),
            self.source
        )
    }
}

pub fn all() -> impl Iterator<Item = &'static Bug> {
    VENDORS.into_iter().flatten()
}

/// The bugs that the device's driver may have, each with the reason to think so.
pub fn of(device: &Device) -> impl Iterator<Item = (&'static Bug, &'static Affected)> {
    let driver = Driver::of(device);
    all().filter_map(move |bug| {
        Some((bug, bug.affected.iter().find(|it| Some(it.driver) == driver && it.includes(device))?))
    })
}

pub(super) fn check(&ModuleView { module, device, .. }: &ModuleView, findings: &mut Findings) {
    report(module, device, |bug| !bug.is_common, findings);
}

/// The common patterns, for a shader that the driver has failed with. The others were reported with its module.
pub fn after_failure(module: &Module, route: Route, device: &Device) -> Vec<Finding> {
    let mut findings = Findings::new(route, device);
    report(module, device, |bug| bug.is_common, &mut findings);
    findings.into_list()
}

fn report(module: &Module, device: &Device, is_wanted: fn(&Bug) -> bool, findings: &mut Findings) {
    for (bug, affected) in of(device).filter(|it| is_wanted(it.0)) {
        for place in bug.places(module).take(MOST_PLACES) {
            let message =
                format!("{}; a bug is reported in {}: {}", bug.pattern, affected.driver, bug.effect);
            findings.add(&bug.rule, message).at(place).help = Some(bug.help(affected, device));
        }
    }
}
