//! What is said and written at the end of a search.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use spvguard_calls::ShaderHash;
use spvguard_calls::Shaders;
use spvguard_calls::rewrites::{Rewrite, Rewrites};
use spvguard_calls::text::Printable;
use spvguard_report::{Contents, ListedShader, bundle};
use spvguard_run::settings::Tools;

use super::search::Conclusion;
use crate::files::Output;
use crate::{Result, at, runs, show};

/// Gives the exit status. `folders` are those of the last run.
pub fn tell(conclusion: &Conclusion, folders: &[PathBuf], zip: Option<&Path>, tools: &Tools) -> Result<u8> {
    let (text, status) = match conclusion {
        Conclusion::Found(rewrites, shaders) => {
            return tell_found(rewrites, shaders, folders, zip, tools).map(|()| 0);
        }
        Conclusion::NothingHelps => (
            "No rewrite helps. The cause may lie outside the shaders; try --sanitize=descriptors and the Khronos validation layer.",
            1,
        ),
        Conclusion::Undecided => (
            "The answers lead to no shader. The glitch may come and go by itself, or need more than a few shaders.",
            1,
        ),
        Conclusion::NeverShowed => {
            ("The glitch did not show without a rewrite, so there is nothing to search for.", 2)
        }
    };
    show(&format!("{text}\n")).map(|()| status)
}

fn tell_found(
    rewrites: &BTreeSet<Rewrite>,
    shaders: &BTreeSet<ShaderHash>,
    folders: &[PathBuf],
    zip: Option<&Path>,
    tools: &Tools,
) -> Result<()> {
    let has_one = |it: &Contents| shaders.iter().any(|shader| it.dumps.contains_key(shader));
    let contents = folders.iter().filter_map(|it| runs::read(it, tools).ok()).find(has_one);
    let kept = contents.as_ref().map(Contents::shaders).transpose()?.unwrap_or_default();
    let describe = |hash: &ShaderHash| {
        kept.iter().find(|it| it.shader == *hash).map_or(format!("shader {hash}"), ListedShader::description)
    };
    let mut lines = Vec::from_iter(shaders.iter().map(describe));
    lines.extend(rewrites.iter().map(|it| format!("{it}: {}", it.cause())));
    let named = Shaders(shaders.iter().map(ShaderHash::to_string).collect());
    let usable = rewrites.iter().map(|it| if *it == Rewrite::Tint { Rewrite::Hide } else { *it });
    lines.push(format!(
        "to play meanwhile: SPVGUARD_REWRITE={}",
        Rewrites(usable.map(|it| (it, named.clone())).collect())
    ));
    show(&lines.iter().map(|it| format!("{}\n", Printable(it))).collect::<String>())?;

    let mut contents =
        contents.ok_or("the last run's folder is gone, so there is no zip file")?.about(shaders);
    contents.summary.notes.extend(lines.iter().map(|it| format!("bisect: {it}")));
    let own_name = PathBuf::from(format!("bisect-{}.zip", named.0[0]));
    let path = zip.unwrap_or(&own_name);
    let packed = bundle::pack(&contents.into_shareable(true)?).map_err(at(path))?;
    Output::Zip.write(path, |file| Ok(file.write_all(&packed.bytes)?))?;
    show(&format!("wrote {}\n", Printable(path.display())))
}
