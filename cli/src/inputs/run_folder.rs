//! An earlier run: its dumped shaders, with the stages that they were used in and the devices that they were made on.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};

use spvguard_calls::text::{Count, counted};
use spvguard_calls::{DebugNames, Device, DeviceId, MAX_CODE_SIZE, Route, ShaderHash, Stage, Target};
use spvguard_check::diagnostic::{Diagnostic, Origin};
use spvguard_report::layout::{FINDINGS, SHADERS, STAGES, device_file, is_device_file, read_lines};
use spvguard_report::{StageLine, Summary, WITHOUT_SHADERS, dumped_shader};
use spvguard_run::folder::is_run_folder;
use spvguard_run::settings::Tools;

use super::{Input, InputReader, Outcome, Recorded, read_at, shown, walk};
use crate::{Result, runs};

type Stages = Vec<(Route, Stage)>;

/// What a run folder says of how its dumped shaders were used.
pub struct EarlierRun {
    folder: PathBuf,
    summary: Summary,
    /// A shader's stages, by the file of their device. `None` where the run does not say which it was.
    uses: HashMap<ShaderHash, BTreeMap<Option<String>, Stages>>,
    names: HashMap<ShaderHash, DebugNames>,
    devices: HashMap<Option<String>, DeviceId>,
}

impl EarlierRun {
    fn open(folder: &Path, tools: &Tools) -> Result<Self> {
        let summary = runs::finish(folder, tools)?;
        // A run that is still going may be in the middle of a line.
        let findings: Vec<Diagnostic> =
            lines(folder, FINDINGS).or_else(|error| summary.ended.map_or(Ok(Vec::new()), |_| Err(error)))?;
        let mut uses: HashMap<_, BTreeMap<_, Stages>> = HashMap::new();
        for (shader, device) in findings.iter().filter_map(|it| Some((it.shader?, it.device.clone()))) {
            uses.entry(shader).or_default().entry(Some(device)).or_default();
        }
        for StageLine { shader, route, device, details, .. } in lines(folder, STAGES)? {
            let own = uses.entry(shader).or_default();
            let of_findings = || own.keys().next().filter(|_| own.len() == 1).cloned().flatten();
            own.entry(device.or_else(of_findings)).or_default().push((route, details));
        }
        let named = findings.into_iter().filter(|it| it.names != DebugNames::default());
        let names = named.rev().filter_map(|it| Some((it.shader?, it.names))).collect();
        Ok(Self { folder: folder.into(), summary, uses, names, devices: HashMap::new() })
    }

    /// At least one.
    fn uses_of(&mut self, reader: &mut InputReader, shader: ShaderHash) -> Result<Vec<(DeviceId, Stages)>> {
        let uses = self.uses.get(&shader).cloned().unwrap_or([(None, Vec::new())].into());
        uses.into_iter().map(|(file, stages)| Ok((self.device(reader, file)?, stages))).collect()
    }

    fn device(&mut self, reader: &mut InputReader, file: Option<String>) -> Result<DeviceId> {
        let devices = &self.summary.devices;
        let only_one =
            || (devices.len() <= 1).then(|| devices.first().map_or(device_file(1), |it| it.file.clone()));
        let file = file.or_else(only_one);
        if let Some(id) = self.devices.get(&file) {
            return Ok(*id);
        }
        // The run may be another person's, so the file must be one of its own.
        let own = file.as_deref().filter(|it| is_device_file(it) && self.folder.join(it).is_file());
        let recorded = match own.filter(|_| reader.device_source.takes_recorded()) {
            Some(name) => {
                let found = Target::find(name, |name| self.folder.join(name))
                    .map_err(|why| format!("{name}: {why}"))?;
                Recorded::Wholly(Device::from_profile(&found[0].profile)?.into())
            }
            None => Recorded::Nothing,
        };
        Ok(*self.devices.entry(file).or_insert(reader.device(recorded)))
    }
}

fn lines<T: serde::de::DeserializeOwned>(run: &Path, name: &str) -> Result<Vec<T>> {
    match fs::read(run.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        bytes => Ok(read_lines(&bytes?).map_err(|error| format!("{name}: {error}"))?),
    }
}

/// `None` for a file that is no dump in a run folder.
pub fn uses_of_dump(reader: &mut InputReader, file: &Path) -> Result<Option<Vec<(DeviceId, Stages)>>> {
    let file = path::absolute(file)?;
    let folder = file
        .parent()
        .filter(|it| it.ends_with(SHADERS))
        .and_then(Path::parent)
        .filter(|it| is_run_folder(it));
    let Some((folder, shader)) = folder.zip(dumped_shader(&file)) else { return Ok(None) };
    let last = reader.run_of_last_dump.take().filter(|it| it.folder == folder);
    let mut earlier = last.map_or_else(|| EarlierRun::open(folder, reader.tools), Ok)?;
    let uses = earlier.uses_of(reader, shader);
    reader.run_of_last_dump = Some(earlier);
    uses.map(Some)
}

pub fn read(reader: &mut InputReader, input: &Input) -> Result<Outcome> {
    let (mut earlier, mut dumped) = (EarlierRun::open(&input.path, reader.tools)?, 0);
    for entry in walk(&input.path.join(SHADERS)).flatten() {
        let (path, size) = (entry.path(), entry.metadata()?.len());
        reader.advance(size);
        if entry.file_type().is_file() && path.extension().is_some_and(|it| it == "spv") {
            let name = shown(path.strip_prefix(&input.path)?);
            let origin = Origin { file: shown(&Path::new(&input.name).join(name)), ..input.origin() };
            let mut file = File::open(path)?;
            dumped += 1;
            if size > MAX_CODE_SIZE {
                reader.add_whole(&mut file, 0, size, origin)?;
                continue;
            }
            let code = read_at(&mut file, 0, size)?;
            // By its name, since a report may have masked a path inside it.
            let hash = dumped_shader(path).unwrap_or_else(|| ShaderHash::of(&code));
            for (device, stages) in earlier.uses_of(reader, hash)? {
                let added = reader.run.add_module(device, &code, stages);
                reader.run.add_origin(added, origin.clone());
                if let Some(names) = earlier.names.get(&hash) {
                    reader.run.add_names(added, names.clone());
                }
            }
        }
    }
    let summary = earlier.summary;
    let (modules, advice) = (counted(summary.modules, "module"), "SPVGUARD_DUMP=all keeps them all");
    if dumped == 0 && summary.notes.iter().any(|note| note == WITHOUT_SHADERS) {
        return Ok(Err(format!("{WITHOUT_SHADERS}, so there is none to check; `spvguard report` shows it")));
    } else if dumped == 0 {
        return Ok(Err(format!("this run has none of its {modules} to check; {advice}")));
    } else if dumped < summary.modules {
        reader.note(
            input,
            format!("this run kept only offenders, {} of its {modules}; {advice}", Count(dumped)),
        );
    }
    Ok(Ok(()))
}
