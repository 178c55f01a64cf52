//! `spvguard install`, `uninstall` and `doctor`.

mod doctor;
mod layout;
mod receipt;

use std::path::PathBuf;
use std::{env, fs};

use spvguard_calls::ShaderHash;
use spvguard_calls::text::Printable;
use spvguard_checker::internal::CARRIED_FOLDER;
use spvguard_os::{self as os, user_folder};
use spvguard_run::LAYER_NAME;

use crate::files::is_same_file;
use crate::{Result, at};
use layout::{Layout, Part};
use receipt::Receipt;

pub use doctor::{doctor, probe};

pub fn install(prefix: Option<PathBuf>) -> Result<String> {
    let layout = prefix.as_deref().map_or_else(Layout::of_user, Layout::below)?;
    let mut receipt = Receipt::read(&layout)?.unwrap_or_default();
    let mut parts = Vec::new();
    for part in Part::carried() {
        let (path, content) = (layout.path(part), layout.content(part)?);
        let is_free = path.symlink_metadata().is_err() || receipt.has(part, &path);
        // An archive that was unpacked there has brought its own, and `uninstall` leaves those.
        let is_unpacked =
            !is_free && Layout::of_this_program().is_some_and(|it| is_same_file(&it.prefix, &layout.prefix));
        if is_unpacked && part.layer_kind().is_none()
            || part.source().is_some_and(|it| is_same_file(&it, &path))
        {
            continue;
        } else if !is_free
            && !fs::read(&path).is_ok_and(|it| it == content || is_unpacked && part.is_as_packaged(&it))
        {
            return Err(at(&path)("`spvguard install` did not write this file, or it was changed since. Nothing was installed; move it, or give --prefix").into());
        }
        parts.push((part, path, content));
    }
    let mut lines = Vec::new();
    let outcome = parts.into_iter().try_for_each(|(part, path, content)| {
        receipt.add_folders_of(&path);
        layout.write(part, &content)?;
        receipt.add(part, &content);
        lines.push(format!("wrote {}", path.display()));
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
    let layout = prefix.as_deref().map_or_else(Layout::of_user, Layout::below)?;
    let Some(receipt) = Receipt::read(&layout)? else {
        let own = Layout::of_this_program().filter(Receipt::exists);
        let hint = own.map(|it| {
            format!("`spvguard uninstall --prefix {}` removes this program.", os::quoted(&it.prefix))
        });
        return Ok(printable(&Vec::from_iter(
            [format!("nothing is installed in {}", layout.prefix.display())].into_iter().chain(hint),
        )));
    };
    let mut lines = receipt.undo(&layout)?;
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
    parts().try_for_each(|part| layout.write(part, &layout.content(part)?))?;
    fs::write(&stamp_file, stamp).map_err(at(&stamp_file))?;
    Ok(layout)
}

fn printable(lines: &[String]) -> String {
    lines.iter().map(|line| format!("{}\n", Printable(line))).collect()
}
