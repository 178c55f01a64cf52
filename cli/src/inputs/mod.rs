//! Finds the shaders in files, which are told apart by their content, and feeds them to the checker.

mod assembly;
mod devices;
mod fossilize;
mod hookshot;
mod modules;
mod run_folder;
mod scan;

use spvguard_calls::StageKind;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use spvguard_calls::text::counted;
use spvguard_calls::{BorrowedCode, DeviceId, DeviceSetup, MAX_CODE_SIZE};
use spvguard_check::diagnostic::Origin;
use spvguard_report::bundle;
use spvguard_report::outcome::{Note, NoteKind};
use spvguard_run::folder::is_run_folder;
use spvguard_run::offline::OfflineRun;
use spvguard_run::settings::Tools;
use tempfile::{TempDir, TempPath};
use walkdir::{DirEntry, WalkDir};

use crate::{Result, progress};

pub use devices::{Application, DeviceSource, Recorded};
pub use hookshot::Selection;

pub const STANDARD_INPUT: &str = "-";
const MOST_NOTES: usize = 200;

#[derive(Clone)]
struct Input {
    path: PathBuf,
    /// As findings give it.
    name: String,
    /// The user named it, rather than its folder.
    is_named: bool,
}

impl Input {
    fn origin(&self) -> Origin {
        Origin { file: self.name.clone(), offset: None, key: None }
    }

    fn has_extension(&self, wanted: &str) -> bool {
        self.path.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted))
    }
}

pub struct InputReader<'a> {
    pub run: OfflineRun,
    pub notes: Vec<Note>,
    /// The files that had shaders, where a list of them was asked for.
    pub files: Option<Vec<String>>,
    selection: &'a Selection,
    tools: &'a Tools,
    device_source: &'a dyn DeviceSource,
    /// In the order of their ids, from 1.
    devices: Vec<DeviceSetup>,
    /// For input that says nothing of its device.
    pub plain_device: Option<DeviceId>,
    /// The run folder that is being written, which is no input.
    output: PathBuf,
    progress: ProgressBar,
    /// Read last and together, since one's pipelines may use another's modules.
    archives: Vec<Input>,
    pub copies: Vec<TempPath>,
    /// Code is read from them until the last verdict.
    pub unpacked: Vec<TempDir>,
    /// So that a list of one run's dumps reads that run once.
    run_of_last_dump: Option<run_folder::EarlierRun>,
}

impl<'a> InputReader<'a> {
    pub fn new(
        run: OfflineRun,
        selection: &'a Selection,
        tools: &'a Tools,
        device_source: &'a dyn DeviceSource,
        output: &Path,
    ) -> Self {
        let (notes, files, archives, copies, devices, plain_device) = Default::default();
        let (output, progress) = (output.canonicalize().unwrap_or_default(), ProgressBar::hidden());
        Self {
            run,
            notes,
            files,
            selection,
            tools,
            device_source,
            devices,
            plain_device,
            output,
            progress,
            archives,
            copies,
            unpacked: Vec::new(),
            run_of_last_dump: None,
        }
    }

    pub fn read_all(&mut self, paths: &[PathBuf]) {
        if io::stderr().is_terminal() {
            let files =
                paths.iter().flat_map(|path| walk(path)).flatten().filter(|it| it.file_type().is_file());
            self.progress = progress::bar(files.flat_map(|it| it.metadata()).map(|it| it.len()).sum());
        }
        for path in paths {
            let name = if path == Path::new(STANDARD_INPUT) { "standard input".into() } else { shown(path) };
            let input = Input { path: path.clone(), name, is_named: true };
            if let Err(why) = self.read_named(&input) {
                self.fail(&input, why);
            }
        }
        let archives = std::mem::take(&mut self.archives);
        fossilize::read(self, &archives);
        self.progress.finish_and_clear();
    }

    fn read_named(&mut self, input: &Input) -> Result<()> {
        let path = &input.path;
        if path == Path::new(STANDARD_INPUT) {
            return self.read_stream(input, io::stdin());
        }
        match path.metadata()?.file_type() {
            kind if kind.is_dir() => self.read_folder(input),
            kind if kind.is_file() => self.read_file(input)?.map_err(Into::into),
            _ => self.read_stream(input, File::open(path)?),
        }
    }

    /// Archives are read out of order, so a pipe is copied first.
    fn read_stream(&mut self, input: &Input, mut stream: impl Read) -> Result<()> {
        let mut copy = tempfile::Builder::new().suffix(".spv").tempfile()?;
        self.progress.inc_length(io::copy(&mut stream, &mut copy)?);
        let input = Input { path: copy.path().into(), ..input.clone() };
        self.copies.push(copy.into_temp_path());
        Ok(self.read_file(&input)??)
    }

    fn read_folder(&mut self, top: &Input) -> Result<()> {
        let (mut entries, mut has_shader) = (walk(&top.path), false);
        while let Some(entry) = entries.next() {
            let path = entry.as_ref().map_or_else(|error| error.path().unwrap_or(&top.path), DirEntry::path);
            let input = Input { path: path.into(), name: shown(path), is_named: path == top.path };
            let is_shader_by_name = ["spv", "spvasm", "foz"].iter().any(|it| input.has_extension(it));
            let outcome = match entry.map(|it| it.file_type()) {
                Ok(kind) if kind.is_dir() && self.is_output(&input) => {
                    entries.skip_current_dir();
                    continue;
                }
                Ok(kind) if kind.is_dir() && is_run_folder(&input.path) => {
                    entries.skip_current_dir();
                    self.read_run(&input)
                }
                Ok(_) if assembly::is_beside_its_binary(&input) => continue,
                Ok(kind) if kind.is_file() && !hookshot::is_store_of_a_cache(&input.path) => {
                    self.read_file(&input)
                }
                // A link back to a folder above hides nothing, and neither does a dead one of another name.
                Err(error)
                    if error.loop_ancestor().is_none() && (is_shader_by_name || input.path.exists()) =>
                {
                    Err(io::Error::from(error).into())
                }
                _ => continue,
            };
            match outcome {
                Ok(Ok(())) => has_shader = true,
                Ok(Err(why)) if is_shader_by_name || input.is_named => {
                    has_shader = true;
                    self.fail(&input, why);
                }
                Ok(Err(_)) => {}
                Err(error) => self.fail(&input, error),
            }
        }
        if has_shader { Ok(()) } else { Err("no file in this folder holds SPIR-V".into()) }
    }

    fn is_output(&self, input: &Input) -> bool {
        input.path.canonicalize().is_ok_and(|it| it == self.output)
    }

    fn read_run(&mut self, input: &Input) -> Result<Outcome> {
        let outcome = run_folder::read(self, input)?;
        Ok(self.listed(input, outcome))
    }

    fn read_file(&mut self, input: &Input) -> Result<Outcome> {
        let mut file = File::open(&input.path)?;
        let (head, size, before) =
            (read_at(&mut file, 0, 4096)?, file.metadata()?.len(), self.progress.position());
        if size == 0 && input.has_extension("foz") && !input.is_named {
            self.note(input, "it is empty, as when a game ends before Fossilize has written to it");
            return Ok(Ok(()));
        } else if head.starts_with(fossilize::MAGIC) {
            self.archives.push(input.clone());
            return Ok(self.listed(input, Ok(())));
        }
        // A report that lies in a folder of shaders is an earlier output, and no input.
        let outcome =
            if let Some(run) = input.is_named.then(|| bundle::unpack(&input.path)).transpose()?.flatten() {
                let unpacked = Input { path: run.path().into(), ..input.clone() };
                self.unpacked.push(run);
                run_folder::read(self, &unpacked)?
            } else if run_folder::read_dump(self, input)? {
                Ok(())
            } else if head.starts_with(&hookshot::MAGIC) {
                hookshot::read(self, input, file)?
            } else if input.is_named
                && StageKind::is_glsl_file(&input.path)
                && !head.contains(&0)
                && !assembly::is_assembly(input, &head)
            {
                assembly::read_glsl(self, input)?
            } else if assembly::is_assembly(input, &head) {
                assembly::read(self, input, &mut file)?
            } else {
                modules::read(self, input, &mut file, &head)?
            };
        self.advance((before + size).saturating_sub(self.progress.position()));
        Ok(self.listed(input, outcome))
    }

    fn listed(&mut self, input: &Input, outcome: Outcome) -> Outcome {
        self.files.iter_mut().filter(|_| outcome.is_ok()).for_each(|files| files.push(input.name.clone()));
        outcome
    }

    fn add_whole(&mut self, file: &mut File, offset: u64, size: u64, origin: Origin) -> io::Result<()> {
        if size > MAX_CODE_SIZE {
            let device = self.device(Recorded::Nothing);
            let hash = self.run.add_oversized(device, size);
            self.run.add_origin(hash, origin);
        } else {
            self.add_module(read_at(file, offset, size)?, origin);
        }
        Ok(())
    }

    fn add_module(&mut self, code: Vec<u8>, origin: Origin) {
        let device = self.device(Recorded::Nothing);
        let hash = self.run.add_module(device, BorrowedCode::new(&code), Vec::new());
        self.run.add_origin(hash, origin);
    }

    fn advance(&self, bytes: u64) {
        self.progress.set_message(counted(self.run.findings_so_far() as u64, "finding"));
        self.progress.inc(bytes);
    }

    fn note(&mut self, input: &Input, text: impl Display) {
        self.add_note(Note { file: input.name.clone(), text: text.to_string(), kind: NoteKind::Remark });
    }

    fn leave_unchecked(&mut self, input: &Input, why: impl Display) {
        self.add_note(Note { file: input.name.clone(), text: why.to_string(), kind: NoteKind::Unchecked });
    }

    fn fail(&mut self, input: &Input, why: impl Display) {
        self.add_note(Note { file: input.name.clone(), text: why.to_string(), kind: NoteKind::Failure });
    }

    fn add_note(&mut self, note: Note) {
        if self.notes.len() > MOST_NOTES {
            return self.notes[MOST_NOTES].kind = note.kind.max(self.notes[MOST_NOTES].kind);
        }
        let is_last = self.notes.len() == MOST_NOTES;
        let note =
            if is_last { Note { text: "from here on, notes are left out".into(), ..note } } else { note };
        self.progress.suspend(|| crate::say(&note));
        self.notes.push(note);
    }
}

/// For an input that could be read: whether it had a shader, or else what it is.
type Outcome = std::result::Result<(), String>;

fn walk(path: &Path) -> walkdir::IntoIter {
    WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter()
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").ok().filter(|it| *it != Path::new("")).unwrap_or(path).display().to_string()
}

/// Up to `length` bytes. No allocation is sized by a length that a file only claims.
fn read_at(file: &mut (impl Read + Seek), offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length.min(1 << 16) as usize);
    file.seek(SeekFrom::Start(offset))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The little-endian number of `N` bytes at this place.
fn number_at<const N: usize>(bytes: &[u8], offset: usize) -> Option<u64> {
    let mut number = [0; 8];
    number[..N].copy_from_slice(bytes.get(offset..)?.first_chunk::<N>()?);
    Some(u64::from_le_bytes(number))
}
