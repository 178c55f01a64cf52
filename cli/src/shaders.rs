//! `spvguard shaders` and `show`.

use std::path::{Path, PathBuf};

use spirv::Module;
use spvguard_calls::text::{Count, Printable, counted};
use spvguard_checker::internal::Isolation;
use spvguard_report::layout::json_line;
use spvguard_report::{KeptShader, printable_lines};

use crate::catalogue::Format;
use crate::runs::{self, Run};
use crate::sources::{self, Language};
use crate::{Result, at, offline, say};

const HOW_TO_KEEP_ALL: &str = "a run keeps the code of its offenders, and all with SPVGUARD_DUMP=all";

#[derive(clap::Args)]
pub struct ListArguments {
    /// A run folder or its name, a report's zip file, or a folder of runs for its latest [default: SPVGUARD_DUMP_DIR]
    run: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

#[derive(clap::Args)]
#[command(
    after_help = "It needs spirv-cross on the PATH. A module that this cannot read is shown as assembly."
)]
pub struct ShowArguments {
    /// A run folder or its name, a report's zip file, or a folder of runs for its latest
    run: PathBuf,
    /// Its hash, the start of that, its debug name or its source file [default: the only one]
    shader: Option<String>,
    #[arg(long = "as", value_enum, default_value_t = Language::Glsl, ignore_case = true)]
    language: Language,
}

/// The files of a zip file are there for as long as the run lives. The number is that of all its modules.
fn open(path: Option<&Path>) -> Result<(Run, Vec<KeptShader>, u64)> {
    let settings = runs::settings();
    let run = Run::open(&path.map_or(settings.dump_dir.clone(), |it| runs::locate(it, &settings)))?;
    let contents = runs::read(run.folder(), &settings.tools).map_err(at(&run.name))?;
    let kept = contents.kept_shaders().map_err(at(&run.name))?;
    Ok((run, kept, contents.summary.modules))
}

pub fn list(ListArguments { run, format }: &ListArguments) -> Result<()> {
    let (_run, kept, all) = open(run.as_deref())?;
    crate::show(&match format {
        Format::Text => {
            kept.iter().map(|it| format!("{}\n", Printable(it.description()))).collect::<String>()
        }
        Format::Json => kept.iter().map(json_line).collect(),
    })?;
    if all > kept.len() as u64 {
        say(format!(
            "these are {} of {}; {HOW_TO_KEEP_ALL}",
            Count(kept.len() as u64),
            counted(all, "shader")
        ));
    }
    Ok(())
}

pub fn show(ShowArguments { run, shader, language }: &ShowArguments) -> Result<()> {
    let (_run, mut kept, _) = open(Some(run))?;
    kept.retain(|it| shader.as_ref().is_none_or(|word| it.goes_by(word.trim())));
    let file = match &kept[..] {
        [only] => &only.file,
        [] => return Err(format!("it has no such shader; {HOW_TO_KEEP_ALL}").into()),
        several => {
            return Err(format!(
                "name one of {}, which `spvguard shaders` lists",
                counted(several.len() as u64, "shader")
            )
            .into());
        }
    };
    let text = sources::decompile(file, *language).or_else(|why| -> Result<_> {
        say(format!("{why}; here is the assembly"));
        let (engine, words) =
            (offline::start_engine(&runs::settings().tools)?, spirv::words(&std::fs::read(file)?));
        Ok(printable_lines(engine.assembler(Isolation::OwnWorkers).disassemble(&Module::read(&words)).text()))
    });
    crate::show(&text?)
}
