//! The device that a check holds shaders against.

use std::path::Path;

use clap::value_parser;
use spvguard_calls::device::{ApiVersion, Property};
use spvguard_calls::text::Count;
use spvguard_calls::{Device, DeviceSetup, Policy, StageKind, Target};
use spvguard_check::Resource;
use spvguard_check::targets::default_device;
use spvguard_check::validator::TARGET_ENVS;
use spvguard_replay::Local;
use spvguard_report::bundle;
use spvguard_report::layout::device_file;
use spvguard_run::folder::is_run_folder;
use spvguard_run::settings::Settings;

use crate::Result;
use crate::format::{Format, tell};
use crate::inputs::{DeviceSource, Recorded};

#[derive(clap::Args, Default)]
#[command(
    next_help_heading = "The device (by default what the input has recorded, or Vulkan 1.3 with every feature, 1,024 invocations and 64 KiB)"
)]
pub struct Choice {
    /// A name from `spvguard targets`, a Vulkan Profiles JSON, a run or its report, or local for this machine's GPU
    #[arg(long, value_name = "NAME|FILE")]
    device: Option<String>,
    /// The Vulkan version, in place of the device's
    #[arg(long, value_name = "ENV", value_parser = TARGET_ENVS, ignore_case = true)]
    target_env: Option<String>,
    /// The most invocations in a workgroup
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_invocations: Option<u32>,
    /// The most shared memory, such as 49152 or 48K
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    max_shared: Option<u32>,
    /// An option as for spirv-val, such as --val-arg=--scalar-block-layout; may be repeated
    #[arg(long = "val-arg", value_name = "ARG", allow_hyphen_values = true)]
    validator_arguments: Vec<String>,
    /// More GPUs, named as for --device and with commas; what fails only there is a warning
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    targets: Vec<String>,
}

fn bytes(word: &str) -> std::result::Result<u32, &'static str> {
    let word = word.trim().to_lowercase().replace([',', '_'], "");
    let in_kibibytes = ["k", "kb", "kib"].iter().find_map(|unit| word.strip_suffix(unit));
    let number = in_kibibytes.unwrap_or(&word).trim().parse::<u32>().ok();
    number
        .and_then(|it| it.checked_mul(if in_kibibytes.is_some() { 1024 } else { 1 }))
        .ok_or("it takes bytes, such as 49152 or 48K")
}

impl Choice {
    /// The validator's options and the targets go into `settings`.
    pub fn resolve(&self, settings: &mut Settings, format: Option<Format>) -> Result<Devices<'_>> {
        let words = self.validator_arguments.iter().flat_map(|it| it.split_whitespace());
        settings.policy.validator_arguments.extend(words.map(String::from));
        settings
            .tools
            .validator
            .accepts(&settings.policy.validator_arguments)
            .map_err(|why| format!("--val-arg: {why}"))?;
        let words: Vec<_> = self.targets.iter().map(|it| it.trim()).filter(|it| !it.is_empty()).collect();
        for (word, found) in words.iter().zip(Target::find_each(&words, |file| file.into())) {
            settings.policy.add_targets(found.map_err(|why| format!("--targets {word}: {why}"))?);
        }

        let named = self
            .device
            .as_deref()
            .map(str::trim)
            .map(|word| named(word, &words).map_err(|why| format!("--device {word}: {why}")));
        Ok(Devices { choice: self, named: named.transpose()?, policy: settings.policy.clone(), format })
    }

    fn adjust(&self, device: &mut Device) {
        let is_real = !device.extras.has_future_extensions;
        if let Some(name) = &self.target_env {
            set_version(device, &name.to_lowercase());
        }
        for (resource, limit) in
            [(Resource::Invocations, self.max_invocations), (Resource::SharedMemory, self.max_shared)]
        {
            // A real GPU's task and mesh limits are lower than its compute limits, and are not raised with them.
            for (kind, limit) in limit
                .into_iter()
                .flat_map(|limit| StageKind::WITH_WORKGROUPS.map(|kind| (kind, u64::from(limit))))
            {
                let own =
                    device.limit(resource.limit(kind)).filter(|_| kind != StageKind::COMPUTE && is_real);
                device
                    .properties
                    .insert(resource.limit(kind), own.map_or(limit, |own| own.min(limit)).into());
            }
        }
    }
}

pub struct Devices<'a> {
    choice: &'a Choice,
    named: Option<Device>,
    policy: Policy,
    /// `None` where no device is announced.
    format: Option<Format>,
}

impl DeviceSource for Devices<'_> {
    fn takes_recorded(&self) -> bool {
        self.named.is_none()
    }

    fn choose(&self, recorded: Recorded) -> (DeviceSetup, String) {
        let (mut device, features, advice) = match (&self.named, recorded) {
            (Some(device), _) => (device.clone(), "", ""),
            (None, Recorded::Wholly(device)) => {
                (*device, " as the run enabled it", "; --device names another")
            }
            (None, Recorded::Partly(application)) => {
                let mut device = default_device();
                device.api_version =
                    application.api_version.unwrap_or(device.api_version).min(ApiVersion::LATEST);
                device.features.retain(|feature| !application.disabled.contains(feature));
                device.extras.application = Some(application.names);
                (
                    device,
                    " with every feature that the archive does not record as off",
                    "; --device names a real one",
                )
            }
            (None, Recorded::Nothing) => {
                (default_device(), " with every feature", "; --device names a real one")
            }
        };
        self.choice.adjust(&mut device);
        let description = format!(
            "{}: Vulkan {}{features}, {}{advice}",
            device.name(),
            device.api_version,
            limits(&device)
        );
        (
            DeviceSetup {
                profile: device.to_profile(),
                policy: self.policy.clone(),
                can_name: true,
                is_watched: false,
            },
            description,
        )
    }

    fn announce(&self, description: &str) {
        // A failure to write shows again with the results.
        _ = self.format.map(|format| tell(format, &format!("checking against {description}")));
    }
}

fn limits(device: &Device) -> String {
    let limits = [(Resource::Invocations, "invocations"), (Resource::SharedMemory, "bytes of shared memory")];
    let limits = limits.map(|(resource, unit)| match device.limit(resource.limit(StageKind::COMPUTE)) {
        Some(limit) => format!("{} {unit}", Count(limit)),
        None => format!("no stated limit on {unit}"),
    });
    limits.join(", ")
}

fn named(word: &str, targets: &[&str]) -> Result<Device> {
    if word.eq_ignore_ascii_case("local") {
        return Ok(Local::open()?.device());
    }
    let report = Path::new(word).is_file().then(|| bundle::unpack(word.as_ref())).transpose()?.flatten();
    let to_path = |file: &str| {
        let path = report.as_ref().map_or(Path::new(file), |it| it.path());
        if is_run_folder(path) { path.join(device_file(1)) } else { path.into() }
    };
    let mut device = Target::find_device(word, targets, to_path)?;
    device.properties.entry(Property::deviceName).or_insert(word.into());
    Ok(device)
}

/// `name` is one of `TARGET_ENVS`.
fn set_version(device: &mut Device, name: &str) {
    const SPIRV_1_4: &str = "VK_KHR_spirv_1_4";
    let (version, with_spirv_1_4) = name.split_once("spv").map_or((name, false), |it| (it.0, true));
    device.api_version = version.trim_start_matches("vulkan").parse().unwrap_or(device.api_version);
    match with_spirv_1_4 {
        true => device.extensions.insert(SPIRV_1_4.into()),
        false => device.extensions.remove(SPIRV_1_4),
    };
}
