//! A rule, and the list that checks add their findings to.

use foldhash::{HashMap, HashSet};
use spvguard_calls::device::Feature;
use spvguard_calls::pipeline::Unknown;
use spvguard_calls::text::Count;
use spvguard_calls::{Device, Route, StageKind};

use super::limits_of_checking::UNKNOWN_STRUCTURE;
use crate::{Finding, Severity};
use spirv::Instruction;

#[derive(Clone)]
pub struct Rule {
    /// One for each route that has its own, without `VUID-`. The first serves the other routes.
    pub ids: &'static [&'static str],
    pub severity: Severity,
    pub meaning: &'static str,
    pub fix: Fix,
}

/// What usually helps, in words.
#[derive(Clone, Copy)]
pub enum Fix {
    Change(&'static str),
    /// It enables something on the device, which is no way out on a target that lacks it.
    Enable(&'static str),
}

impl Fix {
    pub fn text(self) -> &'static str {
        let (Self::Change(text) | Self::Enable(text)) = self;
        text
    }
}

impl Rule {
    pub const fn new(ids: &'static [&'static str], meaning: &'static str, fix: Fix) -> Self {
        Self { ids, severity: Severity::Error, meaning, fix }
    }

    pub const fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn full_ids(&self) -> impl Iterator<Item = String> {
        self.ids.iter().map(|id| full_id(id))
    }

    /// A rule of `vkCmdDraw` holds for each command that runs shaders, under that command's name.
    pub fn has_id(&self, id: &str) -> bool {
        let id = id.strip_prefix("VUID-").unwrap_or(id);
        let of_command = id.split_once('-').filter(|it| it.0.starts_with("vkCmd")).map(|it| it.1);
        self.ids
            .iter()
            .any(|own| *own == id || of_command.is_some() && own.strip_prefix("vkCmdDraw-") == of_command)
    }

    pub fn finding(&self, route: Route, message: impl Into<String>) -> Finding {
        let structure = match route {
            Route::Module | Route::Alone => "VkShaderModuleCreateInfo",
            Route::ShaderObject => "VkShaderCreateInfoEXT",
            Route::Compute => "VkComputePipelineCreateInfo",
            Route::Graphics => "VkGraphicsPipelineCreateInfo",
            Route::RayTracing => "VkRayTracingPipelineCreateInfoKHR",
            Route::DataGraph => "VkDataGraphPipelineCreateInfoARM",
            Route::RayTracingNv => "VkRayTracingPipelineCreateInfoNV",
        };
        let is_of_call = |id: &str| route == Route::ShaderObject && id.starts_with("vkCreateShadersEXT");
        let id =
            self.ids.iter().find(|id| id.starts_with(structure) || is_of_call(id)).unwrap_or(&self.ids[0]);
        Finding { help: Some(self.fix.text().into()), ..Finding::new(self.severity, full_id(id), message) }
    }
}

pub(super) const ENABLE_IT: Fix =
    Fix::Enable("enable the feature in vkCreateDevice, or use another shader where it is missing");

fn full_id(id: &str) -> String {
    if id.starts_with("SPVGUARD-") { id.into() } else { format!("VUID-{id}") }
}

/// Declares rules, and `RULES`, which lists them. A fix in plain quotes is a `Fix::Change`.
macro_rules! rules {
    (@fix $text:literal) => { $crate::rules::Fix::Change($text) };
    (@fix $fix:expr) => { $fix };
    ($($name:ident $(is $severity:ident)? : [$($id:literal),+], $meaning:expr, $fix:expr;)+) => {
        $(pub const $name: $crate::rules::Rule =
            $crate::rules::Rule::new(&[$($id),+], $meaning, $crate::rules::rules!(@fix $fix)) $(.with_severity($crate::Severity::$severity))? ;)+
        pub(in crate::rules) const RULES: &[$crate::rules::Rule] = &[$($name),+];
    };
}

pub(super) use rules;

pub struct Findings<'a> {
    pub route: Route,
    device: &'a Device,
    /// The entry point that new findings are about.
    pub entry: Option<(StageKind, String)>,
    list: Vec<Finding>,
    seen: HashMap<(&'static str, String), usize>,
}

impl<'a> Findings<'a> {
    pub fn new(route: Route, device: &'a Device) -> Self {
        Self { route, device, entry: None, list: Vec::new(), seen: HashMap::default() }
    }

    /// What a message calls the device.
    pub fn gpu(&self) -> &'static str {
        self.device.noun()
    }

    /// Saying the same thing again gives the same finding, to which more places can be added.
    pub fn add(&mut self, rule: &Rule, message: impl Into<String>) -> &mut Finding {
        let index = *self.seen.entry((rule.ids[0], message.into())).or_insert_with_key(|(_, message)| {
            let mut finding = Finding { entry: self.entry.clone(), ..rule.finding(self.route, message) };
            finding.help.take_if(|_| self.device.is_target && matches!(rule.fix, Fix::Enable(_)));
            self.list.push(finding);
            self.list.len() - 1
        });
        &mut self.list[index]
    }

    /// Adds a finding where `wanted` is over a limit that is known.
    pub fn over_limit(
        &mut self,
        rule: &Rule,
        what: &str,
        wanted: u64,
        limit: Option<u64>,
        place: Instruction,
    ) {
        if let Some(limit) = limit.filter(|limit| wanted > *limit) {
            self.add(rule, format!("{what} is {}; {} allows {}", Count(wanted), self.gpu(), Count(limit)))
                .at(place);
        }
    }

    /// Adds a finding where the feature is not enabled.
    pub fn needs(&mut self, rule: &Rule, what: &str, feature: Feature, place: Instruction) {
        if !self.device.has(feature) {
            self.lacks(rule, what, feature).at(place);
        }
    }

    /// Adds a finding for a feature that is not enabled.
    pub fn lacks(&mut self, rule: &Rule, what: &str, feature: Feature) -> &mut Finding {
        let is_cured_by_it = matches!(rule.fix, Fix::Enable(_));
        self.add(rule, format!("{what} needs the feature {feature}"))
            .needing(is_cured_by_it.then_some(feature))
    }

    /// What `check` finds is `unchecked` where a part that it reads has a structure that we do not know.
    pub fn reading<T>(&mut self, unknown: Unknown, check: impl FnOnce(&mut Self) -> T) {
        let before = self.list.len();
        check(self);
        for (finding, kind) in self.list[before..].iter_mut().filter_map(|it| Some((it, unknown?))) {
            let message = format!("{}, unless the structure of type {kind} allows it", finding.message);
            let Finding { severity, id, help, .. } = UNKNOWN_STRUCTURE.finding(self.route, "");
            let via = Some(std::mem::replace(&mut finding.id, id));
            (finding.severity, finding.via, finding.message, finding.help) = (severity, via, message, help);
        }
    }

    pub fn of(&mut self, rule: &Rule) -> impl Iterator<Item = &mut Finding> {
        self.list.iter_mut().filter(|it| rule.has_id(&it.id))
    }

    pub fn into_list(mut self) -> Vec<Finding> {
        for finding in &mut self.list {
            // Entry points share functions.
            let mut seen = HashSet::default();
            finding.places.retain(|place| seen.insert(place.instruction));
        }
        self.list
    }
}
