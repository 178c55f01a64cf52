//! An earlier run: its kept calls and dumped shaders, with the stages that they were used in and the devices that they were made on.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use spvguard_calls::text::{Count, counted};
use spvguard_calls::{
    Command, DebugNames, Device, DeviceId, MAX_CODE_SIZE, Route, ShaderHash, Stage, Target, WholeCall,
    with_all_they_use,
};
use spvguard_check::diagnostic::{Diagnostic, Origin};
use spvguard_report::layout::{FINDINGS, SHADERS, STAGES, device_file, is_device_file, read_lines};
use spvguard_report::{KeptCall, KeptCalls, StageLine, Summary, WITHOUT_SHADERS, dumped_shader};
use spvguard_run::folder::is_run_folder;
use spvguard_run::settings::Tools;

use super::{Input, InputReader, Outcome, Recorded, read_at, shown, walk};
use crate::{Result, runs};

type Stages = Vec<(Route, Stage)>;
type StageUse = (DeviceId, ShaderHash, Route, Arc<Stage>);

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
    let mut earlier = EarlierRun::open(&input.path, reader.tools)?;
    let kept = KeptCalls::read(&input.path, earlier.summary.ended.is_some())?;
    let origin = |path: &Path| -> Result<Origin> {
        let name = shown(path.strip_prefix(&input.path)?);
        Ok(Origin { file: shown(&Path::new(&input.name).join(name)), ..input.origin() })
    };
    let in_calls = add_calls(reader, &mut earlier, &kept)?;
    let mut shaders: HashSet<_> = kept.code.keys().copied().collect();

    for entry in walk(&input.path.join(SHADERS)).flatten() {
        let (path, size) = (entry.path(), entry.metadata()?.len());
        reader.advance(size);
        if entry.file_type().is_file() && path.extension().is_some_and(|it| it == "spv") {
            let mut file = File::open(path)?;
            if size > MAX_CODE_SIZE {
                reader.add_whole(&mut file, 0, size, origin(path)?)?;
                shaders.extend(dumped_shader(path).or(Some(ShaderHash(size))));
                continue;
            }
            let code = read_at(&mut file, 0, size)?;
            // The run knows it by its name, and a report may have masked a path inside it.
            let (hash, named) = (ShaderHash::of(&code), dumped_shader(path));
            for (device, mut stages) in earlier.uses_of(reader, named.unwrap_or(hash))? {
                let had_stages = !stages.is_empty();
                stages.retain(|(route, stage)| {
                    !in_calls.contains(&(device, hash, *route, stage.clone().into()))
                });
                if !(had_stages && stages.is_empty()) {
                    reader.run.add_module(device, &code, stages);
                }
            }
            reader.run.add_origin(hash, origin(path)?);
            if let Some(names) = earlier.names.get(&named.unwrap_or(hash)) {
                reader.run.add_names(hash, names.clone());
            }
            shaders.insert(hash);
        }
    }
    for (hash, path) in &kept.code {
        reader.run.add_origin(*hash, origin(path)?);
    }
    let dumped = shaders.len() as u64;
    let summary = earlier.summary;
    let (modules, advice) = (counted(summary.modules, "module"), "SPVGUARD_DUMP=all keeps them all");
    if dumped == 0 && summary.notes.iter().any(|note| note == WITHOUT_SHADERS) {
        return Ok(Err(format!("{WITHOUT_SHADERS}, so there is none to check; `spvguard report` shows it")));
    } else if dumped == 0 && kept.calls.is_empty() {
        return Ok(Err(format!("this run has none of its {modules} to check; {advice}")));
    } else if dumped < summary.modules {
        reader.note(
            input,
            format!("this run kept only offenders, {} of its {modules}; {advice}", Count(dumped)),
        );
    }
    Ok(Ok(()))
}

/// Gives the stages that are checked with their pipelines.
fn add_calls(
    reader: &mut InputReader,
    earlier: &mut EarlierRun,
    kept: &KeptCalls,
) -> Result<HashSet<StageUse>> {
    let (mut stages, mut seen) = (HashSet::new(), HashMap::<_, HashSet<_>>::new());
    for KeptCall { device, call, .. } in &kept.calls {
        let device = earlier.device(reader, Some(device.clone()))?;
        let objects = with_all_they_use(&call.objects, seen.entry(device).or_default());
        // Shader objects of one call may be linked. A library was made by a call of its own.
        let calls = match call.command {
            Command::CreateShadersEXT => Vec::from_iter((!objects.is_empty()).then(|| call.clone())),
            // Its dump is checked, which cannot show what was wrong with its pointer.
            Command::CreateShaderModule => {
                Vec::from_iter(call.all_code().any(|it| it.flaw.is_some()).then(|| call.clone()))
            }
            command => objects
                .into_iter()
                .filter(|it| it.pipeline().is_some())
                .map(|it| WholeCall { command, objects: vec![it.clone()] })
                .collect(),
        };
        for call in calls {
            let own = call.objects.iter().filter_map(|it| it.pipeline()).flat_map(|it| &it.stages);
            stages.extend(
                own.filter_map(|it| Some((device, it.code.readable()?.hash, it.route, it.stage.clone()))),
            );
            reader.run.add_call(device, call, None, kept);
        }
    }
    Ok(stages)
}
