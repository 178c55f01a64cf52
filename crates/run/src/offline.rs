//! A run without a game: it is handed calls from files, and uses every core.

use spvguard_check::ShaderFacts;
use spvguard_checker::internal::CheckItem;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::Path;

use spvguard_calls::{
    BorrowedCode, Code, CodeStore, Device, DeviceId, DeviceSetup, Flaw, ObjectKind, Program, ResolvedCall,
    Route, ShaderHash, Stage, WholeCall, in_memory,
};
use spvguard_check::diagnostic::{Diagnostic, Origin};
use spvguard_check::validator::Options;
use spvguard_checker::internal::{Assembler, Incident, Isolation, Nameable, Request, Submission};
use spvguard_os::message;
use spvguard_report::folder::RunFolder;
use spvguard_report::{Ending, Summary};

use crate::collection::Collection;
use crate::reporter::{Reporter, cores};
use crate::settings::Tools;

/// Enough that no thread runs dry while a finding is written.
const OPEN_PER_THREAD: usize = 16;
/// Such code is only held while a thread has it.
const LARGE_CODE: usize = 1 << 20;

pub struct OfflineRun {
    reporter: Reporter,
    program: Program,
    assembler: Assembler,
    threads: usize,
    /// Where each shader was found. On disk, since only those of the dumped ones are needed in the end.
    origins: BufWriter<File>,
    /// A game's own findings, for the names that it gave to their shaders and pipelines.
    named: Vec<Diagnostic>,
    /// Set it before the first device, to get all that the run is handed.
    pub collection: Option<Collection>,
}

impl OfflineRun {
    /// `origins` is an empty file that nobody else uses.
    pub fn start(folder: &Path, program: Program, tools: &Tools, origins: File) -> io::Result<Self> {
        let (threads, origins) = (cores(), BufWriter::new(origins));
        let reporter = Reporter::start(RunFolder::new(folder), tools, Isolation::OwnWorkers, threads, || {})?;
        let assembler = reporter.engine.assembler(Isolation::OwnWorkers);
        Ok(Self { reporter, program, assembler, threads, origins, named: Vec::new(), collection: None })
    }

    /// No two devices of a run may be equal.
    pub fn add_device(&mut self, id: DeviceId, setup: DeviceSetup) {
        self.collection.iter_mut().for_each(|it| _ = it.devices.insert(id, setup.clone()));
        self.reporter.folder.add_device(id, &setup.profile);
        self.reporter.engine.add_device(id, setup);
    }

    pub fn assemble(&mut self, text: &str, device: &Device) -> Result<Vec<u8>, String> {
        self.assembler.assemble(text, &Options::for_device(device).target_env)
    }

    /// Where `stages` is empty, the module is checked at each of its entry points.
    pub fn add_module(
        &mut self,
        device: DeviceId,
        code: BorrowedCode,
        stages: Vec<(Route, Stage)>,
    ) -> ShaderHash {
        self.make_room(if code.bytes.len() < LARGE_CODE { OPEN_PER_THREAD } else { 1 });
        self.add_code(device, code, None, stages)
    }

    /// Call it before adding code that goes by the hash which it had before a name in it was masked.
    pub fn expect_masked_code(&mut self) {
        self.reporter.engine.stop_caching();
    }

    /// Reports code of more than `MAX_CODE_SIZE` bytes, which is not read.
    pub fn add_oversized(&mut self, device: DeviceId, size: u64) -> ShaderHash {
        self.add_code(device, BorrowedCode::new(&[]), Some(Flaw::TooLarge { size }), Vec::new())
    }

    fn add_code(
        &mut self,
        device: DeviceId,
        code: BorrowedCode,
        flaw: Option<Flaw>,
        stages: Vec<(Route, Stage)>,
    ) -> ShaderHash {
        let named = Code { hash: code.hash, flaw };
        if let Some(Err(error)) =
            self.collection.as_mut().map(|it| it.add_module(device, named, code, &stages))
        {
            self.reporter.folder.fail(&error.to_string());
        }
        let call = ResolvedCall::WithoutPipeline(named, stages);
        self.reporter.submit(Request::Described(device, &call), &in_memory([code]));
        code.hash
    }

    /// `name` is for the findings of its pipelines and their modules.
    pub fn add_call(&mut self, device: DeviceId, call: WholeCall, name: Option<&str>, code: &dyn CodeStore) {
        self.make_room(OPEN_PER_THREAD);
        self.collection.iter_mut().for_each(|it| it.add_call(device, &call, name, code));
        let pipelines =
            Vec::from_iter(call.objects.iter().map(|it| Nameable { shader: None, owner: it.key }));
        name.map(|name| self.reporter.engine.names.give(&pipelines, ObjectKind::Pipeline, name));
        self.reporter.submit(Request::InTurn(Submission { device, call, incident: None }), code);
    }

    /// Each shader of the call gets a finding.
    pub fn add_incident(
        &mut self,
        device: DeviceId,
        call: WholeCall,
        incident: Incident,
        code: &dyn CodeStore,
    ) {
        self.make_room(OPEN_PER_THREAD);
        self.reporter.submit(Request::InTurn(Submission { device, call, incident: Some(incident) }), code);
    }

    /// For a fault that an earlier run has seen while this stage ran.
    pub fn add_seen(
        &mut self,
        device: DeviceId,
        code: BorrowedCode,
        (route, stage): (Route, Stage),
        seen: &Diagnostic,
    ) {
        let item =
            CheckItem::of_stage(device, route, Some(Code { hash: code.hash, flaw: None }), stage.into());
        let incident = Some(Incident::Seen(seen.to_finding().into()));
        self.make_room(OPEN_PER_THREAD);
        self.reporter.submit(Request::Items(vec![CheckItem { incident, ..item }]), &in_memory([code]));
    }

    /// Waits for every verdict, so that other checkers find those that passed in the cache.
    pub fn settle(&mut self) {
        self.wait_for_fewer_than(1);
        self.reporter.engine.save_cache();
    }

    pub fn add_origin(&mut self, hash: ShaderHash, origin: Origin) {
        self.collection
            .iter_mut()
            .for_each(|it| _ = it.origins.entry(hash).or_insert_with(|| origin.clone()));
        let Origin { file, offset, key } = origin;
        if let Err(error) = message::send(&mut self.origins, &(hash, file, offset, key)) {
            self.reporter.folder.fail(&error.to_string());
        }
    }

    /// Call it before the shader is added, so that the user can ignore it by this name.
    pub fn name_shader(&mut self, shader: ShaderHash, name: &str) {
        self.reporter.engine.name_shader(shader, name);
    }

    pub fn shaders(&self) -> &BTreeMap<ShaderHash, ShaderFacts> {
        &self.reporter.engine.totals.inventory.shaders
    }

    pub fn take_names_from(&mut self, findings: impl IntoIterator<Item = Diagnostic>) {
        self.named.extend(findings);
    }

    pub fn findings_so_far(&self) -> usize {
        self.reporter.folder.findings()
    }

    fn make_room(&mut self, per_thread: usize) {
        self.wait_for_fewer_than(self.threads * per_thread);
        if self.reporter.remembers_too_much() {
            self.wait_for_fewer_than(1);
            self.reporter.forget_what_passed(|_| false);
        }
    }

    fn wait_for_fewer_than(&mut self, open: usize) {
        while let Some(result) = self.reporter.engine.next_result(open) {
            self.reporter.report(result, false);
        }
    }

    /// Adds a file that a command has made by itself to the run folder.
    pub fn add_file(&mut self, name: &str, content: &str) {
        self.reporter.folder.add_file(name, content);
    }

    /// `notes` say what of the input was not checked. Gives the findings, in the order of the input.
    pub fn finish(mut self, notes: Vec<String>) -> io::Result<(Summary, Vec<Diagnostic>)> {
        self.settle();
        self.reporter.save_inventory(true);
        let mut file = BufReader::new(self.origins.into_inner()?);
        file.rewind()?;
        let origins = std::iter::from_fn(|| message::receive(&mut file).ok());
        let origins = origins.map(|(hash, file, offset, key)| (hash, Origin { file, offset, key }));
        let findings = self.reporter.folder.add_origins(origins, &self.named)?;
        let summary = self.reporter.complete(Summary {
            program: self.program,
            ended: Some(Ending::Clean),
            notes,
            ..Summary::default()
        });
        self.reporter.folder.write_summary(&summary);
        Ok((summary, findings))
    }
}
