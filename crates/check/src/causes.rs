//! One thing that a device lacks breaks several rules. People are shown one message for it.

use std::collections::HashMap;

use once_cell::race::OnceBox;
use spvguard_calls::ShaderHash;
use spvguard_calls::device::{FEATURE_STRUCTS, Feature};

use crate::Severity;
use crate::diagnostic::Diagnostic;

/// Each feature by its name, with the extensions that bring it.
fn features() -> &'static HashMap<String, Vec<&'static str>> {
    static FEATURES: OnceBox<HashMap<String, Vec<&str>>> = OnceBox::new();
    FEATURES.get_or_init(|| {
        let mut all = HashMap::from_iter(Feature::ALL.iter().map(|it| (it.to_string(), Vec::new())));
        for structure in FEATURE_STRUCTS {
            let extensions = structure.extensions.iter().flat_map(|it| it.split('+'));
            structure
                .members
                .iter()
                .for_each(|it| all.entry(it.1.to_string()).or_default().extend(extensions.clone()));
        }
        all.into()
    })
}

pub fn names_a_feature(needs: &[String]) -> bool {
    needs.iter().any(|it| features().contains_key(it))
}

/// Whether enabling what `lead` needs takes care of `other` too. A feature is enabled with its extension.
pub fn covers(lead: &[String], other: &[String]) -> bool {
    let brings = |own: &String, wanted: &String| {
        own == wanted || features().get(own).is_some_and(|it| it.contains(&wanted.as_str()))
    };
    lead.iter().any(|own| other.iter().any(|wanted| brings(own, wanted)))
}

/// For each finding: the index of the one that stands for it, which may be its own.
pub fn leads(findings: &[&Diagnostic]) -> Vec<usize> {
    leads_among(&Vec::from_iter(findings.iter().map(|it| Lack::of(it))))
}

/// What decides whether one finding stands for another.
#[derive(Clone)]
pub struct Lack {
    pub severity: Severity,
    pub shader: Option<ShaderHash>,
    pub target: Option<String>,
    pub needs: Vec<String>,
}

impl Lack {
    pub fn of(Diagnostic { severity, shader, target, needs, .. }: &Diagnostic) -> Self {
        Self { severity: *severity, shader: *shader, target: target.clone(), needs: needs.clone() }
    }
}

pub fn leads_among(findings: &[Lack]) -> Vec<usize> {
    let mut order = Vec::from_iter((0..findings.len()).filter(|at| !findings[*at].needs.is_empty()));
    order.sort_by_key(|at| !names_a_feature(&findings[*at].needs));
    let (mut leads, mut of_shader) = (Vec::from_iter(0..findings.len()), HashMap::<_, Vec<usize>>::new());
    for at in order {
        let Lack { severity, shader, target, needs } = &findings[at];
        let earlier = of_shader.entry((severity, shader, target)).or_default();
        match earlier.iter().find(|lead| covers(&findings[**lead].needs, needs)) {
            Some(lead) => leads[at] = *lead,
            None => earlier.push(at),
        }
    }
    leads
}

/// Without those that another stands for.
pub fn each_once<'d>(findings: impl IntoIterator<Item = &'d Diagnostic>) -> Vec<&'d Diagnostic> {
    let findings = Vec::from_iter(findings);
    leads(&findings)
        .into_iter()
        .enumerate()
        .filter(|(at, lead)| at == lead)
        .map(|it| findings[it.0])
        .collect()
}

/// Tells each lead of the findings that it stands for.
pub fn note_consequences(findings: &mut [Diagnostic]) {
    for (at, lead) in
        leads(&Vec::from_iter(&*findings)).into_iter().enumerate().filter(|(at, lead)| at != lead)
    {
        let Diagnostic { id, needs, .. } = &findings[at];
        let more =
            Some(needs.join(" or ")).filter(|_| needs.iter().all(|it| !findings[lead].needs.contains(it)));
        let line = more.map_or(id.clone(), |more| format!("{id} (enable {more} too)"));
        if !findings[lead].consequences.contains(&line) {
            findings[lead].consequences.push(line);
        }
    }
}
