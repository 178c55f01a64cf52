//! Makes a module of each file, and a compute pipeline of each `*.comp.spv`, with its constants at 128 and 32.
//!
//! usage: client [--through LIBRARY] [--end linger|crash|hang] [--time ROUNDS] FILE...
//!
//! `--through` stands in for a loader that takes no layers. `linger` exits with everything alive.
//! `--time` first makes and destroys all the modules that many times, and prints the milliseconds for each round.
//! The other two ends happen inside the driver's call for the last module, and need `--through`.

mod chain;

use std::fs::File;
use std::time::{Duration, Instant};

use ash::vk;

fn main() {
    let mut files: Vec<_> = std::env::args().skip(1).collect();
    let mut option =
        |name| files.iter().position(|it| it == name).and_then(|at| files.drain(at..at + 2).next_back());
    let (layer, end, rounds) = (option("--through"), option("--end"), option("--time"));
    // SAFETY: each call gets what an earlier one gave. Bad code is what is being tested.
    unsafe {
        let loader = ash::Entry::load().unwrap();
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let instance_info = vk::InstanceCreateInfo::default().application_info(&application);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let features = vk::PhysicalDeviceFeatures::default().shader_int16(true);
        let mut newer = vk::PhysicalDeviceVulkan12Features::default().scalar_block_layout(true);
        let device_info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_features(&features)
            .push_next(&mut newer);
        let (instance, device) = match layer {
            Some(library) => chain::create(&loader, &library, instance_info, device_info),
            None => {
                let instance = loader.create_instance(&instance_info, None).unwrap();
                let gpu = instance.enumerate_physical_devices().unwrap()[0];
                (instance.clone(), instance.create_device(gpu, &device_info, None).unwrap())
            }
        };
        rounds.into_iter().for_each(|rounds| time(&device, &files, rounds.parse().unwrap()));
        for file in &files {
            if Some(file) == files.last() {
                chain::END.get_or_init(|| end.clone().unwrap_or_default());
            }
            println!("{file}: {:?}", compile(&device, file));
        }
        if end.is_none() {
            device.destroy_device(None);
            instance.destroy_instance(None);
        }
    }
}

fn time(device: &ash::Device, files: &[String], rounds: u32) {
    let modules =
        Vec::from_iter(files.iter().map(|file| ash::util::read_spv(&mut File::open(file).unwrap()).unwrap()));
    for _ in 0..rounds {
        // As a game loads its files.
        std::thread::sleep(Duration::from_millis(500));
        let started = Instant::now();
        for info in modules.iter().map(|code| vk::ShaderModuleCreateInfo::default().code(code)) {
            // SAFETY: the create info borrows its code.
            unsafe { device.destroy_shader_module(device.create_shader_module(&info, None).unwrap(), None) };
        }
        println!("{:.1} ms", started.elapsed().as_secs_f64() * 1e3);
    }
}

fn compile(device: &ash::Device, file: &str) -> Result<(), vk::Result> {
    let code = ash::util::read_spv(&mut File::open(file).unwrap()).unwrap();
    let entries = [0, 1].map(|id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 });
    let values = [128u32, 32].map(u32::to_ne_bytes);
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(values.as_flattened());
    // SAFETY: the create infos borrow what they point to.
    unsafe {
        let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
        if file.ends_with(".comp.spv") {
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage.module(module).name(c"main").specialization_info(&constants))
                .layout(device.create_pipeline_layout(&Default::default(), None)?);
            device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).map_err(|it| it.1)?;
        }
    }
    Ok(())
}
