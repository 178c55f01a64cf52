//! Fossilize archives, handed to the checker as the calls that made them.
//!
//! Records come in any order and may need those of another archive, so all archives are walked
//! once for each kind of record. The code of a module is read again whenever it is needed.

mod archive;
mod payload;
mod pipeline;
mod survey;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use spvguard_calls::pipeline::{Binding, Layout};
use spvguard_calls::text::counted;
use spvguard_calls::{
    Code, CodeReader, DeviceId, Handle, LayoutSource, Objects, Pipeline, ResolvedPipeline, Route, ShaderHash,
    StageCode,
};
use spvguard_check::diagnostic::Origin;

use super::{Input, InputReader, Recorded};
use archive::Fault;
pub use archive::MAGIC;
use payload::{PIPELINE_LAYOUT, SET_LAYOUT};

const PIPELINES: [(u8, Route); 3] = [
    (payload::GRAPHICS, Route::Graphics),
    (payload::COMPUTE, Route::Compute),
    (payload::RAY_TRACING, Route::RayTracing),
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

/// An archive names each object by a hash, in the place of its handle.
struct Archives<'a, 'r> {
    reader: &'a mut InputReader<'r>,
    modules: BTreeMap<Handle, Module<'a>>,
    code: HashMap<ShaderHash, CodeReader>,
    sets: HashMap<Handle, Arc<[Binding]>>,
    layouts: HashMap<Handle, Layout>,
    library_places: HashMap<Handle, Place<'a>>,
    libraries: HashMap<Handle, ResolvedPipeline>,
    checked_libraries: HashSet<(DeviceId, Handle)>,
    /// Pipelines that link a library which has not come yet.
    waiting: Vec<Place<'a>>,
    without_layout: Vec<&'a Input>,
}

pub fn read(reader: &mut InputReader, archives: &[Input]) {
    let (modules, code, sets, layouts, library_places, libraries, checked_libraries, waiting, without_layout) =
        Default::default();
    let mut all = Archives {
        reader,
        modules,
        code,
        sets,
        layouts,
        library_places,
        libraries,
        checked_libraries,
        waiting,
        without_layout,
    };
    let devices = all.survey(archives);
    // A pipeline layout looks up its sets when it is made, and a pipeline its layout.
    for tags in [&[SET_LAYOUT][..], &[PIPELINE_LAYOUT], &PIPELINES.map(|it| it.0)] {
        for (input, &device) in archives.iter().zip(&devices) {
            let is_wanted =
                |it: &archive::Record| !it.is_marker() && it.tag.is_some_and(|tag| tags.contains(&tag));
            records(input)
                .flatten()
                .filter(is_wanted)
                .for_each(|record| all.take(Place { input, record, device }));
        }
    }
    all.link_the_rest();
    all.report_what_is_missing();
    all.add_unused_modules();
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

impl<'a> Archives<'a, '_> {
    /// Notes where the modules are. Gives each archive's device, which is 0 for one without a shader.
    fn survey(&mut self, archives: &'a [Input]) -> Vec<DeviceId> {
        let survey =
            |input| survey::survey(self.reader, input).inspect_err(|error| self.reader.fail(input, error));
        let surveys: Vec<_> = archives.iter().map(survey).map(Result::unwrap_or_default).collect();
        // Fossilize writes no record again that an earlier archive of the same program has.
        let of_all = surveys.iter().filter_map(|it| it.application.clone()).reduce(|all, it| all.or(it));
        let devices = archives.iter().zip(surveys).map(|(input, survey)| {
            let recorded = survey.application.or(of_all.clone()).map_or(Recorded::Nothing, Recorded::Partly);
            let device = if survey.has_shader { self.reader.device(recorded) } else { 0 };
            for record in survey.modules {
                self.modules.entry(record.hash).or_insert(Module::Unused(Place { input, record, device }));
            }
            device
        });
        devices.collect()
    }

    fn take(&mut self, place @ Place { input, record, .. }: Place<'a>) {
        let outcome = payload(&input.path, record).and_then(|bytes| {
            match PIPELINES.iter().find(|it| record.tag == Some(it.0)) {
                Some(&(_, route)) => {
                    self.add_pipeline(place, pipeline::read(&payload::object(&bytes)?, route)?)
                }
                None if record.tag == Some(SET_LAYOUT) => {
                    _ = self.sets.insert(record.hash, payload::set_layout(&bytes)?.into())
                }
                None => {
                    let layout =
                        payload::pipeline_layout(&bytes)?.resolve(|set| self.sets.get(&set).cloned());
                    self.layouts.insert(record.hash, layout);
                }
            }
            Ok(())
        });
        if let Err(error) = outcome {
            self.reader.fail_record(input, record, &error);
        }
    }

    fn add_pipeline(&mut self, place @ Place { device, .. }: Place<'a>, pipeline: Pipeline) {
        let hash = place.record.hash;
        self.library_places.extend(pipeline.is_library.then_some((hash, place)));
        let missing: Vec<_> = pipeline
            .libraries
            .iter()
            .filter(|it| !self.checked_libraries.contains(&(device, **it)))
            .collect();
        if !missing.is_empty() {
            // A library from another device's archive is checked again on this one.
            let elsewhere =
                missing.iter().filter_map(|it| self.library_places.get(it)).filter(|it| it.device != device);
            let elsewhere: Vec<_> = elsewhere.map(|it| Place { device, ..*it }).collect();
            return self.waiting.extend(elsewhere.into_iter().chain([place]));
        }
        self.reader.advance(place.record.size_in_file());
        let names_layout = pipeline.layout != LayoutSource::None;
        let pipeline = pipeline.resolve(self);
        if names_layout && pipeline.layout.as_ref().is_none_or(|layout| layout.sets.contains(&None)) {
            self.without_layout.push(place.input);
        }
        if pipeline.is_library {
            self.checked_libraries.insert((device, hash));
            self.libraries.insert(hash, pipeline.clone());
        }
        self.reader.run.add_pipeline(device, pipeline, &format!("{hash:016x}"), &self.code);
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
            let code = Code { hash: ShaderHash::of(&bytes), flaw: None };
            self.code.insert(code.hash, Arc::new(move || payload::code(&payload(&path, record)?)));
            self.reader.run.add_origin(code.hash, place.origin());
            code
        });
        self.modules.insert(hash, code.map_or(Module::Unreadable, Module::Used));
        code
    }

    fn read_module(&mut self, Place { input, record, .. }: Place) -> Option<Vec<u8>> {
        self.reader.advance(record.size_in_file());
        payload(&input.path, record)
            .and_then(|it| payload::code(&it))
            .inspect_err(|error| self.reader.fail_record(input, record, error))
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
                self.reader
                    .leave_unchecked(input, format!("{what}: {}", counted(inputs.len() as u64, "pipeline")));
            }
        }
    }

    fn add_unused_modules(&mut self) {
        for module in std::mem::take(&mut self.modules).into_values() {
            if let Module::Unused(place) = module
                && let Some(code) = self.read_module(place)
            {
                let hash = self.reader.run.add_module(place.device, &code, Vec::new());
                self.reader.run.add_origin(hash, place.origin());
            }
        }
    }
}

impl Objects for Archives<'_, '_> {
    /// No call of its own has made the module, so each pipeline brings it.
    fn module(&mut self, handle: Handle) -> Option<StageCode> {
        self.code(handle).map(StageCode::Inline)
    }

    fn library(&mut self, handle: Handle) -> Option<ResolvedPipeline> {
        self.libraries.get(&handle).cloned()
    }

    fn layout(&mut self, source: LayoutSource) -> Option<Layout> {
        let LayoutSource::Handle(handle) = source else { return None };
        self.layouts.get(&handle).cloned()
    }
}
