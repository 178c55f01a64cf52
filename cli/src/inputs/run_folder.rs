//! An earlier run: its dumped shaders, with the stages that they were used in.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;

use spvguard_check::{Count, MAX_CODE_SIZE};
use spvguard_record::folder::{self, Origin, StageLine};
use spvguard_record::{ShaderHash, counted};

use super::{Feed, Input, Outcome, read_at, shown, walk};
use crate::report::WITHOUT_SHADERS;
use crate::{Result, runs};

pub fn read(feed: &mut Feed, input: &Input) -> Result<Outcome> {
    let summary = runs::finish(&input.path, feed.tools)?;
    let lines = match fs::read(input.path.join(folder::STAGES)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => folder::read_lines(&bytes?).map_err(|error| format!("{}: {error}", folder::STAGES))?,
    };
    let mut stages: HashMap<ShaderHash, Vec<_>> = HashMap::new();
    for StageLine { shader, route, details, .. } in lines {
        stages.entry(shader).or_default().push((route, details));
    }

    let mut dumped = 0;
    for entry in walk(&input.path.join(folder::SHADERS)).flatten() {
        let (path, size) = (entry.path(), entry.metadata()?.len());
        feed.advance(size);
        if entry.file_type().is_file() && path.extension().is_some_and(|it| it == "spv") {
            let name = shown(path.strip_prefix(&input.path)?);
            let origin =
                Origin { file: shown(&std::path::Path::new(&input.name).join(name)), ..input.origin() };
            let mut file = File::open(path)?;
            dumped += 1;
            if size > MAX_CODE_SIZE {
                feed.add_whole(&mut file, 0, size, origin)?;
                continue;
            }
            let code = read_at(&mut file, 0, size)?;
            // By its name, since a report may have masked a path inside it.
            let hash = folder::dumped_shader(path).unwrap_or_else(|| ShaderHash::of(&code));
            let stages = stages.remove(&hash).unwrap_or_default();
            let hash = feed.batch.add_module(code, stages);
            feed.batch.add_origin(hash, origin);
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
