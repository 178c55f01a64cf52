//! `spvguard install`, `uninstall` and `doctor`.

mod doctor;
mod layout;
mod receipt;

use std::path::{Path, PathBuf};
use std::{env, fs};

use spvguard_calls::ShaderHash;
use spvguard_calls::text::Printable;
use spvguard_checker::internal::CARRIED_FOLDER;
use spvguard_os::{self as os, user_folder};
use spvguard_run::LAYER_NAME;

use crate::{Result, at};
use layout::{Layout, Part};
use receipt::Receipt;

pub use doctor::{doctor, probe};

pub fn install(prefix: Option<PathBuf>) -> Result<String> {
    let layout = prefix.as_deref().map_or_else(Layout::of_user, Layout::below)?;
    let mut receipt = Receipt::read(&layout)?.unwrap_or_default();
    let mut lines = Vec::new();
    let outcome = Part::carried().try_for_each(|part| {
        let path = layout.path(part);
        if part.source().is_some_and(|source| is_same_file(&source, &path)) {
            return Ok(());
        }
        receipt.add(part, &path);
        lines.push(format!("wrote {}", path.display()));
        layout.write(part)?;
        // The registry is outside any prefix.
        let kind = part.layer_kind().filter(|_| prefix.is_none());
        Ok(kind.map_or(Ok(()), |kind| os::register_layer(kind, &path)).map_err(at(&path))?)
    });
    // Also after a failure, so that `uninstall` can clear up.
    outcome.and(receipt.write(&layout))?;

    lines.push(String::new());
    lines.extend(layout.hint());
    lines.extend(layout.obstacles().iter().map(|it| format!("The layer is installed, but {it}")));
    lines.push(format!("SPVGUARD=1 turns the layer on, and so does VK_INSTANCE_LAYERS={LAYER_NAME}."));
    let program = layout.path(Part::Program);
    let is_on_path =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| Some(&*it) == program.parent());
    let program = if is_on_path { "spvguard".into() } else { os::quoted(&program) };
    lines.push(format!("To prove that it works, run: {program} doctor"));
    Ok(printable(&lines))
}

pub fn uninstall(prefix: Option<PathBuf>) -> Result<String> {
    let own = || Layout::of_this_program().filter(Receipt::exists);
    let layout =
        prefix.map_or_else(|| own().map_or_else(Layout::of_user, Ok), |prefix| Layout::below(&prefix))?;
    let Some(receipt) = Receipt::read(&layout)? else {
        return Ok(printable(&[format!("nothing is installed in {}", layout.prefix.display())]));
    };
    let mut lines: Vec<_> =
        receipt.undo(&layout)?.iter().map(|it| format!("removed {}", it.display())).collect();
    lines.push("Run folders and the cache are kept.".into());
    Ok(printable(&lines))
}

/// The layer of this very program, for `spvguard run`. It lies in the user's cache folder, which
/// Steam's container can reach, and stays for the processes that outlive us.
pub fn private_copy() -> Result<Layout> {
    let program = env::current_exe()?;
    let cache =
        user_folder(os::CACHE_FOLDER).ok_or("there is no home folder to keep the layer in; set HOME")?;
    let name = format!("layer-{}", ShaderHash::of(program.as_os_str().as_encoded_bytes()));
    let layout = Layout::below(&cache.join(name))?;
    let (metadata, stamp_file) = (program.metadata()?, layout.prefix.join("stamp"));
    let validator =
        Part::Validator.source().and_then(|it| it.metadata().ok()).map(|it| (it.len(), it.modified().ok()));
    let stamp =
        format!("{} {:?} {validator:?} {}", metadata.len(), metadata.modified()?, layout.prefix.display());
    let parts = || Part::carried().filter(|it| *it != Part::Switch);
    if fs::read_to_string(&stamp_file).is_ok_and(|it| it == stamp)
        && parts().all(|it| layout.path(it).exists())
    {
        return Ok(layout);
    }
    // The program at this path may have come without a validator this time.
    _ = fs::remove_dir_all(layout.prefix.join(CARRIED_FOLDER));
    parts().try_for_each(|part| layout.write(part))?;
    fs::write(&stamp_file, stamp).map_err(at(&stamp_file))?;
    Ok(layout)
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

fn printable(lines: &[String]) -> String {
    lines.iter().map(|line| format!("{}\n", Printable(line))).collect()
}
