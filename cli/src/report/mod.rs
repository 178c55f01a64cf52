//! `spvguard report`.

pub mod bundle;
mod contents;
mod page;
mod privacy;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use spvguard_record::Printable;
use spvguard_record::folder::{grouped, render};

use crate::runs::{self, Run};
use crate::{Result, at, files};
use contents::Contents;
pub use contents::WITHOUT_SHADERS;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("file").multiple(true)))]
pub struct Arguments {
    /// A run folder, a report's zip file, or a folder of runs for its latest [default: SPVGUARD_DUMP_DIR]
    run: Option<PathBuf>,
    /// Write one page that needs no network
    #[arg(long, value_name = "FILE", group = "file")]
    html: Option<PathBuf>,
    /// Write what to attach to a bug report: the page, the summary, the device and the offenders
    #[arg(long, value_name = "FILE", group = "file")]
    zip: Option<PathBuf>,
    /// Leave the game's code, disassembly and source out of those files
    #[arg(long, requires = "file")]
    no_shaders: bool,
}

pub fn report(arguments: &Arguments) -> Result<()> {
    let settings = crate::settings();
    if arguments.run.is_none() && !settings.dump_dir.exists() {
        return Err(
            at(&settings.dump_dir)("there is no run yet; play with `spvguard run -- PROGRAM` first").into()
        );
    }
    let run = Run::open(arguments.run.as_ref().unwrap_or(&settings.dump_dir))?;
    let summary = runs::finish(run.folder(), &settings.tools).map_err(at(&run.name))?;
    let contents = Contents::read(run.folder(), summary).map_err(at(&run.name))?;
    let makes_files = arguments.html.is_some() || arguments.zip.is_some();
    let groups = if makes_files { Vec::new() } else { grouped(&contents.findings) };
    let leads: String = groups.iter().map(|group| format!("\n{}\n", render::full(group[0]))).collect();
    let gap = if leads.is_empty() { "" } else { "\n" };
    crate::show(&format!(
        "{}\n{leads}{gap}{}\n",
        Printable(run.name.display()),
        contents.summary.text(usize::MAX)
    ))?;
    if !makes_files {
        return Ok(());
    }

    let contents = contents.into_shareable(!arguments.no_shaders)?;
    let page = page::render(&contents)?;
    if let Some(path) = &arguments.html {
        write(path, |file| Ok(file.write_all(page.as_bytes())?))?;
    }
    if let Some(path) = &arguments.zip {
        write(path, |file| bundle::pack(&contents, &page, file))?;
    }
    Ok(())
}

/// A failure leaves an earlier file as it was, and the file may be the one that is being read.
fn write(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    // A pipe or a link, such as /dev/stdout, is written through.
    if path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
        fill(&mut File::create(path).map_err(at(path))?).map_err(at(path))?;
    } else {
        files::replace(path, false, fill)?;
    }
    crate::show(&format!("wrote {}\n", Printable(path.display())))
}
