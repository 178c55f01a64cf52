//! `SPVGUARD_ZIP_DIR`: the report of a game that has ended, for a tester who has no terminal.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use spvguard_calls::text::Printable;
use spvguard_report::{Contents, Mask, Summary, bundle};
use tracing::{info, warn};

use crate::protocol::ZipOrder;

pub fn write(run: &Path, summary: Summary, order: &ZipOrder) {
    if summary.saw_no_shader() {
        return;
    }
    let mut name = run.file_name().unwrap_or_default().to_owned();
    name.push(".zip");
    let path = Path::new(&order.folder).join(name);
    match pack(run, summary, order, &path) {
        Ok(()) => info!("wrote {}", Printable(path.display())),
        Err(why) => warn!("cannot write {}: {}", Printable(path.display()), Printable(why)),
    }
}

fn pack(run: &Path, summary: Summary, order: &ZipOrder, path: &Path) -> Result<(), Box<dyn Error>> {
    let mask = Mask::of_user(order.home.clone().map(PathBuf::from), order.user_names.clone())?;
    let contents = Contents { mask, ..Contents::read(run, summary)? }.into_shareable(true)?;
    let mut packed = bundle::pack(&contents)?;
    if packed.bytes.len() > bundle::ATTACHABLE {
        packed = bundle::pack_briefly(&contents)?;
    }
    fs::create_dir_all(&order.folder)?;
    Ok(File::create_new(path)?.write_all(&packed.bytes)?)
}
