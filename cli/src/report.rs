//! `spvguard report`.

use std::path::PathBuf;

use spvguard_record::Printable;

use crate::{Result, at, runs};

#[derive(clap::Args)]
pub struct Arguments {
    /// A run folder, or a folder of runs for its latest [default: SPVGUARD_DUMP_DIR]
    run: Option<PathBuf>,
}

pub fn report(arguments: &Arguments) -> Result<()> {
    let settings = crate::settings();
    let run = runs::find(arguments.run.as_ref().unwrap_or(&settings.dump_dir))?;
    let summary = runs::finish(&run, &settings.tools).map_err(at(&run))?;
    crate::show(&format!("{}\n{}\n", Printable(run.display()), summary.text(usize::MAX)))
}
