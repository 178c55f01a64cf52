//! Fossilize archives, handed to the checker as the calls that made them.
//!
//! Records come in any order and may need those of another archive, so all archives are surveyed first, and a
//! record is read when it is needed. The code of a module is read again each time.

mod archive;
mod payload;
mod survey;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use spvguard_calls::fossilize::*;
use spvguard_calls::model::Value;
use spvguard_calls::text::counted;
use spvguard_calls::{
    BorrowedCode, CodeReader, Command, DeviceId, Handle, Object, ObjectKind, ShaderHash, WholeCall,
    with_all_they_use,
};
use spvguard_check::diagnostic::Origin;

use super::{Input, InputReader, Recorded};
use archive::Fault;
pub use spvguard_calls::fossilize::MAGIC;

const PIPELINES: [(u8, Command); 3] = [
    (GRAPHICS, Command::CreateGraphicsPipelines),
    (COMPUTE, Command::CreateComputePipelines),
    (RAY_TRACING, Command::CreateRayTracingPipelinesKHR),
];
/// Libraries link libraries only a few levels deep.
const DEEPEST: usize = 16;

/// A record, the archive that has it, and the device that it is checked on.
#[derive(Clone, Copy)]
struct Place<'a> {
    input: &'a Input,
    record: archive::Record,
    device: DeviceId,
}

/// An archive names each object by a hash, in the place of its handle.
type Name = (ObjectKind, Handle);

struct Archives<'a, 'r> {
    reader: &'a mut InputReader<'r>,
    /// Of what has not been read yet.
    places: BTreeMap<Name, Place<'a>>,
    /// Of what has, where other records may name it.
    objects: HashMap<Name, Arc<Object>>,
    code: HashMap<ShaderHash, CodeReader>,
    /// By their keys.
    library_hashes: HashMap<Handle, Handle>,
    checked_libraries: HashSet<(DeviceId, Handle)>,
    /// For each thing that could not be done: the first archive, and the number of pipelines.
    shortfalls: BTreeMap<&'static str, (&'a Input, u64)>,
}

pub fn read(reader: &mut InputReader, archives: &[Input]) {
    let (places, objects, code, library_hashes, checked_libraries, shortfalls) = Default::default();
    let mut all = Archives { reader, places, objects, code, library_hashes, checked_libraries, shortfalls };
    for (command, place) in all.survey(archives) {
        all.add_pipeline(command, place);
    }
    for (what, (input, count)) in std::mem::take(&mut all.shortfalls) {
        all.reader.leave_unchecked(input, format!("{what}: {}", counted(count, "pipeline")));
    }
    all.add_the_rest();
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
    /// Notes where the records are, and gives the pipelines.
    fn survey(&mut self, archives: &'a [Input]) -> Vec<(Command, Place<'a>)> {
        let survey =
            |input| survey::survey(self.reader, input).inspect_err(|error| self.reader.fail(input, error));
        let surveys: Vec<_> = archives.iter().map(survey).map(Result::unwrap_or_default).collect();
        // Fossilize writes no record again that an earlier archive of the same program has.
        let of_all = surveys.iter().filter_map(|it| it.application.clone()).reduce(|all, it| all.or(it));
        let mut pipelines = Vec::new();
        for (input, survey) in archives.iter().zip(surveys) {
            let recorded = survey.application.or(of_all.clone()).map_or(Recorded::Nothing, Recorded::Partly);
            let device = if survey.has_shader { self.reader.device(recorded) } else { 0 };
            for record in survey.records {
                let kind = match record.tag {
                    Some(MODULE) => ObjectKind::Module,
                    Some(SAMPLER) => ObjectKind::Sampler,
                    Some(SET_LAYOUT) => ObjectKind::SetLayout,
                    Some(PIPELINE_LAYOUT) => ObjectKind::PipelineLayout,
                    Some(RENDER_PASS) => ObjectKind::RenderPass,
                    _ => ObjectKind::Pipeline,
                };
                let place = Place { input, record, device };
                self.places.entry((kind, record.hash)).or_insert(place);
                pipelines
                    .extend(PIPELINES.iter().find(|it| Some(it.0) == record.tag).map(|it| (it.1, place)));
            }
        }
        pipelines
    }

    /// `None` for one that no archive gives. Taking its place out ends a record that names itself.
    fn object(&mut self, name: Name, depth: usize) -> Option<Arc<Object>> {
        if !self.objects.contains_key(&name) && depth < DEEPEST {
            let place = self.places.remove(&name)?;
            let object = self.read_object(place, depth)?;
            self.library_hashes.extend(object.pipeline().map(|_| (object.key, name.1)));
            self.objects.insert(name, object);
        }
        self.objects.get(&name).cloned()
    }

    fn read_object(
        &mut self,
        place @ Place { input, record, .. }: Place,
        depth: usize,
    ) -> Option<Arc<Object>> {
        if record.tag == Some(MODULE) {
            let ((hash, bytes), path) = (self.read_module(place)?, input.path.clone());
            let code = BorrowedCode { hash, bytes: &bytes };
            self.code
                .insert(code.hash, Arc::new(move || Ok(payload::module(&payload(&path, record)?)?.code)));
            self.reader.run.add_origin(code.hash, place.origin());
            return Some(Object::of_module(code));
        }
        let info = payload(&input.path, record).and_then(|it| payload::create_info(&it));
        let mut info = info.inspect_err(|error| self.reader.fail_record(input, record, error)).ok()?;
        if info.definition.has("basePipelineHandle") {
            *info.get_mut("basePipelineHandle") = Value::Number(0);
        }
        Some(Object::new(info, &mut |kind, hash| self.object((kind, hash), depth + 1)))
    }

    fn read_module(&mut self, Place { input, record, .. }: Place) -> Option<(ShaderHash, Vec<u8>)> {
        self.reader.advance(record.size_in_file());
        let module = payload(&input.path, record).and_then(|it| payload::module(&it));
        let payload::Module { code, original_hash } =
            module.inspect_err(|error| self.reader.fail_record(input, record, error)).ok()?;
        original_hash.inspect(|_| self.reader.run.expect_masked_code());
        Some((original_hash.unwrap_or_else(|| ShaderHash::of(&code)), code))
    }

    fn add_pipeline(&mut self, command: Command, place @ Place { input, record, device }: Place<'a>) {
        self.reader.advance(record.size_in_file());
        let name = (ObjectKind::Pipeline, record.hash);
        self.places.remove(&name);
        let Some(object) = self.objects.get(&name).cloned().or_else(|| self.read_object(place, 0)) else {
            return;
        };
        if object.pipeline().is_some_and(|it| it.is_library) {
            self.objects.insert(name, object.clone());
            self.library_hashes.insert(object.key, record.hash);
        }
        let all = with_all_they_use([&object], &mut HashSet::new());
        for (kinds, what) in [
            (&[ObjectKind::Pipeline][..], "not linked, for want of a library"),
            (
                &[ObjectKind::PipelineLayout, ObjectKind::SetLayout],
                "not held against a layout, for want of it",
            ),
            (&[ObjectKind::RenderPass], "not held against a render pass, for want of it"),
        ] {
            if all.iter().flat_map(|it| &it.missing).any(|kind| kinds.contains(kind)) {
                self.shortfalls.entry(what).or_insert((input, 0)).1 += 1;
            }
        }
        // A library from another device's archive is checked again on this one.
        for used in all {
            if used
                .pipeline()
                .is_some_and(|it| !it.is_library || self.checked_libraries.insert((device, used.key)))
            {
                let name = format!("{:016x}", self.library_hashes.get(&used.key).unwrap_or(&record.hash));
                self.reader.run.add_call(
                    device,
                    WholeCall { command, objects: vec![used.clone()] },
                    Some(&name),
                    &self.code,
                );
            }
        }
    }

    /// A module that no pipeline uses is checked alone. The other records are only read for damage.
    fn add_the_rest(&mut self) {
        for (name, place) in self.places.clone() {
            if name.0 != ObjectKind::Module {
                self.object(name, 0);
            } else if let Some((hash, bytes)) = self.read_module(place) {
                self.reader.run.add_module(place.device, BorrowedCode { hash, bytes: &bytes }, Vec::new());
                self.reader.run.add_origin(hash, place.origin());
            }
        }
    }
}
