//! One call with what each GPU made of it: a line of `replay.jsonl`.

use serde::{Serialize, Serializer};
use spvguard_calls::{Device, ResolvedCall, ShaderHash, StageKind};
use spvguard_check::Severity;
use spvguard_check::diagnostic::Diagnostic;
use spvguard_replay::{Attempt, Gpu, not_enabled};
use spvguard_run::collection::Collection;

use super::job::{Job, Work, stages_of};

#[derive(Serialize)]
pub struct Row {
    /// What the table calls it.
    pub call: String,
    /// `None` where the call is made up.
    command: Option<String>,
    /// Where its first shader was found.
    pub file: String,
    pub shaders: Vec<Shader>,
    pub verdict: Verdict,
    #[serde(serialize_with = "ids")]
    pub errors: Vec<Diagnostic>,
    pub results: Vec<OnGpu>,
    /// What the call needs, and the program did not enable.
    #[serde(skip)]
    pub not_enabled: Option<String>,
    #[serde(skip)]
    pub job: Job,
}

#[derive(Serialize)]
pub struct Shader {
    pub shader: ShaderHash,
    pub stage: String,
    pub entry: Option<String>,
    #[serde(skip)]
    kind: StageKind,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Valid,
    Invalid,
    Unchecked,
}

#[derive(Serialize)]
pub struct OnGpu {
    pub gpu: String,
    #[serde(flatten)]
    pub attempt: Attempt,
}

impl Row {
    pub fn new(job: Job, mut findings: Vec<Diagnostic>, collection: &Collection, recorded: &Device) -> Self {
        let shaders = shaders(&job.work);
        let origin = shaders.first().and_then(|it| collection.origins.get(&it.shader));
        let names =
            Vec::from_iter(shaders.iter().map(|it| format!("{}.{}", it.shader, it.kind.file_suffix())))
                .join(" + ");
        let (command, call) = match &job.work {
            Work::Call(call, key) => {
                let name = key
                    .as_ref()
                    .map(|key| format!("pipeline {key}"))
                    .or(Some(names).filter(|it| !it.is_empty()));
                (Some(call.command.to_string()), name.unwrap_or(call.command.to_string()))
            }
            Work::Module(_, _, stage) => {
                let entry = stage.entry.as_ref().filter(|it| *it != "main").map(|it| format!(" \"{it}\""));
                (None, origin.map_or(names, ToString::to_string) + &entry.unwrap_or_default())
            }
        };
        let has = |severity| findings.iter().any(|it| it.severity == severity);
        let verdict = match () {
            () if has(Severity::Error) => Verdict::Invalid,
            () if has(Severity::Unchecked) => Verdict::Unchecked,
            () => Verdict::Valid,
        };
        findings.retain(|it| it.severity == Severity::Error);
        let file = origin.map_or(call.clone(), |it| it.file.clone());
        let not_enabled =
            if let Work::Call(call, _) = &job.work { not_enabled(call, recorded) } else { None };
        Self {
            call,
            command,
            file,
            shaders,
            verdict,
            errors: findings,
            results: Vec::new(),
            not_enabled,
            job,
        }
    }

    pub fn add(&mut self, gpu: &Gpu, attempt: Attempt) {
        self.results.push(OnGpu { gpu: gpu.name.clone(), attempt });
    }
}

fn shaders(work: &Work) -> Vec<Shader> {
    let new = |shader, stage: &spvguard_calls::Stage| Shader {
        shader,
        stage: stage.kind.to_string(),
        entry: stage.entry.clone(),
        kind: stage.kind,
    };
    match work {
        Work::Module(code, _, stage) => vec![new(code.hash, stage)],
        Work::Call(call, _) => match call.resolved() {
            ResolvedCall::Module(code) => vec![new(code.hash, &Default::default())],
            call => stages_of(&call).iter().map(|(code, _, stage)| new(code.hash, stage)).collect(),
        },
    }
}

fn ids<S: Serializer>(errors: &[Diagnostic], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(std::collections::BTreeSet::from_iter(errors.iter().map(|it| &it.id)))
}
