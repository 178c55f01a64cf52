//! The process that has a driver in it.

mod commands;
mod device;
mod prepare;
mod statistics;

use std::collections::HashMap;
use std::io;

use ash::vk;
use spvguard_calls::model::Pointers;
use spvguard_calls::{Device, Handle};
use spvguard_os::{self as os, message};

use crate::protocol::{Reply, Start, Task};
use crate::{Local, Result};
use commands::Commands;
use spvguard_calls::device::ApiVersion;

/// The whole life of `spvguard driver`.
pub fn serve_as_driver() -> io::Result<()> {
    os::end_with_parent();
    let stream = os::connection()?;
    let compiler = Compiler::new(&message::receive(&stream)?);
    // After the driver is loaded, since LLVM may set handlers of its own.
    os::report_own_crash();
    message::send(&stream, &compiler.as_ref().map(|it| it.described.to_profile()))?;
    while let (Ok(compiler), Ok(task)) = (&compiler, message::receive(&stream)) {
        message::send(&stream, &compiler.perform(&task))?;
    }
    Ok(())
}

/// Its device lives as long as the process.
struct Compiler {
    /// The instance as the program made it.
    local: Local,
    latest: Local,
    device: ash::Device,
    described: Device,
    gives_statistics: bool,
    gives_listings: bool,
}

impl Compiler {
    fn new(start: &Start) -> Result<Self> {
        let wanted = Device::from_profile(&start.profile).map_err(|why| why.to_string())?;
        let application = wanted.extras.application.clone().unwrap_or_default();
        // Only an instance of a later version can ask for all that the GPU offers.
        let latest = Local::with(ApiVersion::LATEST, &application, start.rank)?;
        let local = Local::with(wanted.api_version, &application, start.rank)?;
        let described = device::common_part(wanted, latest.device(), &local, start.wants_statistics);
        let gives_statistics = start.wants_statistics && described.has(statistics::FEATURE);
        Ok(Self {
            device: device::create(&local, &described)?,
            local,
            latest,
            described,
            gives_statistics,
            gives_listings: gives_statistics && start.wants_listings,
        })
    }

    fn perform(&self, task: &Task) -> Reply {
        let mut made = Vec::new();
        let reply = self.create_all(task, &mut made).unwrap_or_else(Reply::Skipped);
        made.into_iter().rev().for_each(|(commands, handle)| commands.destroy(self, handle));
        reply
    }

    /// Fails for what the GPU cannot take.
    fn create_all(&self, task: &Task, made: &mut Vec<(&'static Commands, Handle)>) -> Result<Reply> {
        let (mut handles, code) = (HashMap::new(), |hash| task.code.get(&hash).map(|it| it.to_vec()));
        for objects in &task.commands {
            let mut infos = Vec::new();
            for (_, packed) in objects {
                let mut info = packed.unpack().map_err(|why| why.to_string())?;
                info.replace_handles(|_, key| handles.get(&key).copied().unwrap_or(0));
                self.prepare(&mut info)?;
                infos.push(info);
            }
            let commands = Commands::of(infos.first().ok_or("the call has no create info")?.definition)?;
            let mut outputs = vec![0; infos.len()];
            let result = commands.create(self, &Pointers::of_array(&infos, &code), &mut outputs)?;
            made.extend(outputs.iter().filter(|it| **it != 0).map(|it| (commands, *it)));
            if result != vk::Result::SUCCESS {
                let why = format!("the driver answered {} with VK_{result:?}", commands.name());
                return if commands.takes_shaders() { Ok(Reply::Refused(why)) } else { Err(why) };
            }
            handles.extend(objects.iter().map(|it| it.0).zip(outputs));
        }
        let pipeline = made.last().filter(|it| self.gives_statistics && it.0.makes_pipelines());
        let statistics = pipeline.map(|it| self.statistics(it.1)).unwrap_or_default();
        let listing = pipeline.filter(|_| self.gives_listings).map(|it| self.listing(it.1, &statistics));
        Ok(Reply::Compiled(statistics, listing.unwrap_or_default()))
    }
}
