//! The checker without a game: it is handed shaders from files, and uses every core.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use spvguard_check::{Flaw, MAX_CODE_SIZE, Route, Stage};

use super::examiner::Answer;
use super::judge::Judge;
use super::run::Run;
use super::sandbox::Isolation;
use super::shelf::Fetch;
use crate::folder::{Ending, Entry, Names, Origin, RunFolder, Summary};
use crate::journal::{Code, DeviceId, Program, Record};
use crate::settings::Tools;
use crate::{ShaderHash, protocol};

/// Enough that no lane runs dry while a finding is written.
const OPEN_PER_LANE: usize = 16;
/// Such code is only held while a lane has it.
const LARGE_CODE: usize = 1 << 20;
/// Past these, what passed is forgotten. Meeting it again costs only time.
const MOST_VERDICTS: usize = 1 << 15;

pub struct Batch {
    run: Run<HashMap<ShaderHash, Fetch>>,
    answers: Receiver<Answer>,
    lanes: usize,
    /// Where each shader was found. On disk, since only those of the dumped ones are needed in the end.
    origins: BufWriter<File>,
    /// What a game called its offenders, for those that come from its run.
    names: HashMap<ShaderHash, Names>,
    verdicts_kept: usize,
}

impl Batch {
    /// `origins` is an empty file that nobody else uses.
    pub fn start(folder: &Path, program: Program, tools: &Tools, origins: File) -> io::Result<Self> {
        let (lanes, (deliver, answers)) = (super::cores(), channel());
        let judge = Judge::start(tools, Isolation::Processes, lanes, move |it| _ = deliver.send(it))?;
        let mut run = Run::new(HashMap::new(), Default::default(), RunFolder::resume(folder), judge);
        run.apply(Record::Started(program));
        Ok(Self {
            run,
            answers,
            lanes,
            origins: BufWriter::new(origins),
            names: HashMap::new(),
            verdicts_kept: 0,
        })
    }

    /// Without stages, the module is judged at each of its entry points.
    pub fn add_module(
        &mut self,
        device: DeviceId,
        bytes: Vec<u8>,
        stages: Vec<(Route, Stage)>,
    ) -> ShaderHash {
        self.make_room(if bytes.len() < LARGE_CODE { OPEN_PER_LANE } else { 1 });
        let code = Code { hash: ShaderHash::of(&bytes), flaw: None };
        self.run.shelf.insert(code.hash, Arc::new(move || Ok(bytes.clone())));
        self.add_code(device, code, stages);
        self.run.shelf.remove(&code.hash);
        code.hash
    }

    /// For code of more than `MAX_CODE_SIZE` bytes, which is not read.
    pub fn add_oversized(&mut self, device: DeviceId, size: u64) -> ShaderHash {
        debug_assert!(size > MAX_CODE_SIZE);
        let hash = self.shelve(ShaderHash::of(&[]), Arc::new(|| Ok(Vec::new()))).hash;
        self.add_code(device, Code { hash, flaw: Some(Flaw::TooLarge { size }) }, Vec::new());
        hash
    }

    fn add_code(&mut self, device: DeviceId, code: Code, stages: Vec<(Route, Stage)>) {
        let effects = self.run.ledger.without_pipeline(device, code, stages);
        self.run.follow(effects);
    }

    /// Lets records name this code.
    pub fn shelve(&mut self, hash: ShaderHash, fetch: Fetch) -> Code {
        self.run.shelf.insert(hash, fetch);
        Code { hash, flaw: None }
    }

    /// No finding is written between them, so a name may follow its call.
    pub fn add_records(&mut self, records: impl IntoIterator<Item = Record>) {
        self.make_room(OPEN_PER_LANE);
        records.into_iter().for_each(|record| self.run.apply(record));
    }

    pub fn add_origin(&mut self, hash: ShaderHash, origin: Origin) {
        let Origin { file, offset, key } = origin;
        if let Err(error) = protocol::send(&mut self.origins, &(hash, file, offset, key)) {
            self.run.folder.fail(&error.to_string());
        }
    }

    pub fn add_names(&mut self, hash: ShaderHash, names: Names) {
        self.names.entry(hash).or_insert(names);
    }

    pub fn findings_so_far(&self) -> usize {
        self.run.folder.findings()
    }

    fn make_room(&mut self, per_lane: usize) {
        self.wait_for_fewer_than(self.lanes * per_lane);
        if self.run.judge.verdicts() > self.verdicts_kept + MOST_VERDICTS {
            self.wait_for_fewer_than(1);
            self.run.forget_what_passed();
            self.verdicts_kept = self.run.judge.verdicts();
        }
    }

    fn wait_for_fewer_than(&mut self, open: usize) {
        while self.run.judge.open_subjects().len() >= open
            && let Ok(answer) = self.answers.recv()
        {
            self.run.report(answer);
        }
    }

    /// `notes` say what of the input was not checked. Gives the findings, in the order of the input.
    pub fn finish(mut self, notes: Vec<String>) -> io::Result<(Summary, Vec<Entry>)> {
        self.wait_for_fewer_than(1);
        self.run.judge.save_cache();
        let mut file = BufReader::new(self.origins.into_inner()?);
        file.rewind()?;
        let origins = std::iter::from_fn(|| protocol::receive(&mut file).ok());
        let origins = origins.map(|(hash, file, offset, key)| (hash, Origin { file, offset, key }));
        let entries = self.run.folder.add_origins(origins, &self.names)?;
        let summary = Summary { ended: Some(Ending::Clean), notes, ..self.run.summary() };
        self.run.folder.write_summary(&summary);
        Ok((summary, entries))
    }
}
