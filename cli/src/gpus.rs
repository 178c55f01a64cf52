//! `spvguard gpus`, and the options that name GPUs to compile on.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use serde_json::{Value, json};
use spvguard_calls::Device;
use spvguard_calls::device::ApiVersion;
use spvguard_calls::text::Printable;
use spvguard_replay::{Driver, DriverOptions, Gpu, LOCAL, Machine, VENDORS, Vendor};

use crate::Result;
use crate::format::TextOrJson;
use crate::progress::on_all_cores;

pub const ONLY_MESA: &str = "GPUs other than local are Mesa's compilers, not the vendors' Windows drivers.";
const ALL: &str = "all";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    mesa: Mesa,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: TextOrJson,
}

#[derive(clap::Args)]
struct Mesa {
    /// Another Mesa than the system's: its prefix, or a folder that its packages are unpacked into
    #[arg(long, value_name = "DIR")]
    mesa: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The drivers")]
#[group(skip)]
pub struct Choice {
    /// GPUs from `spvguard gpus`, with commas: local, steam-deck, amd:navi10, a vendor alone, or all
    #[arg(long, value_name = "GPU", value_delimiter = ',')]
    pub on: Vec<String>,
    #[command(flatten)]
    mesa: Mesa,
    /// The seconds after which a driver counts as hung in one call
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    call_time_limit: u32,
    /// The most memory that a driver's process may take, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    memory_limit: u32,
}

/// A GPU whose driver has made a device.
pub struct Working {
    pub gpu: Gpu,
    pub device: Device,
}

impl Working {
    pub fn description(&self) -> String {
        let Self { device, .. } = self;
        format!("{}, Vulkan {}, {}", device.name(), device.api_version, device.driver().unwrap_or_default())
    }
}

impl Choice {
    pub fn options(&self, wants_statistics: bool) -> DriverOptions {
        let time_limit = Duration::from_secs(self.call_time_limit.into());
        DriverOptions {
            time_limit,
            memory_limit: u64::from(self.memory_limit) << 20,
            wants_statistics,
            wants_listings: false,
        }
    }

    /// At least one, and `local` where none is named. Fails for a name that does not work.
    pub fn find(&self) -> Result<Vec<Working>> {
        let machine = Machine::new(self.mesa.mesa.as_deref())?;
        let mut names = Vec::from_iter(self.on.iter().map(|it| it.trim()).filter(|it| !it.is_empty()));
        names.extend(names.is_empty().then_some(LOCAL));
        let mut all = Vec::new();
        for name in names {
            let found = match Vendor::named(name) {
                Some(vendor) => of_vendor(&machine, vendor),
                None if name.eq_ignore_ascii_case(ALL) => {
                    let all = Vec::from_iter(survey(&machine).into_iter().flat_map(|it| it.1).flatten());
                    if all.is_empty() { Err("no driver works here".into()) } else { Ok(all) }
                }
                None => machine.gpu(name).and_then(|gpu| probe(&gpu)).map(|it| vec![it]),
            };
            all.extend(
                found.map_err(|why| format!("--on {name}: {why}; `spvguard gpus` lists what works here"))?,
            );
        }
        let mut seen = HashSet::new();
        all.retain(|it| seen.insert(it.gpu.common_name().to_owned()));
        Ok(all)
    }
}

type Found = std::result::Result<Vec<Working>, String>;

fn probe(gpu: &Gpu) -> std::result::Result<Working, String> {
    let options = DriverOptions {
        time_limit: Duration::MAX,
        memory_limit: u64::MAX,
        wants_statistics: false,
        wants_listings: false,
    };
    // A driver that fails with some feature on is still good for the calls that do without it.
    let plain = Device { api_version: ApiVersion::LATEST, ..Device::default() };
    Ok(Working { device: Driver::start(gpu, &plain, options)?.device, gpu: gpu.clone() })
}

/// Each chip once, since Mesa has renamed one of AMD's. Fails where none works.
fn of_vendor(machine: &Machine, vendor: &Vendor) -> Found {
    let mut probed =
        on_all_cores(vendor.chips, || Ok(()), |(), chip| probe(&machine.absent(vendor, chip.0)?))
            .map_err(|error| error.to_string())?;
    if probed.iter().all(|it| it.is_err()) {
        return probed.remove(0).map(|it| vec![it]);
    }
    let mut working = Vec::from_iter(probed.into_iter().flatten());
    working.dedup_by(|one, other| vendor.driver == "RADV" && one.device == other.device);
    Ok(working)
}

fn survey(machine: &Machine) -> Vec<(&'static str, Found)> {
    let others =
        (2..).map_while(|number| machine.gpu(&format!("{LOCAL}:{number}")).and_then(|it| probe(&it)).ok());
    let local =
        machine.gpu(LOCAL).and_then(|it| probe(&it)).map(|first| [first].into_iter().chain(others).collect());
    [(LOCAL, local)].into_iter().chain(VENDORS.iter().map(|it| (it.name, of_vendor(machine, it)))).collect()
}

pub fn list(arguments: &Arguments) -> Result<()> {
    let (mut lines, mut rows) = (String::new(), Vec::new());
    for (kind, found) in survey(&Machine::new(arguments.mesa.mesa.as_deref())?) {
        for working @ Working { gpu, device } in found.iter().flatten() {
            let target = Some(gpu.common_name()).filter(|it| *it != gpu.name);
            let chip = target.map(|_| format!(" (also {})", gpu.name)).unwrap_or_default();
            lines += &format!("{:<16}{}{chip}\n", gpu.common_name(), Printable(working.description()));
            rows.push(json!({ "name": gpu.name, "target": target, "works": true, "device": device.name(), "driver": device.driver() }));
        }
        if let Err(why) = found {
            lines += &format!("{:<16}does not work here: {}\n", format!("({kind})"), Printable(&why));
            rows.push(json!({ "name": kind, "works": false, "why": why }));
        }
    }
    crate::show(&match arguments.format {
        TextOrJson::Text => {
            format!("{lines}\n{ONLY_MESA}\nAny other chip that Mesa knows can be named too.\n")
        }
        TextOrJson::Json => format!("{:#}\n", Value::from(rows)),
    })
}
