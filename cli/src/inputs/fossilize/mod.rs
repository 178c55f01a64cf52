//! Fossilize archives, replayed to the checker as the calls that made them.
//!
//! Records come in any order and may need those of another archive, so all archives are walked
//! once for each kind of record. Only the modules' places stay in memory.

mod archive;
mod payload;
mod pipeline;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use spvguard_check::Route;
use spvguard_record::ShaderHash;
use spvguard_record::checker::Batch;
use spvguard_record::folder::Origin;
use spvguard_record::journal::{
    Call, Code, CodeSource, Command, Handle, Item, Object, ObjectKind, Pipeline, Record,
};

use super::{Feed, Input};
use archive::Fault;
pub use archive::MAGIC;

const SET_LAYOUT: u8 = 2;
const PIPELINE_LAYOUT: u8 = 3;
const MODULE: u8 = 4;
const PIPELINES: [(u8, Route, Command); 3] = [
    (6, Route::Graphics, Command::CreateGraphicsPipelines),
    (7, Route::Compute, Command::CreateComputePipelines),
    (9, Route::RayTracing, Command::CreateRayTracingPipelinesKHR),
];

/// A record, and the archive that has it.
type Place<'a> = (&'a Input, archive::Record);

enum Module<'a> {
    Unused(Place<'a>),
    Used(Code),
    Unreadable,
}

struct Replay<'a, 'f> {
    feed: &'a mut Feed<'f>,
    modules: BTreeMap<Handle, Module<'a>>,
    libraries: HashSet<Handle>,
    /// Pipelines that link a library which has not come yet.
    waiting: Vec<Place<'a>>,
}

pub fn read(feed: &mut Feed, archives: &[Input]) {
    let (modules, libraries, waiting) = Default::default();
    let mut replay = Replay { feed, modules, libraries, waiting };
    archives.iter().for_each(|input| replay.survey(input));
    // A pipeline layout looks up its sets when it is made, and a pipeline its layout.
    for tags in [&[SET_LAYOUT][..], &[PIPELINE_LAYOUT], &PIPELINES.map(|it| it.0)] {
        for input in archives {
            let wanted = records(input).flatten().filter(|it| it.tag.is_some_and(|tag| tags.contains(&tag)));
            wanted.for_each(|record| replay.take((input, record)));
        }
    }
    replay.link_the_rest();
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
    record.payload(&mut File::open(path)?)
}

fn object(kind: ObjectKind, handle: Handle) -> Object {
    Object { device: Batch::DEVICE, kind, handle }
}

fn origin((input, record): Place) -> Origin {
    Origin { key: Some(format!("{:016x}", record.hash)), ..input.origin() }
}

impl<'a> Replay<'a, '_> {
    /// Notes where the modules are, and says once what is wrong with the archive.
    fn survey(&mut self, input: &'a Input) {
        let mut has_shader = false;
        for record in records(input) {
            match record {
                Ok(record) if record.tag == Some(MODULE) && !self.modules.contains_key(&record.hash) => {
                    self.modules.insert(record.hash, Module::Unused((input, record)));
                    has_shader = true;
                }
                Ok(record) => {
                    has_shader |=
                        record.tag == Some(MODULE) || PIPELINES.iter().any(|it| record.tag == Some(it.0));
                    let is_taken = PIPELINES.iter().any(|it| record.tag == Some(it.0));
                    self.feed.advance(if is_taken { 0 } else { record.size_in_file() });
                }
                Err(fault @ Fault::CutOff(_)) => self.feed.note(input, fault),
                Err(fault) => return self.feed.fail(input, fault),
            }
        }
        if !has_shader && input.is_named {
            self.feed.fail(input, "this Fossilize archive has no shader");
        }
    }

    fn take(&mut self, place @ (input, record): Place<'a>) {
        let records = payload(&input.path, record).and_then(|bytes| {
            Ok(match PIPELINES.iter().find(|it| record.tag == Some(it.0)) {
                Some(&(_, route, command)) => {
                    self.call(place, command, pipeline::read(&payload::object(&bytes)?, route)?)
                }
                None if record.tag == Some(SET_LAYOUT) => {
                    vec![Record::SetLayout(
                        object(ObjectKind::SetLayout, record.hash),
                        payload::set_layout(&bytes)?,
                    )]
                }
                None => vec![Record::PipelineLayout(
                    object(ObjectKind::PipelineLayout, record.hash),
                    payload::pipeline_layout(&bytes)?,
                )],
            })
        });
        match records {
            Ok(records) => self.feed.batch.add_records(records),
            Err(error) => self.fail(place, &error),
        }
    }

    fn call(&mut self, place: Place<'a>, command: Command, mut pipeline: Pipeline) -> Vec<Record> {
        if !pipeline.libraries.iter().all(|it| self.libraries.contains(it)) {
            self.waiting.push(place);
            return Vec::new();
        }
        self.feed.advance(place.1.size_in_file());
        for stage in &mut pipeline.stages {
            if let CodeSource::Module(hash) = stage.source {
                stage.source = self.code(hash).map_or(stage.source, CodeSource::Inline);
            }
        }
        let (handle, is_library) = (place.1.hash, pipeline.is_library);
        self.libraries.extend(is_library.then_some(handle));
        let made = object(ObjectKind::Pipeline, handle);
        let call =
            Call { device: Batch::DEVICE, thread: 0, command, items: vec![Item::Pipeline(pipeline.into())] };
        let records = [
            Record::Call(0, call),
            Record::Returned { call: 0, result: 0, handles: vec![handle] },
            Record::Named(made, format!("{handle:016x}")),
        ];
        records.into_iter().chain((!is_library).then_some(Record::Destroyed(made))).collect()
    }

    /// `None` for a module that no archive gives.
    fn code(&mut self, hash: Handle) -> Option<Code> {
        let place @ (input, record) = match self.modules.get(&hash)? {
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
            self.feed.batch.add_origin(code.hash, origin(place));
            code
        });
        self.modules.insert(hash, code.map_or(Module::Unreadable, Module::Used));
        code
    }

    fn read_module(&mut self, place @ (input, record): Place) -> Option<Vec<u8>> {
        self.feed.advance(record.size_in_file());
        payload(&input.path, record)
            .and_then(|it| payload::code(&it))
            .inspect_err(|error| self.fail(place, error))
            .ok()
    }

    /// Libraries link libraries only a few levels deep. The modules of a pipeline that is left over are checked alone.
    fn link_the_rest(&mut self) {
        const DEEPEST: usize = 8;
        for _ in 0..DEEPEST {
            std::mem::take(&mut self.waiting).into_iter().for_each(|place| self.take(place));
        }
        if let Some((input, _)) = self.waiting.first() {
            let count = spvguard_record::counted(self.waiting.len() as u64, "pipeline");
            self.feed.note(input, format!("not linked, for want of a library: {count}"));
        }
    }

    fn add_unused_modules(&mut self) {
        for module in std::mem::take(&mut self.modules).into_values() {
            if let Module::Unused(place) = module
                && let Some(code) = self.read_module(place)
            {
                self.feed.add_module(code, origin(place));
            }
        }
    }

    fn fail(&mut self, (input, record): Place, error: &io::Error) {
        self.feed.fail(input, format!("record {:016x} was not checked: {error}", record.hash));
    }
}
