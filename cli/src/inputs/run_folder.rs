//! An earlier run: its dumped shaders, with the stages that they were used in and the devices that they were made on.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::Path;

use spvguard_check::{Count, Device, MAX_CODE_SIZE, Route, Stage};
use spvguard_record::folder::{self, Entry, Names, Origin, StageLine, Summary};
use spvguard_record::journal::DeviceId;
use spvguard_record::settings::Target;
use spvguard_record::{ShaderHash, counted};

use super::{Feed, Input, Outcome, Recorded, read_at, shown, walk};
use crate::report::WITHOUT_SHADERS;
use crate::{Result, runs};

/// A shader's stages, by the file of their device. `None` where the run does not say which it was.
type Uses = BTreeMap<Option<String>, Vec<(Route, Stage)>>;

fn lines<T: serde::de::DeserializeOwned>(run: &Path, name: &str) -> Result<Vec<T>> {
    match fs::read(run.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        bytes => Ok(folder::read_lines(&bytes?).map_err(|error| format!("{name}: {error}"))?),
    }
}

fn findings(run: &Path, summary: &Summary) -> Result<Vec<Entry>> {
    // A run that is still going may be in the middle of a line.
    lines(run, folder::FINDINGS).or_else(|error| summary.ended.map_or(Ok(Vec::new()), |_| Err(error)))
}

fn uses(run: &Path, findings: &[Entry]) -> Result<HashMap<ShaderHash, Uses>> {
    let mut uses: HashMap<_, Uses> = HashMap::new();
    for (shader, device) in findings.iter().filter_map(|it| Some((it.shader?, it.device.clone()))) {
        uses.entry(shader).or_default().entry(Some(device)).or_default();
    }
    for StageLine { shader, route, device, details, .. } in lines(run, folder::STAGES)? {
        let own = uses.entry(shader).or_default();
        let of_findings = || own.keys().next().filter(|_| own.len() == 1).cloned().flatten();
        own.entry(device.or_else(of_findings)).or_default().push((route, details));
    }
    Ok(uses)
}

/// The run may be another person's, so `file` must be one of its own.
fn device(feed: &mut Feed, run: &Path, file: Option<&str>) -> Result<DeviceId> {
    let file = file.filter(|it| folder::is_device_file(it) && run.join(it).is_file());
    let Some(file) = file.filter(|_| feed.device_source.takes_recorded()) else {
        return Ok(feed.device(Recorded::Nothing));
    };
    let found = Target::find(file, |file| run.join(file)).map_err(|why| format!("{file}: {why}"))?;
    Ok(feed.device(Recorded::Wholly(Device::from_profile(&found[0].profile)?.into())))
}

pub fn read(feed: &mut Feed, input: &Input) -> Result<Outcome> {
    let summary = runs::finish(&input.path, feed.tools)?;
    let findings = findings(&input.path, &summary)?;
    let mut uses = uses(&input.path, &findings)?;
    let named = findings.into_iter().filter(|it| it.names != Names::default());
    let names: HashMap<_, _> = named.rev().filter_map(|it| Some((it.shader?, it.names))).collect();
    let only_device = (summary.devices.len() <= 1)
        .then(|| summary.devices.first().map_or(folder::device_file(1), |it| it.file.clone()));
    let (mut devices, mut dumped) = (HashMap::new(), 0);
    for entry in walk(&input.path.join(folder::SHADERS)).flatten() {
        let (path, size) = (entry.path(), entry.metadata()?.len());
        feed.advance(size);
        if entry.file_type().is_file() && path.extension().is_some_and(|it| it == "spv") {
            let name = shown(path.strip_prefix(&input.path)?);
            let origin = Origin { file: shown(&Path::new(&input.name).join(name)), ..input.origin() };
            let mut file = File::open(path)?;
            dumped += 1;
            if size > MAX_CODE_SIZE {
                feed.add_whole(&mut file, 0, size, origin)?;
                continue;
            }
            let code = read_at(&mut file, 0, size)?;
            // By its name, since a report may have masked a path inside it.
            let hash = folder::dumped_shader(path).unwrap_or_else(|| ShaderHash::of(&code));
            for (device_file, stages) in uses.remove(&hash).unwrap_or([(None, Vec::new())].into()) {
                let device_file = device_file.or(only_device.clone());
                if !devices.contains_key(&device_file) {
                    devices.insert(device_file.clone(), device(feed, &input.path, device_file.as_deref())?);
                }
                let added = feed.batch.add_module(devices[&device_file], code.clone(), stages);
                feed.batch.add_origin(added, origin.clone());
                if let Some(names) = names.get(&hash) {
                    feed.batch.add_names(added, names.clone());
                }
            }
        }
    }
    let (modules, advice) = (counted(summary.modules, "module"), "SPVGUARD_DUMP=all keeps them all");
    if dumped == 0 && summary.notes.iter().any(|note| note == WITHOUT_SHADERS) {
        return Ok(Err(format!("{WITHOUT_SHADERS}, so there is none to check; `spvguard report` shows it")));
    } else if dumped == 0 {
        return Ok(Err(format!("this run has none of its {modules} to check; {advice}")));
    } else if dumped < summary.modules {
        feed.note(
            input,
            format!("this run kept only offenders, {} of its {modules}; {advice}", Count(dumped)),
        );
    }
    Ok(Ok(()))
}
