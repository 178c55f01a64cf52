//! An earlier run: its kept calls and dumped shaders, with the stages that they were used in and the devices that they were made on.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spvguard_calls::text::{Count, counted};
use spvguard_calls::{
    BorrowedCode, Command, Device, DeviceId, MAX_CODE_SIZE, Route, ShaderHash, Stage, Target, WholeCall,
    with_all_they_use,
};
use spvguard_check::diagnostic::{Diagnostic, Origin};
use spvguard_report::layout::{SHADERS, STAGES, device_file, is_device_file, read_growing};
use spvguard_report::{
    Contents, KeptCall, KeptCalls, OwnFiles, StageLine, Summary, WITHOUT_SHADERS, dumped_shader,
};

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
    findings: Vec<Diagnostic>,
    /// The places of those findings that only the running shader has shown.
    seen: HashMap<ShaderHash, Vec<usize>>,
    own_files: OwnFiles,
    devices: HashMap<Option<String>, DeviceId>,
}

impl EarlierRun {
    fn open(folder: &Path, reader: &mut InputReader) -> Result<Self> {
        let contents = runs::read(folder, reader.tools)?;
        for (shader, name) in contents.shader_names()? {
            reader.run.name_shader(shader, &name);
        }
        let Contents { summary, findings, .. } = contents;
        let mut uses: HashMap<_, BTreeMap<_, Stages>> = HashMap::new();
        for (shader, device) in findings.iter().filter_map(|it| Some((it.shader?, it.device.clone()))) {
            uses.entry(shader).or_default().entry(Some(device)).or_default();
        }
        for StageLine { shader, route, device, details, .. } in
            read_growing(folder, STAGES, summary.ended.is_some())?
        {
            let own = uses.entry(shader).or_default();
            let of_findings = || own.keys().next().filter(|_| own.len() == 1).cloned().flatten();
            own.entry(device.or_else(of_findings)).or_default().push((route, details));
        }
        let mut seen = HashMap::<_, Vec<_>>::new();
        for (at, finding) in findings.iter().enumerate().filter(|it| it.1.seen.is_some()) {
            finding.shader.inspect(|it| seen.entry(*it).or_default().push(at));
        }
        Ok(Self {
            folder: folder.into(),
            seen,
            summary,
            uses,
            findings,
            own_files: OwnFiles::read(folder),
            devices: HashMap::new(),
        })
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

/// `None` for a file that is no dump in a run folder. `work` gets that run, and the hash in the file's name.
fn with_run_of_dump<T>(
    reader: &mut InputReader,
    file: &Path,
    work: impl FnOnce(&mut InputReader, &mut EarlierRun, ShaderHash) -> Result<T>,
) -> Result<Option<T>> {
    let Some((folder, shader)) = runs::of_dump(file) else { return Ok(None) };
    let last = reader.run_of_last_dump.take().filter(|it| it.folder == folder);
    let mut earlier = last.map_or_else(|| EarlierRun::open(&folder, reader), Ok)?;
    let outcome = work(reader, &mut earlier, shader);
    reader.run_of_last_dump = Some(earlier);
    outcome.map(Some)
}

pub fn uses_of_dump(reader: &mut InputReader, file: &Path) -> Result<Option<Vec<(DeviceId, Stages)>>> {
    with_run_of_dump(reader, file, |reader, earlier, shader| earlier.uses_of(reader, shader))
}

/// A binary dump that lies in its run folder is checked as the run used it. Gives whether the file is one.
pub fn read_dump(reader: &mut InputReader, input: &Input) -> Result<bool> {
    let add = |reader: &mut InputReader, earlier: &mut EarlierRun, _| {
        add_dump(reader, earlier, &input.path, input.origin(), &HashSet::new())
    };
    Ok(input.has_extension("spv") && with_run_of_dump(reader, &input.path, add)?.is_some())
}

/// Gives its hash. `in_calls` are the stages that are checked with their pipelines.
fn add_dump(
    reader: &mut InputReader,
    earlier: &mut EarlierRun,
    path: &Path,
    origin: Origin,
    in_calls: &HashSet<StageUse>,
) -> Result<ShaderHash> {
    let (mut file, size, named) = (File::open(path)?, path.metadata()?.len(), dumped_shader(path));
    if size > MAX_CODE_SIZE {
        reader.add_whole(&mut file, 0, size, origin)?;
        return Ok(named.unwrap_or(ShaderHash(size)));
    }
    let (bytes, name) = (read_at(&mut file, 0, size)?, path.file_name().unwrap_or_default().display());
    let hash = earlier.own_files.hash_of_code(&format!("{SHADERS}/{name}"), &bytes);
    if hash != ShaderHash::of(&bytes) {
        reader.run.expect_masked_code();
    }
    // The run knows a shader that the user has repaired by its file's name.
    for (device, mut stages) in earlier.uses_of(reader, named.unwrap_or(hash))? {
        let had_stages = !stages.is_empty();
        stages.retain(|(route, stage)| !in_calls.contains(&(device, hash, *route, stage.clone().into())));
        if !(had_stages && stages.is_empty()) {
            reader.run.add_module(device, BorrowedCode { hash, bytes: &bytes }, stages);
        }
    }
    // Code that the user has repaired has another hash, and nothing is known of how it runs.
    for at in earlier.seen.get(&hash).cloned().unwrap_or_default() {
        let finding = earlier.findings[at].clone();
        let stages = &earlier.uses[&hash][&Some(finding.device.clone())];
        let is_it =
            |stage: &Stage| finding.stage == Some(stage.kind.to_string()) && finding.entry == stage.entry;
        let stage = stages.iter().find(|it| is_it(&it.1)).cloned();
        let device = earlier.device(reader, Some(finding.device.clone()))?;
        if let Some(stage) = stage {
            reader.run.add_seen(device, BorrowedCode { hash, bytes: &bytes }, stage, &finding);
        }
    }
    reader.run.add_origin(hash, origin);
    Ok(hash)
}

pub fn read(reader: &mut InputReader, input: &Input) -> Result<Outcome> {
    let mut earlier = EarlierRun::open(&input.path, reader)?;
    let kept = KeptCalls::read(&input.path, earlier.summary.ended.is_some())?;
    let origin = |path: &Path| -> Result<Origin> {
        let name = shown(path.strip_prefix(&input.path)?);
        Ok(Origin { file: shown(&Path::new(&input.name).join(name)), ..input.origin() })
    };
    if kept.has_masked_code {
        reader.run.expect_masked_code();
    }
    let in_calls = add_calls(reader, &mut earlier, &kept)?;
    let mut shaders: HashSet<_> = kept.code.keys().copied().collect();

    let mut lacking = BTreeSet::from_iter(
        earlier.findings.iter().filter(|it| it.file.is_some()).filter_map(|it| it.shader),
    );
    for entry in walk(&input.path.join(SHADERS)).flatten() {
        let path = entry.path();
        reader.advance(entry.metadata()?.len());
        if entry.file_type().is_file() && path.extension().is_some_and(|it| it == "spv") {
            shaders.insert(add_dump(reader, &mut earlier, path, origin(path)?, &in_calls)?);
            dumped_shader(path).map(|it| lacking.remove(&it));
        }
    }
    if let Some(first) = lacking.first() {
        reader.fail(
            input,
            format!(
                "it lacks the code of {} with findings, such as {first}",
                counted(lacking.len() as u64, "shader")
            ),
        );
    }
    reader.run.take_names_from(earlier.findings);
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
