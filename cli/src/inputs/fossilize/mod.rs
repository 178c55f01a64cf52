//! Fossilize archives, replayed to the checker as the calls that made them.
//!
//! Records come in any order and may need those of another archive, so all archives are walked
//! once for each kind of record. Only the places of modules and libraries stay in memory.

mod archive;
mod payload;
mod pipeline;
mod survey;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use spvguard_check::Route;
use spvguard_record::folder::Origin;
use spvguard_record::journal::{
    Call, Code, CodeSource, Command, DeviceId, Handle, Item, LayoutSource, Object, ObjectKind, Pipeline,
    Record,
};
use spvguard_record::{ShaderHash, counted};

use super::{Feed, Input, Recorded};
use archive::Fault;
pub use archive::MAGIC;
use payload::{PIPELINE_LAYOUT, SET_LAYOUT};

const PIPELINES: [(u8, Route, Command); 3] = [
    (payload::GRAPHICS, Route::Graphics, Command::CreateGraphicsPipelines),
    (payload::COMPUTE, Route::Compute, Command::CreateComputePipelines),
    (payload::RAY_TRACING, Route::RayTracing, Command::CreateRayTracingPipelinesKHR),
];

/// A record, the archive that has it, and the device that it is checked on.
#[derive(Clone, Copy)]
struct Place<'a> {
    input: &'a Input,
    record: archive::Record,
    device: DeviceId,
}

enum Module<'a> {
    Unused(Place<'a>),
    Used(Code),
    Unreadable,
}

struct Replay<'a, 'f> {
    feed: &'a mut Feed<'f>,
    devices: BTreeSet<DeviceId>,
    modules: BTreeMap<Handle, Module<'a>>,
    sets: HashSet<Handle>,
    /// Those of which every set is known.
    layouts: HashSet<Handle>,
    libraries: HashMap<Handle, Place<'a>>,
    made_libraries: HashSet<(DeviceId, Handle)>,
    /// Pipelines that link a library which has not come yet.
    waiting: Vec<Place<'a>>,
    without_layout: Vec<&'a Input>,
}

pub fn read(feed: &mut Feed, archives: &[Input]) {
    let (devices, modules, sets, layouts, libraries, made_libraries, waiting, without_layout) =
        Default::default();
    let mut replay =
        Replay { feed, devices, modules, sets, layouts, libraries, made_libraries, waiting, without_layout };
    let devices = replay.survey(archives);
    // A pipeline layout looks up its sets when it is made, and a pipeline its layout.
    for tags in [&[SET_LAYOUT][..], &[PIPELINE_LAYOUT], &PIPELINES.map(|it| it.0)] {
        for (input, &device) in archives.iter().zip(&devices) {
            let is_wanted =
                |it: &archive::Record| !it.is_marker() && it.tag.is_some_and(|tag| tags.contains(&tag));
            records(input)
                .flatten()
                .filter(is_wanted)
                .for_each(|record| replay.take(Place { input, record, device }));
        }
    }
    replay.link_the_rest();
    replay.report_what_is_missing();
    replay.add_unused_modules();
}

fn records(input: &Input) -> impl Iterator<Item = Result<archive::Record, Fault>> + use<> {
    let opened = File::open(&input.path).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (records, failure) = match opened {
        Ok((size, file)) => (Some(archive::records(file, size)), None),
        Err(error) => (None, Some(Err(error.into()))),
    };
    records.into_iter().flatten().chain(failure)
}

/// An archive is opened for each use, since there may be more of them than we may hold open.
fn payload(path: &Path, record: archive::Record) -> io::Result<Vec<u8>> {
    payload::read(&mut File::open(path)?, record)
}

impl Place<'_> {
    fn origin(&self) -> Origin {
        Origin { key: Some(format!("{:016x}", self.record.hash)), ..self.input.origin() }
    }
}

impl<'a> Replay<'a, '_> {
    /// Notes where the modules are. Gives each archive's device, which is 0 for one without a shader.
    fn survey(&mut self, archives: &'a [Input]) -> Vec<DeviceId> {
        let survey =
            |input| survey::survey(self.feed, input).inspect_err(|error| self.feed.fail(input, error));
        let surveys: Vec<_> = archives.iter().map(survey).map(Result::unwrap_or_default).collect();
        // Fossilize writes no record again that an earlier archive of the same program has.
        let of_all = surveys.iter().filter_map(|it| it.application.clone()).reduce(|all, it| all.or(it));
        let devices = archives.iter().zip(surveys).map(|(input, survey)| {
            let recorded = survey.application.or(of_all.clone()).map_or(Recorded::Nothing, Recorded::Partly);
            let device = survey.has_shader.then(|| self.feed.device(recorded));
            self.devices.extend(device);
            let device = device.unwrap_or(0);
            for record in survey.modules {
                self.modules.entry(record.hash).or_insert(Module::Unused(Place { input, record, device }));
            }
            device
        });
        devices.collect()
    }

    fn take(&mut self, place @ Place { input, record, .. }: Place<'a>) {
        let records = payload(&input.path, record).and_then(|bytes| {
            Ok(match PIPELINES.iter().find(|it| record.tag == Some(it.0)) {
                Some(&(_, route, command)) => {
                    self.call(place, command, pipeline::read(&payload::object(&bytes)?, route)?)
                }
                None if record.tag == Some(SET_LAYOUT) => {
                    let bindings = payload::set_layout(&bytes)?;
                    self.sets.insert(record.hash);
                    self.on_each_device(ObjectKind::SetLayout, record.hash, |it| {
                        Record::SetLayout(it, bindings.clone())
                    })
                }
                None => {
                    let info = payload::pipeline_layout(&bytes)?;
                    let is_whole = info.sets.iter().all(|set| *set == 0 || self.sets.contains(set));
                    self.layouts.extend(is_whole.then_some(record.hash));
                    self.on_each_device(ObjectKind::PipelineLayout, record.hash, |it| {
                        Record::PipelineLayout(it, info.clone())
                    })
                }
            })
        });
        match records {
            Ok(records) => self.feed.batch.add_records(records),
            Err(error) => self.feed.fail_record(input, record, &error),
        }
    }

    fn on_each_device(
        &self,
        kind: ObjectKind,
        handle: Handle,
        record: impl Fn(Object) -> Record,
    ) -> Vec<Record> {
        self.devices.iter().map(|&device| record(Object { device, kind, handle })).collect()
    }

    fn call(
        &mut self,
        place @ Place { device, .. }: Place<'a>,
        command: Command,
        mut pipeline: Pipeline,
    ) -> Vec<Record> {
        let (handle, is_library) = (place.record.hash, pipeline.is_library);
        self.libraries.extend(is_library.then_some((handle, place)));
        let missing: Vec<_> =
            pipeline.libraries.iter().filter(|it| !self.made_libraries.contains(&(device, **it))).collect();
        if !missing.is_empty() {
            // A library from another device's archive is made again on this one.
            let elsewhere =
                missing.iter().filter_map(|it| self.libraries.get(it)).filter(|it| it.device != device);
            let elsewhere: Vec<_> = elsewhere.map(|it| Place { device, ..*it }).collect();
            self.waiting.extend(elsewhere.into_iter().chain([place]));
            return Vec::new();
        }
        self.feed.advance(place.record.size_in_file());
        for stage in &mut pipeline.stages {
            if let CodeSource::Module(hash) = stage.source {
                stage.source = self.code(hash).map_or(stage.source, CodeSource::Inline);
            }
        }
        if matches!(pipeline.layout, LayoutSource::Handle(it) if !self.layouts.contains(&it)) {
            self.without_layout.push(place.input);
        }
        self.made_libraries.extend(is_library.then_some((device, handle)));
        let made = Object { device, kind: ObjectKind::Pipeline, handle };
        let call = Call { device, thread: 0, command, items: vec![Item::Pipeline(pipeline.into())] };
        let records = [
            Record::Call(0, call),
            Record::Returned { call: 0, result: 0, handles: vec![handle] },
            Record::Named(made, format!("{handle:016x}")),
        ];
        records.into_iter().chain((!is_library).then_some(Record::Destroyed(made))).collect()
    }

    /// `None` for a module that no archive gives.
    fn code(&mut self, hash: Handle) -> Option<Code> {
        let place @ Place { input, record, .. } = match self.modules.get(&hash)? {
            Module::Unused(place) => *place,
            Module::Used(code) => return Some(*code),
            Module::Unreadable => return None,
        };
        let code = self.read_module(place).map(|bytes| {
            let path = input.path.clone();
            let code = self
                .feed
                .batch
                .shelve(ShaderHash::of(&bytes), Arc::new(move || payload::code(&payload(&path, record)?)));
            self.feed.batch.add_origin(code.hash, place.origin());
            code
        });
        self.modules.insert(hash, code.map_or(Module::Unreadable, Module::Used));
        code
    }

    fn read_module(&mut self, Place { input, record, .. }: Place) -> Option<Vec<u8>> {
        self.feed.advance(record.size_in_file());
        payload(&input.path, record)
            .and_then(|it| payload::code(&it))
            .inspect_err(|error| self.feed.fail_record(input, record, error))
            .ok()
    }

    /// Libraries link libraries only a few levels deep. The modules of a pipeline that is left over are checked alone.
    fn link_the_rest(&mut self) {
        const DEEPEST: usize = 8;
        for _ in 0..DEEPEST {
            let (waiting, mut seen) = (std::mem::take(&mut self.waiting), HashSet::new());
            waiting
                .into_iter()
                .filter(|it| seen.insert((it.device, it.record.hash)))
                .for_each(|it| self.take(it));
        }
    }

    fn report_what_is_missing(&mut self) {
        let unlinked = self.waiting.iter().map(|it| it.input).collect();
        for (inputs, what) in [
            (&unlinked, "not linked, for want of a library"),
            (&self.without_layout, "not held against a layout, for want of it"),
        ] {
            if let Some(input) = inputs.first() {
                self.feed
                    .leave_unchecked(input, format!("{what}: {}", counted(inputs.len() as u64, "pipeline")));
            }
        }
    }

    fn add_unused_modules(&mut self) {
        for module in std::mem::take(&mut self.modules).into_values() {
            if let Module::Unused(place) = module
                && let Some(code) = self.read_module(place)
            {
                let hash = self.feed.batch.add_module(place.device, code, Vec::new());
                self.feed.batch.add_origin(hash, place.origin());
            }
        }
    }
}
