//! Proves the set-up by having a faulty shader caught, one link of the chain at a time.

use std::{env, fs};

use spirv::{AddressingModel, Capability, MAGIC, MemoryModel, Op};
use spvguard_calls::text::Printable;
use spvguard_check::validator::Version;
use spvguard_checker::internal::{Isolation, Selection, select_validator};
use spvguard_os::{self as os, describe_write_error};
use spvguard_report::layout::{FINDINGS, SHADERS};
use spvguard_run::LAYER_NAME;
use spvguard_run::settings::Settings;

use super::layout::{Layout, Part};
use crate::{Result, runs};
use spvguard_replay::Local;

/// The ways to turn the layer on.
const SWITCHES: [(&str, &str); 2] = [("VK_INSTANCE_LAYERS", LAYER_NAME), ("SPVGUARD", "1")];

pub fn doctor() -> Result<()> {
    let settings = Settings::read(Vec::new());
    describe_validator(&settings)?;
    let local = Local::open()?;
    let device = local.device();
    passed(&format!("the loader finds {}, Vulkan {}", device.name(), device.api_version))?;
    if !local.has_layer(LAYER_NAME) {
        return Err(format!("the loader does not find the layer. {}", why_unseen()).into());
    }
    passed("the loader finds the layer's manifest")?;
    for switch in SWITCHES {
        let way = format!("with {}={}", switch.0, switch.1);
        try_out(switch, &settings).map_err(|why| format!("{way}, {why}"))?;
        passed(&format!("{way}, a faulty shader is caught and dumped"))?;
    }
    passed(&format!("run folders go to {}", settings.dump_dir.display()))?;
    match &settings.complaints[..] {
        [] => crate::show("spvguard works.\n"),
        complaints => Err(complaints.join("; ").into()),
    }
}

fn passed(what: &str) -> Result<()> {
    crate::show(&format!("ok: {}\n", Printable(what)))
}

/// An installation that the loader should see says more than an archive that was only unpacked.
fn installation() -> Option<Layout> {
    let layouts = Layout::of_this_program().into_iter().chain(Layout::of_user());
    layouts.filter(|it| it.path(Part::Manifest).exists()).min_by_key(|it| it.hint().is_some())
}

fn why_unseen() -> String {
    const OTHERWISE: &str = "A program that runs as administrator gets none of a user's layers. Otherwise run `spvguard install`.";
    let Some(layout) = installation() else { return "Run `spvguard install`.".into() };
    let folder = layout.manifests();
    match (&layout.obstacles()[..], layout.hint()) {
        ([], hint) => format!("It is in {}. {}", folder.display(), hint.as_deref().unwrap_or(OTHERWISE)),
        (obstacles, hint) => {
            let hint = hint.map(|it| format!(" {it}")).unwrap_or_default();
            format!("It is in {}, and {}{hint}", folder.display(), obstacles.join(" Also, "))
        }
    }
}

fn describe_validator(settings: &Settings) -> Result<()> {
    let Selection { validator, passed_over } =
        select_validator(&settings.tools.validator, &Isolation::OwnWorkers);
    passed(&format!("the validator is {validator}"))?;
    let how = match settings.tools.validator.named {
        Some(_) => "SPVGUARD_VALIDATOR names this one. Without it, the newest at hand is used",
        None => {
            "For a newer one, install the Vulkan SDK and set VULKAN_SDK, or put a newer spirv-val on PATH \
             (conda-forge's spirv-tools has one), or name a SPIRV-Tools shared library in SPVGUARD_VALIDATOR"
        }
    };
    let is_oldest = validator.info.version <= Some(Version::BUILT_IN);
    let lack = if is_oldest { "It misses faults that a current release finds. " } else { "" };
    let notes = passed_over.into_iter().chain([format!("{lack}{how}.")]);
    crate::show(&notes.map(|it| format!("    {}\n", Printable(it))).collect::<String>())
}

fn try_out(switch: (&str, &str), settings: &Settings) -> Result<()> {
    let dump_dir = fs::create_dir_all(&settings.dump_dir)
        .and_then(|()| tempfile::tempdir_in(&settings.dump_dir))
        .map_err(|error| {
            let why = describe_write_error(&error, &settings.dump_dir);
            format!("run folders cannot go to {}: {why}; set SPVGUARD_DUMP_DIR", settings.dump_dir.display())
        })?;
    let mut command = os::own_command();
    SWITCHES.iter().for_each(|it| _ = command.env_remove(it.0));
    command.arg("probe").envs([switch]).env("SPVGUARD_DUMP_DIR", dump_dir.path());
    // A comma overrides a settings file's list with an empty one.
    command.envs([
        ("SPVGUARD_MODE", "refuse"),
        ("SPVGUARD_IGNORE", ","),
        ("SPVGUARD_LOG", "off"),
        ("SPVGUARD_CACHE_DIR", "off"),
        ("VK_LOADER_DEBUG", "error"),
    ]);
    let output = command.output()?;

    let Ok(run) = runs::find(dump_dir.path()) else {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(match said.lines().find(|line| line.to_lowercase().contains("spvguard")) {
            Some(line) => format!("the layer does not load: {}. Run `spvguard install`.", line.trim()),
            None if !output.status.success() => format!("the test program ended with {}", output.status),
            None if switch == SWITCHES[1] && env::var_os("DISABLE_SPVGUARD").is_some() => {
                "DISABLE_SPVGUARD keeps the layer off".into()
            }
            None => format!("the loader does not turn the layer on. {}", why_unseen()),
        }
        .into());
    };
    // Read before we finish the run ourselves, which would hide that the layer has no checker.
    let was_caught = fs::read(run.join(FINDINGS)).is_ok_and(|it| !it.is_empty());
    let summary = runs::finish(&run, &settings.tools)?;
    if !was_caught {
        return Err(
            "the layer loads, but finds no spvguard program to check with. Run `spvguard install`.".into()
        );
    }
    match summary.findings.first() {
        _ if summary.offenders == 1 && run.join(SHADERS).is_dir() => Ok(()),
        finding => Err(format!("the shader is not judged: {}", finding.map_or("", |it| &it.message)).into()),
    }
}

/// Only the validator finds that this module has no entry point, and a driver has nothing in it to compile.
pub fn probe() -> Result<()> {
    let header = [MAGIC, 0x1_0000, 0, 1, 0];
    let capability = [2 << 16 | Op::Capability.0, Capability::Shader.0];
    let model = [3 << 16 | Op::MemoryModel.0, AddressingModel::Logical.0, MemoryModel::GLSL450.0];
    Ok(Local::open()?.create_module(&[&header[..], &capability, &model].concat())?)
}
