//! A rule, and the list that checks add their findings to.

use std::collections::HashMap;

use crate::{Finding, Route, Severity};

pub struct Rule {
    /// One for each route that has its own, without `VUID-`. The first serves the other routes.
    pub ids: &'static [&'static str],
    pub severity: Severity,
    pub meaning: &'static str,
    pub fix: &'static str,
}

impl Rule {
    pub const fn new(ids: &'static [&'static str], meaning: &'static str, fix: &'static str) -> Self {
        Self { ids, severity: Severity::Error, meaning, fix }
    }

    pub const fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn full_ids(&self) -> impl Iterator<Item = String> {
        self.ids.iter().map(|id| full_id(id))
    }

    pub fn finding(&self, route: Route, message: impl Into<String>) -> Finding {
        let structure = match route {
            Route::Module => "VkShaderModuleCreateInfo",
            Route::ShaderObject => "VkShaderCreateInfoEXT",
            Route::Compute => "VkComputePipelineCreateInfo",
            Route::Graphics => "VkGraphicsPipelineCreateInfo",
            Route::RayTracing => "VkRayTracingPipelineCreateInfoKHR",
            Route::RayTracingNv => "VkRayTracingPipelineCreateInfoNV",
        };
        let id = self.ids.iter().find(|id| id.starts_with(structure)).unwrap_or(&self.ids[0]);
        Finding { help: Some(self.fix.into()), ..Finding::new(self.severity, full_id(id), message) }
    }
}

fn full_id(id: &str) -> String {
    if id.starts_with("SPVGUARD-") { id.into() } else { format!("VUID-{id}") }
}

/// Declares rules, and `RULES`, which lists them.
macro_rules! rules {
    ($($name:ident $(is $severity:ident)?: [$($id:literal),+], $meaning:literal, $fix:literal;)+) => {
        $(pub const $name: $crate::rules::Rule =
            $crate::rules::Rule::new(&[$($id),+], $meaning, $fix) $(.with_severity($crate::Severity::$severity))?;)+
        pub(super) const RULES: &[$crate::rules::Rule] = &[$($name),+];
    };
}

pub(super) use rules;

pub struct Findings {
    pub route: Route,
    list: Vec<Finding>,
    seen: HashMap<(&'static str, String), usize>,
}

impl Findings {
    pub fn new(route: Route) -> Self {
        Self { route, list: Vec::new(), seen: HashMap::new() }
    }

    /// Saying the same thing again gives the same finding, to which more places can be added.
    pub fn add(&mut self, rule: &Rule, message: impl Into<String>) -> &mut Finding {
        let index = *self.seen.entry((rule.ids[0], message.into())).or_insert_with_key(|(_, message)| {
            self.list.push(rule.finding(self.route, message));
            self.list.len() - 1
        });
        &mut self.list[index]
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list
    }
}
