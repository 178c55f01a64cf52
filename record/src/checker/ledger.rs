//! What the records so far add up to: live objects, open calls, names and counts.
//! A checkpoint holds it, so its types are part of the journal's format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spvguard_check::pipeline::{Layout, State};
use spvguard_check::{Route, Stage};

use super::handles::Handles;
use super::layouts::Layouts;
use super::linking::Member;
use super::margins::Peaks;
use super::subject::{Incident, Subject};
use crate::ShaderHash;
use crate::folder::{InFlight, Names, StageCounts, Summary};
use crate::journal::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Running,
    Closed,
    Exited,
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Judge(Subject),
    /// It has a debug name that it did not have before.
    Named(Subject),
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub phase: Phase,
    program: Program,
    /// Test suites make thousands of equal devices. Each goes by the id of the first.
    devices: BTreeMap<DeviceId, DeviceId>,
    pub setups: BTreeMap<DeviceId, DeviceSetup>,
    objects: Handles<Made>,
    layouts: Layouts,
    pub peaks: Peaks,
    calls: BTreeMap<CallId, OpenCall>,
    shader_names: BTreeMap<ShaderHash, String>,
    pipeline_names: BTreeMap<u64, String>,
    modules: BTreeSet<ShaderHash>,
    stages: StageCounts,
    in_flight: Vec<InFlight>,
    has_gap: bool,
}

/// What one item of a call makes.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Made {
    /// What is judged for it.
    own: Vec<Subject>,
    /// Its stages, and those of the libraries that it links.
    members: Vec<Member>,
    state: State,
    /// A later call may hand its code to the driver again.
    keeps_code: bool,
}

impl Made {
    fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.own.iter().chain(self.members.iter().map(|member| &member.subject))
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct OpenCall {
    device: DeviceId,
    thread: u64,
    command: Command,
    items: Vec<Made>,
    deferred_by: Option<Handle>,
}

impl OpenCall {
    fn blame<'a>(&self, items: impl IntoIterator<Item = &'a Made>, incident: Incident) -> Vec<Effect> {
        let is_module_call = self.command == Command::CreateShaderModule;
        let is_blamed = |it: &&Subject| it.code.is_some() && (is_module_call || it.as_stage().is_some());
        let blamed = items.into_iter().flat_map(Made::subjects).filter(is_blamed);
        blamed.map(|subject| Effect::Judge(Subject { incident: Some(incident), ..subject.clone() })).collect()
    }
}

impl Ledger {
    pub fn apply(&mut self, record: Record) -> Vec<Effect> {
        match record {
            Record::Started(program) => self.program = program,
            Record::Device(id, setup) => self.add_device(id, setup),
            Record::DeviceDestroyed(id) => {
                self.devices.remove(&id);
                self.objects.remove_device(id);
                self.layouts.remove_device(id);
                self.calls.retain(|_, call| call.device != id);
            }
            Record::Call(id, call) => return self.begin(id, call),
            Record::Returned { call, result, handles } => return self.end(call, result, &handles),
            Record::Excused { call, items } => {
                for index in items {
                    self.calls
                        .get_mut(&call)
                        .and_then(|it| it.items.get_mut(index as usize))
                        .map(std::mem::take);
                }
            }
            Record::Withheld(call) => _ = self.calls.remove(&call),
            Record::Deferred { call, operation } => {
                if let Some(device) = self.calls.get(&call).map(|it| it.device) {
                    // An operation is given new work only when its last is over.
                    self.end_deferred(device, operation, 0);
                    self.calls.entry(call).and_modify(|it| it.deferred_by = Some(operation));
                }
            }
            Record::DeferredEnded { device, operation, result } => {
                return self.end_deferred(device, operation, result);
            }
            Record::SetLayout(object, bindings) => self.layouts.add_set(object, bindings),
            Record::PipelineLayout(object, info) => self.layouts.add_pipeline(object, info),
            Record::Destroyed(object) => {
                self.objects.remove(object);
                self.layouts.remove(object);
            }
            Record::Named(object, name) => return self.name(object, &name),
            Record::Closed if self.phase == Phase::Running => self.phase = Phase::Closed,
            Record::Exited { thread } => {
                self.phase = Phase::Exited;
                // Other threads' calls are only interrupted. This thread's led to a crash handler.
                return self.strand(|call| call.thread == thread && call.deferred_by.is_none());
            }
            Record::Closed | Record::Overflowed(_) => {}
            Record::Gap => {
                // A handle may have come to mean another module, and a call may have returned.
                self.has_gap = true;
                (self.objects, self.layouts, self.calls) = Default::default();
            }
        }
        Vec::new()
    }

    fn add_device(&mut self, id: DeviceId, setup: DeviceSetup) {
        let first = self.setups.iter().find(|it| *it.1 == setup).map_or(id, |it| *it.0);
        self.setups.entry(first).or_insert(setup);
        self.devices.insert(id, first);
        if self.phase == Phase::Closed {
            self.phase = Phase::Running;
        }
    }

    fn begin(&mut self, id: CallId, Call { device, thread, command, items }: Call) -> Vec<Effect> {
        let Some(&first) = self.devices.get(&device) else { return self.apply(Record::Gap) };
        let (mut made, mut layouts, mut in_groups) = (Vec::new(), Vec::new(), Vec::new());
        for item in items {
            let (item, layout) = match item {
                Item::Module(code) => (
                    Made {
                        own: vec![self.module(first, Route::Module, code)],
                        keeps_code: true,
                        ..Made::default()
                    },
                    None,
                ),
                Item::Pipeline(pipeline) => self.pipeline(device, first, *pipeline),
                Item::WithShaderGroups(pipeline, groups) => {
                    let shared =
                        Pipeline { stages: Vec::new(), libraries: Vec::new(), ..(*pipeline).clone() };
                    let item = self.pipeline(device, first, *pipeline);
                    in_groups.push((made.len(), self.shader_groups(device, first, &shared, groups)));
                    item
                }
            };
            made.push(item);
            layouts.push(layout);
        }
        let mut items = with_contexts(made, &layouts);
        in_groups.into_iter().for_each(|(index, subjects)| items[index].own.extend(subjects));
        let effects = items.iter().flat_map(|it| &it.own).cloned().map(Effect::Judge).collect();
        self.calls.insert(id, OpenCall { device, thread, command, items, deferred_by: None });
        effects
    }

    /// For code from a file: with the stages that are known of it, or else alone.
    pub fn without_pipeline(
        &mut self,
        device: DeviceId,
        code: Code,
        stages: Vec<(Route, Stage)>,
    ) -> Vec<Effect> {
        let module = self.module(device, Route::Module, code);
        if stages.is_empty() {
            return vec![Effect::Judge(Subject { route: Route::Alone, ..module })];
        }
        self.stages.stages += stages.len() as u64;
        let subjects =
            stages.into_iter().map(|(route, stage)| Subject::of_stage(device, route, Some(code), stage));
        subjects.map(Effect::Judge).collect()
    }

    fn module(&mut self, device: DeviceId, route: Route, code: Code) -> Subject {
        self.modules.insert(code.hash);
        Subject::of_module(device, route, code)
    }

    fn pipeline(&mut self, device: DeviceId, first: DeviceId, pipeline: Pipeline) -> (Made, Option<Layout>) {
        let Pipeline { route, stages, libraries, is_library, flags, layout, state } = pipeline;
        let mut made = Made { keeps_code: is_library, state, ..Made::default() };
        for PipelineStage { source, stage, name } in stages {
            let code = self.code_of(device, source);
            if let CodeSource::Inline(code) = source {
                made.own.push(self.module(first, route, code));
            }
            if let (Some(code), Some(name)) = (code, name) {
                self.shader_names.entry(code.hash).or_insert(name);
            }
            let subject = Subject::of_stage(first, route, code, stage);
            made.own.push(subject.clone());
            made.members.push(Member { subject, flags });
        }
        for library in
            libraries.into_iter().filter_map(|it| self.objects.get(device, ObjectKind::Pipeline, it))
        {
            made.members.extend(library.members.iter().cloned());
            made.state = made.state.joined(&library.state);
        }
        (made, self.layouts.resolve(device, layout))
    }

    /// Each group is judged as a pipeline of its own, with the rest of the state shared.
    fn shader_groups(
        &mut self,
        device: DeviceId,
        first: DeviceId,
        shared: &Pipeline,
        groups: Vec<ShaderGroup>,
    ) -> Vec<Subject> {
        let pipelines = groups.into_iter().map(|ShaderGroup { stages, attributes }| {
            let state = State { attributes, ..shared.state.clone() };
            self.pipeline(device, first, Pipeline { stages, state, ..shared.clone() })
        });
        let (made, layouts): (Vec<_>, Vec<_>) = pipelines.unzip();
        with_contexts(made, &layouts).into_iter().flat_map(|it| it.own).collect()
    }

    /// Counts the stage. `None` for one that cannot be read.
    fn code_of(&mut self, device: DeviceId, source: CodeSource) -> Option<Code> {
        let (count, code) = match source {
            CodeSource::Inline(code) => (&mut self.stages.stages, Some(code)),
            CodeSource::Missing => (&mut self.stages.stages, None),
            CodeSource::Module(handle) => {
                match self.objects.get(device, ObjectKind::Module, handle).and_then(|it| it.own.first()) {
                    Some(module) => (&mut self.stages.stages, module.code),
                    None => (&mut self.stages.unknown_stages, None),
                }
            }
            CodeSource::Identifier => (&mut self.stages.identifier_stages, None),
            CodeSource::Binary => (&mut self.stages.binary_stages, None),
        };
        *count += 1;
        code
    }

    fn end(&mut self, id: CallId, result: i32, handles: &[Handle]) -> Vec<Effect> {
        let Some(call) = self.calls.remove(&id) else { return Vec::new() };
        // A driver that marks no item as failed has failed them all.
        let handles = if result < 0 && !handles.contains(&0) { &[] } else { handles };
        let handle_of = |index: usize| handles.get(index).copied().filter(|handle| *handle != 0);
        let failed =
            call.items.iter().enumerate().filter(|(index, _)| result < 0 && handle_of(*index).is_none());
        let effects = call.blame(failed.map(|it| it.1), Incident::Refused(call.command, result));

        let kind = match call.command {
            Command::CreateShaderModule => ObjectKind::Module,
            Command::CreateShadersEXT => ObjectKind::Shader,
            _ => ObjectKind::Pipeline,
        };
        let can_name =
            self.devices.get(&call.device).and_then(|it| self.setups.get(it)).is_some_and(|it| it.can_name);
        for (index, made) in call.items.into_iter().enumerate().filter(|it| it.1.keeps_code || can_name) {
            let Some(handle) = handle_of(index) else { continue };
            self.objects.insert(Object { device: call.device, kind, handle }, made);
        }
        effects
    }

    fn end_deferred(&mut self, device: DeviceId, operation: Handle, result: i32) -> Vec<Effect> {
        let call = self.calls.iter().find(|(_, it)| it.device == device && it.deferred_by == Some(operation));
        call.map(|it| *it.0).map_or(Vec::new(), |id| self.end(id, result, &[]))
    }

    /// The first name that a shader or a stage is given stays.
    fn name(&mut self, object: Object, name: &str) -> Vec<Effect> {
        let subjects =
            self.objects.get(object.device, object.kind, object.handle).into_iter().flat_map(|it| &it.own);
        let unnamed: Vec<_> =
            subjects.filter(|it| self.names(it).of(object.kind).is_none()).cloned().collect();
        for subject in &unnamed {
            match (object.kind, subject.code) {
                (ObjectKind::Pipeline, _) => self.pipeline_names.insert(subject.tag(), name.into()),
                (_, code) => code.and_then(|code| self.shader_names.insert(code.hash, name.into())),
            };
        }
        unnamed.into_iter().map(Effect::Named).collect()
    }

    pub fn forget_names(&mut self) {
        self.pipeline_names.clear();
    }

    pub fn names(&self, subject: &Subject) -> Names {
        Names {
            shader_name: subject.code.and_then(|code| self.shader_names.get(&code.hash)).cloned(),
            pipeline_name: self.pipeline_names.get(&subject.tag()).cloned(),
        }
    }

    /// The program is gone, and these calls will never return.
    pub fn strand_all(&mut self) -> Vec<Effect> {
        self.strand(|_| true)
    }

    fn strand(&mut self, is_stranded: impl Fn(&OpenCall) -> bool) -> Vec<Effect> {
        let (stranded, open) = std::mem::take(&mut self.calls).into_iter().partition(|it| is_stranded(&it.1));
        self.calls = open;
        let effects = BTreeMap::into_values(stranded).flat_map(|call: OpenCall| {
            let shaders = hashes(call.items.iter().flat_map(Made::subjects)).collect();
            self.in_flight.push(InFlight { call: call.command.to_string(), shaders });
            call.blame(&call.items, Incident::InFlight(call.command))
        });
        effects.collect()
    }

    /// `None` for a call that is not open.
    pub fn subjects_of(&self, call: CallId) -> Option<impl Iterator<Item = &Subject>> {
        Some(self.calls.get(&call)?.items.iter().flat_map(|it| &it.own))
    }

    pub fn is_with_the_driver(&self, subject: &Subject) -> bool {
        self.calls.values().flat_map(|call| &call.items).any(|made| made.own.contains(subject))
    }

    /// The code that a later record may need.
    pub fn live_code(&self) -> impl Iterator<Item = ShaderHash> {
        let kept = self.objects.values().filter(|made| made.keeps_code);
        hashes(kept.chain(self.calls.values().flat_map(|call| &call.items)).flat_map(Made::subjects))
    }

    pub fn summary(&self) -> Summary {
        Summary {
            program: self.program.clone(),
            modules: self.modules.len() as u64,
            stages: self.stages,
            in_flight: self.in_flight.clone(),
            incomplete: self.has_gap,
            ..Summary::default()
        }
    }
}

/// Adds each stage in its context to what is judged. The shader objects of one call may be linked.
fn with_contexts(mut items: Vec<Made>, layouts: &[Option<Layout>]) -> Vec<Made> {
    let linked_objects: Vec<_> =
        items.iter().flat_map(|it| &it.members).filter(|it| it.flags.is_linked).cloned().collect();
    for (made, layout) in items.iter_mut().zip(layouts) {
        let own_stages = made.own.iter().filter(|it| it.stage.is_some()).count();
        for (index, member) in made.members.iter().enumerate() {
            let linked = match member.subject.route {
                Route::Graphics => &made.members,
                _ if member.flags.is_linked => &linked_objects,
                _ => std::slice::from_ref(member),
            };
            // A library's stages have been held against the library's own layout.
            made.own.extend(member.in_context(
                linked,
                layout.as_ref().filter(|_| index < own_stages),
                &made.state,
            ));
        }
    }
    items
}

impl Names {
    fn of(self, kind: ObjectKind) -> Option<String> {
        if kind == ObjectKind::Pipeline { self.pipeline_name } else { self.shader_name }
    }
}

pub fn hashes<'a>(subjects: impl Iterator<Item = &'a Subject>) -> impl Iterator<Item = ShaderHash> {
    subjects.flat_map(|subject| [subject.code, subject.previous]).flatten().map(|code| code.hash)
}
