//! The device that a check holds shaders against.

use std::path::Path;

use clap::value_parser;
use spvguard_check::device::{ApiVersion, Property};
use spvguard_check::validator::TARGET_ENVS;
use spvguard_check::{Count, Device, Resource, StageKind};
use spvguard_record::folder::{device_file, is_run_folder};
use spvguard_record::settings::{Settings, Target};

use crate::Result;
use crate::local::Local;
use crate::report::bundle;

const DEFAULT_NAME: &str = "the default device";
const DEFAULT_VERSION: ApiVersion = ApiVersion::new(1, 3);
const DEFAULT_LIMITS: [(Resource, u32); 2] =
    [(Resource::Invocations, 1024), (Resource::SharedMemory, 64 << 10)];
const KINDS: [StageKind; 3] = [StageKind::COMPUTE, StageKind::TASK, StageKind::MESH];

#[derive(clap::Args)]
#[command(
    next_help_heading = "The device (by default Vulkan 1.3 with every feature, 1,024 invocations and 64 KiB)"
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
    /// With a sentence that describes it. The validator's options and the targets go into `settings`.
    pub fn resolve(&self, settings: &mut Settings) -> Result<(Device, String)> {
        let words = self.validator_arguments.iter().flat_map(|it| it.split_whitespace());
        settings.policy.validator_arguments.extend(words.map(String::from));
        settings
            .tools
            .validator
            .accepts(&settings.policy.validator_arguments)
            .map_err(|why| format!("--val-arg: {why}"))?;
        for word in self.targets.iter().map(|it| it.trim()).filter(|it| !it.is_empty()) {
            let found =
                Target::find(word, |file| file.into()).map_err(|why| format!("--targets {word}: {why}"))?;
            settings.policy.add_targets(found);
        }

        let mut device = match self.device.as_deref().map(str::trim) {
            None => default_device(),
            Some(word) => named(word).map_err(|why| format!("--device {word}: {why}"))?,
        };
        if let Some(name) = &self.target_env {
            set_version(&mut device, &name.to_lowercase());
        }
        for (resource, limit) in
            [(Resource::Invocations, self.max_invocations), (Resource::SharedMemory, self.max_shared)]
        {
            // A real GPU's task and mesh limits are lower than its compute limits, and are not raised with them.
            for (kind, limit) in
                limit.into_iter().flat_map(|limit| KINDS.map(|kind| (kind, u64::from(limit))))
            {
                let own = device
                    .limit(resource.limit(kind))
                    .filter(|_| kind != StageKind::COMPUTE && self.device.is_some());
                device
                    .properties
                    .insert(resource.limit(kind), own.map_or(limit, |own| own.min(limit)).into());
            }
        }
        let description = self.describe(&device);
        Ok((device, description))
    }

    fn describe(&self, device: &Device) -> String {
        let limits =
            [(Resource::Invocations, "invocations"), (Resource::SharedMemory, "bytes of shared memory")];
        let limits = limits.map(|(resource, unit)| match device.limit(resource.limit(StageKind::COMPUTE)) {
            Some(limit) => format!("{} {unit}", Count(limit)),
            None => format!("no stated limit on {unit}"),
        });
        let (features, advice) = if self.device.is_none() {
            (" with every feature", "; --device names a real one")
        } else {
            ("", "")
        };
        format!("{}: Vulkan {}{features}, {}{advice}", device.name(), device.api_version, limits.join(", "))
    }
}

fn default_device() -> Device {
    let mut device = Device { api_version: DEFAULT_VERSION, ..Device::boundless() };
    device.support_every_capability();
    device.extras.offers_format_feature_flags2 = Some(true);
    device.properties.insert(Property::deviceName, DEFAULT_NAME.into());
    for (resource, limit) in DEFAULT_LIMITS {
        device.properties.extend(KINDS.map(|kind| (resource.limit(kind), limit.into())));
    }
    device
}

fn named(word: &str) -> Result<Device> {
    if word.eq_ignore_ascii_case("local") {
        return Ok(Local::open()?.device());
    }
    let report = Path::new(word).is_file().then(|| bundle::unpack(word.as_ref())).transpose()?.flatten();
    let to_path = |file: &str| {
        let path = report.as_ref().map_or(Path::new(file), |it| it.path());
        if is_run_folder(path) { path.join(device_file(1)) } else { path.into() }
    };
    match &Target::find(word, to_path)?[..] {
        [only] => {
            let mut device = Device::from_profile(&only.profile)?;
            device.properties.entry(Property::deviceName).or_insert(word.into());
            Ok(device)
        }
        several => {
            let names: Vec<_> = several.iter().map(|it| it.name.as_str()).collect();
            Err(format!("it has several profiles; name one of {}", names.join(", ")).into())
        }
    }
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
