//! A way in which a shader was used, with other code in its place.

use std::collections::HashMap;
use std::sync::Arc;

use spvguard_calls::model::Value;
use spvguard_calls::{
    BorrowedCode, Code, CodeReader, ResolvedCall, Route, ShaderHash, Specialization, Stage,
};
use spvguard_replay::MadeUp;
use spvguard_run::collection::{Collection, Content};

use crate::replay::job::{Job, Work, stages_of};

pub struct Context {
    shader: ShaderHash,
    job: Job,
    /// Of the other stages.
    code: HashMap<ShaderHash, CodeReader>,
}

impl Context {
    /// Stages alone come before whole calls, since a module that needs no pipeline can be cut further and posted alone.
    pub fn all_of(shader: ShaderHash, collection: &Collection) -> Vec<Self> {
        let (mut stages, mut calls) = (Vec::<Job>::new(), Vec::new());
        for entry in &collection.entries {
            match &entry.content {
                Content::Module(code, _) if code.hash == shader => {
                    stages.extend(Job::all_of(entry, collection))
                }
                Content::Call(call, _) if call.all_code().any(|it| it.hash == shader) => {
                    let uses = stages_in(&call.resolved(), shader).into_iter();
                    stages.extend(uses.map(|(code, route, stage)| Job {
                        device: entry.device,
                        work: Work::Module(code, route, stage),
                    }));
                    calls.extend(Job::all_of(entry, collection));
                }
                _ => {}
            }
        }
        let context = |job: Job| {
            let hashes = if let Work::Call(call, _) = &job.work {
                call.all_code().map(|it| it.hash).collect()
            } else {
                Vec::new()
            };
            let code =
                hashes.into_iter().filter_map(|hash| Some((hash, collection.code.get(&hash)?.clone())));
            Self { shader, code: code.collect(), job }
        };
        stages.into_iter().chain(calls).map(context).collect()
    }

    pub fn specialization(&self) -> Option<Specialization> {
        match &self.job.work {
            Work::Module(_, _, stage) => Some(stage.specialization.clone()),
            Work::Call(call, _) => {
                stages_in(&call.resolved(), self.shader).pop().map(|it| it.2.specialization)
            }
        }
    }

    /// With all the code that it needs.
    pub fn with(&self, bytes: Vec<u8>) -> Option<(Job, HashMap<ShaderHash, CodeReader>)> {
        let (new, entries) = (BorrowedCode::new(&bytes), MadeUp::stages_of(&bytes));
        // The entry point may have lost its name.
        let name_of = |kind: u32, old: Option<&str>| {
            let of_kind = || entries.iter().filter(|it| it.kind.0 == kind);
            of_kind()
                .find(|it| it.entry.as_deref() == old)
                .or(of_kind().next().filter(|_| of_kind().count() == 1))?
                .entry
                .clone()
        };
        let work = match &self.job.work {
            Work::Module(_, route, stage) => {
                let entry = name_of(stage.kind.0, stage.entry.as_deref()).or(stage.entry.clone());
                Work::Module(Code { hash: new.hash, flaw: None }, *route, Stage { entry, ..stage.clone() })
            }
            Work::Call(call, _) => {
                let own = stages_in(&call.resolved(), self.shader);
                let changed = call.with_code(self.shader, new, |info| {
                    let is_stage = info.definition.has("pName") && info.definition.has("stage");
                    if is_stage
                        && own.iter().any(|it| it.2.kind.0 == info.word("stage"))
                        && let Some(name) = name_of(info.word("stage"), info.text("pName"))
                    {
                        *info.get_mut("pName") = Value::Text(name);
                    }
                });
                Work::Call(changed?, None)
            }
        };
        let (hash, mut code) = (new.hash, self.code.clone());
        code.insert(hash, Arc::new(move || Ok(bytes.clone())));
        Some((Job { device: self.job.device, work }, code))
    }
}

fn stages_in(call: &ResolvedCall, shader: ShaderHash) -> Vec<(Code, Route, Stage)> {
    stages_of(call).into_iter().filter(|it| it.0.hash == shader).collect()
}
