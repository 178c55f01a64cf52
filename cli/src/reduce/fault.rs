//! What a reduction keeps: one finding, or a driver's failure, and no fault that the shader did not have.

use std::collections::HashSet;
use std::fmt;

use spirv::Module;
use spvguard_calls::text::clipped;
use spvguard_calls::{Ignore, ShaderHash};
use spvguard_check::diagnostic::{Diagnostic, render};
use spvguard_check::stage::with_values;
use spvguard_check::{Severity, Source};
use spvguard_checker::internal::Engine;
use spvguard_replay::Attempt;
use spvguard_report::pattern;

use super::context::Context;
use crate::Result;
use crate::replay::job::Replayer;

/// A finding without its ids, numbers and names.
type Kind = (Severity, String, String);

pub struct Fault<'a> {
    /// The shader has an error.
    pub is_invalid: bool,
    symptom: Symptom<'a>,
    context: Context,
    engine: &'a mut Engine,
    /// Those of the shader as it was given.
    known: HashSet<Kind>,
}

enum Symptom<'a> {
    Finding(Box<Diagnostic>),
    Driver(Attempt, Box<Replayer<'a>>),
}

impl<'a> Fault<'a> {
    /// The validator's first complaint comes before other errors, and those before warnings.
    pub fn of_finding(
        contexts: Vec<Context>,
        words: &[u32],
        engine: &'a mut Engine,
        id: Option<&str>,
    ) -> Result<Self> {
        let spellings = id.map(Ignore::spellings_of_id);
        let is_wanted = |it: &Diagnostic| {
            spellings.as_ref().is_none_or(|all| all.iter().any(|spelling| spelling.has_id(&it.id)))
        };
        let hash = ShaderHash::of(&spirv::bytes(words));
        let found = contexts.iter().enumerate().flat_map(|(index, context)| {
            findings(context, words, engine).into_iter().map(move |it| (index, it))
        });
        let found = Vec::from_iter(found.filter(|it| it.1.shader == Some(hash)));
        let chosen = found
            .iter()
            .filter(|it| is_wanted(&it.1))
            .min_by_key(|(index, it)| (it.severity, it.source != Source::Validator, *index));
        let (index, finding) = chosen.cloned().ok_or_else(|| match (id, &found[..]) {
            (Some(id), [_, ..]) => {
                let ids = std::collections::BTreeSet::from_iter(found.iter().map(|it| &*it.1.id));
                format!("the shader has no finding {id}; it has {}", Vec::from_iter(ids).join(", "))
            }
            _ => "the shader has no finding to keep; --on keeps a driver's crash, and --device names another GPU".into(),
        })?;
        let context = contexts.into_iter().nth(index).expect("it gave the finding");
        Ok(Self::new(Symptom::Finding(finding.into()), context, words, engine))
    }

    /// Where a whole call fails, it is that failure which a stage alone must show.
    pub fn of_driver(
        contexts: Vec<Context>,
        words: &[u32],
        engine: &'a mut Engine,
        mut replayer: Replayer<'a>,
    ) -> Result<Self> {
        let mut attempts = Vec::from_iter(
            contexts.into_iter().filter_map(|it| Some((replay(&it, words, engine, &mut replayer)?, it))),
        );
        let Some(failure) = attempts.iter().map(|it| &it.0).rfind(|it| it.outcome.is_failure()).cloned()
        else {
            let skipped = attempts.iter().map(|it| &it.0.reason).rfind(|it| !it.is_empty());
            return Err(skipped
                .map_or("that GPU compiles the shader, so there is no crash to keep".into(), |why| {
                    format!("that GPU cannot take the shader: {why}")
                })
                .into());
        };
        attempts.retain(|it| it.0.fails_like(&failure));
        Ok(Self::new(Symptom::Driver(failure, replayer.into()), attempts.remove(0).1, words, engine))
    }

    fn new(symptom: Symptom<'a>, context: Context, words: &[u32], engine: &'a mut Engine) -> Self {
        let found = findings(&context, words, engine);
        let is_invalid = found.iter().any(|it| it.severity == Severity::Error);
        let known = found.iter().chain(&hidden(&found, &context, words, engine)).map(kind).collect();
        Self { is_invalid, symptom, context, engine, known }
    }

    /// With the stage's values as its defaults, so that the result shows the fault alone.
    pub fn with_values(&mut self, words: Vec<u32>) -> Vec<u32> {
        let specialized =
            self.context.specialization().and_then(|it| with_values(&Module::read(&words), &it));
        specialized.filter(|it| self.is_in(it)).unwrap_or(words)
    }

    pub fn is_in(&mut self, words: &[u32]) -> bool {
        let Self { symptom, context, engine, known, .. } = self;
        let (found, are_known) = (findings(context, words, engine), |all: &[Diagnostic]| {
            all.iter().all(|it| known.contains(&kind(it)))
        });
        are_known(&found)
            && match symptom {
                Symptom::Finding(kept) => {
                    // `spirv-val` must go on giving it.
                    let is_as_early =
                        |it: &Diagnostic| kept.source != Source::Validator || it.source == Source::Validator;
                    found.iter().any(|it| kind(it) == kind(kept) && is_as_early(it))
                }
                Symptom::Driver(failure, replayer) => {
                    replay(context, words, engine, replayer).is_some_and(|it| it.fails_like(failure))
                }
            }
            && are_known(&hidden(&found, context, words, engine))
    }
}

impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.symptom {
            Symptom::Finding(finding) => f.write_str(&clipped(&render::headline(finding), 300)),
            Symptom::Driver(failure, _) => write!(f, "this: {failure}"),
        }
    }
}

fn kind(finding: &Diagnostic) -> Kind {
    (finding.severity, finding.id.clone(), pattern(&finding.message))
}

fn findings(context: &Context, words: &[u32], engine: &mut Engine) -> Vec<Diagnostic> {
    context.with(spirv::bytes(words)).map(|(job, code)| job.findings(engine, &code)).unwrap_or_default()
}

fn replay(context: &Context, words: &[u32], engine: &mut Engine, replayer: &mut Replayer) -> Option<Attempt> {
    let (job, code) = context.with(spirv::bytes(words))?;
    let own = job.findings(engine, &code);
    Some(replayer.replay(&job, &own, engine, &code))
}

fn first_complaint(found: &[Diagnostic]) -> Option<&Diagnostic> {
    found.iter().find(|it| it.severity == Severity::Error && it.source == Source::Validator)
}

/// The validator's complaints that its first one hides. They show in a copy without that one's instruction.
fn hidden(found: &[Diagnostic], context: &Context, words: &[u32], engine: &mut Engine) -> Vec<Diagnostic> {
    let place = first_complaint(found).and_then(|it| it.locations.first());
    let copy = place.and_then(|it| spvguard_reduce::without_instruction(words, it.instruction));
    let mut hidden = copy.map(|copy| findings(context, &copy, engine)).unwrap_or_default();
    hidden.retain(|it| it.severity == Severity::Error && it.source != Source::Rules);
    hidden
}
