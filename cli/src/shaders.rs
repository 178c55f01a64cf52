//! `spvguard shaders` and `show`.

use spvguard_calls::Shaders;
use std::path::{Path, PathBuf};

use spvguard_calls::text::{Count, Printable, counted};
use spvguard_report::ListedShader;
use spvguard_report::layout::json_line;

use crate::format::TextOrJson;
use crate::runs::{self, Run};
use crate::sources::{self, Language};
use crate::{Result, at, offline, say};

#[derive(clap::Args)]
pub struct ListArguments {
    /// A run folder or its name, a report's zip file, or a folder of runs for its latest [default: SPVGUARD_DUMP_DIR]
    run: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: TextOrJson,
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
fn open(path: Option<&Path>) -> Result<(Run, Vec<ListedShader>, u64)> {
    let settings = runs::settings();
    let run = Run::open(&path.map_or(settings.dump_dir.clone(), |it| runs::locate(it, &settings)))?;
    let contents = runs::read(run.folder(), &settings.tools).map_err(at(&run.name))?;
    let shaders = contents.shaders().map_err(at(&run.name))?;
    Ok((run, shaders, contents.summary.modules))
}

pub fn list(ListArguments { run, format }: &ListArguments) -> Result<()> {
    let (_run, shaders, all) = open(run.as_deref())?;
    crate::show(&match format {
        TextOrJson::Text => {
            shaders.iter().map(|it| format!("{}\n", Printable(it.description()))).collect::<String>()
        }
        TextOrJson::Json => shaders.iter().map(json_line).collect(),
    })?;
    if all > shaders.len() as u64 {
        let (listed, all) = (Count(shaders.len() as u64), counted(all, "shader"));
        say(format!(
            "these are {listed} of {all}; a shortened report, or a run of an earlier release, lists only those whose code it has"
        ));
    }
    Ok(())
}

pub fn show(ShowArguments { run, shader, language }: &ShowArguments) -> Result<()> {
    let (_run, mut shaders, _) = open(Some(run))?;
    let wanted = Shaders(shader.iter().map(|it| it.trim().into()).collect());
    shaders.retain(|it| wanted.has(it.shader, &it.facts.names()));
    let file = match Vec::from_iter(shaders.iter().filter_map(|it| it.file.as_ref()))[..] {
        [only] => only,
        [] if shaders.is_empty() => return Err("it has no such shader; `spvguard shaders` lists them".into()),
        [] => return Err("it has only the code of offenders; play again with SPVGUARD_DUMP=all".into()),
        ref several => {
            return Err(format!(
                "name one of {}, which `spvguard shaders` lists",
                counted(several.len() as u64, "shader")
            )
            .into());
        }
    };
    let text = sources::decompile(file, *language).or_else(|why| -> Result<_> {
        say(format!("{why}; here is the assembly"));
        Ok(offline::disassembly(
            &spirv::words(&std::fs::read(file)?),
            &offline::start_engine(&runs::settings().tools)?,
        ))
    });
    crate::show(&text?)
}
