//! `spvguard report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use spvguard_calls::text::{Printable, counted};
use spvguard_check::diagnostic::render;
use spvguard_os as os;
use spvguard_report::outcome::{Note, NoteKind, Outcome};
use spvguard_report::{Contents, bundle, fossilize, grouped, page};
use spvguard_run::folder::is_run_folder;

use crate::files::Output;
use crate::format::{Format, tell};
use crate::gate::Gate;
use crate::runs::{self, Run};
use crate::{Result, at, say};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("file").multiple(true)))]
pub struct Arguments {
    /// A run folder or its name, a report's zip file, or a folder of runs for its latest [default: SPVGUARD_DUMP_DIR]
    run: Option<PathBuf>,
    /// How the findings are printed, as for check
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Write one page that needs no network
    #[arg(long, value_name = "FILE", group = "file")]
    html: Option<PathBuf>,
    /// Write what to attach to a bug report: the page, the summary, the device, the offenders and their calls
    #[arg(long, value_name = "FILE", group = "file")]
    zip: Option<PathBuf>,
    /// Keep the zip file under 10 MB, with only the smallest few shaders of each kind of fault
    #[arg(long, requires = "zip")]
    brief: bool,
    /// Write the kept calls as an archive for Fossilize's replayer
    #[arg(long, value_name = "FILE", conflicts_with = "no_shaders")]
    foz: Option<PathBuf>,
    /// Leave the game's code, disassembly and source out of those files
    #[arg(long, requires = "file")]
    no_shaders: bool,
}

pub fn report(arguments: &Arguments) -> Result<()> {
    let settings = runs::settings();
    let path = arguments.run.as_ref().map_or(settings.dump_dir.clone(), |it| runs::locate(it, &settings));
    let outputs =
        [(Output::Page, &arguments.html), (Output::Zip, &arguments.zip), (Output::Archive, &arguments.foz)];
    let outputs =
        Vec::from_iter(outputs.into_iter().filter_map(|(kind, place)| Some((kind, place.as_ref()?))));
    outputs.iter().try_for_each(|(kind, place)| kind.check_place(place, &[&path]))?;
    if arguments.run.is_none() && !settings.dump_dir.exists() {
        return Err(
            at(&settings.dump_dir)("there is no run yet; play with `spvguard run -- PROGRAM` first").into()
        );
    }
    let run = Run::open(&path)?;
    let contents = runs::read(run.folder(), &settings.tools).map_err(at(&run.name))?;
    let makes_files = !outputs.is_empty();
    let printed =
        (arguments.format != Format::Text).then(|| arguments.format.render(&outcome(&run, &contents)));
    let printed = printed.transpose()?.flatten();
    crate::show(&printed.unwrap_or_else(|| text(&run, &contents, !makes_files)))?;
    if !path.is_file() && !is_run_folder(&path) {
        for other in runs::list::others_with_errors(&run.name, &contents.summary) {
            tell(
                arguments.format,
                &format!(
                    "another run of the same launch has errors: spvguard report {}",
                    os::quoted(&other.folder)
                ),
            )?;
        }
    }
    if !makes_files {
        return Ok(());
    }

    let mut contents = contents.into_shareable(!arguments.no_shaders)?;
    if arguments.html.is_some() || arguments.zip.is_some() {
        crate::sources::add_glsl(&mut contents);
    }
    if let [first, others @ ..] = &contents.changed[..] {
        let more =
            (!others.is_empty()).then(|| format!(" and {}", counted(others.len() as u64, "more file")));
        say(format!("left out, for not being as spvguard wrote it: {first}{}", more.unwrap_or_default()));
    }
    if let Some(path) = &arguments.foz {
        write_archive(&run, &contents, path, arguments.format)?;
    }
    let wrote = |path: &Path| tell(arguments.format, &format!("wrote {}", path.display()));
    if let Some(path) = &arguments.html {
        let page = page::render(&contents, None)?;
        Output::Page.write(path, |file| Ok(file.write_all(page.as_bytes())?))?;
        wrote(path)?;
    }
    if let Some(path) = &arguments.zip {
        let packed = if arguments.brief { bundle::pack_briefly(&contents) } else { bundle::pack(&contents) };
        let bundle::Packed { bytes, masked } = packed.map_err(at(&run.name))?;
        Output::Zip.write(path, |file| Ok(file.write_all(&bytes)?))?;
        if bytes.len() > bundle::ATTACHABLE {
            say(format!(
                "at {} MB it may be too large to attach; --brief keeps it under 10 MB",
                bytes.len() / 1_000_000
            ));
        }
        if masked > 0 {
            say(format!(
                "a user's name or home folder is masked in the debug strings of {}",
                counted(masked, "shader")
            ));
        }
        wrote(path)?;
    }
    Ok(())
}

fn write_archive(run: &Run, contents: &Contents, path: &Path, format: Format) -> Result<()> {
    let mut written = fossilize::Written::default();
    Output::Archive.write(path, |file| {
        written = fossilize::write(contents, file).map_err(at(&run.name))?;
        let advice = "a run keeps those of its offenders, and all with SPVGUARD_DUMP=all";
        if written.modules == 0 {
            Err(format!("this run has no shader for an archive; {advice}").into())
        } else {
            Ok(())
        }
    })?;
    written.left_out.iter().for_each(|(what, count)| say(format!("the archive lacks {count} x {what}")));
    if written.pipelines == 0 {
        say("the archive has no pipeline, and a replayer compiles nothing from modules alone");
    }
    tell(format, &format!("wrote {}: {}", path.display(), written.totals()))
}

fn text(run: &Run, contents: &Contents, with_findings: bool) -> String {
    let groups = if with_findings { grouped(&contents.findings) } else { Vec::new() };
    let leads: String = groups.iter().map(|group| format!("\n{}\n", render::full(group[0]))).collect();
    let gap = if leads.is_empty() { "" } else { "\n" };
    format!("{}\n{leads}{gap}{}\n", Printable(run.name.display()), contents.summary.text(usize::MAX))
}

fn outcome(run: &Run, Contents { summary, findings, .. }: &Contents) -> Outcome {
    // Code scanning matches paths from the top of a checkout.
    let relative = std::env::current_dir().ok().and_then(|here| run.name.strip_prefix(here).ok());
    let name = relative.filter(|it| !it.as_os_str().is_empty()).unwrap_or(&run.name).display().to_string();
    let failure = (!summary.is_whole())
        .then(|| "the run is unfinished, or not all of it was recorded and validated".into());
    let notes = summary
        .notes
        .iter()
        .map(|it| (it.clone(), NoteKind::Remark))
        .chain(failure.map(|it| (it, NoteKind::Failure)));
    Outcome {
        notes: notes.map(|(text, kind)| Note { file: name.clone(), text, kind }).collect(),
        // So that a run without findings is one test that passes.
        files: Vec::from_iter(findings.is_empty().then(|| name.clone())),
        ..Gate::default().apply(summary.clone(), findings.clone(), name)
    }
}
