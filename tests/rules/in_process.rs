//! Plays a scene straight into a `Checker`. Its Vulkan commands are captured as in the layer, and reach no driver.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::sync::Arc;

use ash::vk;
use serde_json::Value;
use spvguard_calls::capture::{Capture, DeviceState};
use spvguard_calls::model::Definition;
use spvguard_calls::model::structures::*;
use spvguard_calls::{
    Call, CodeReader, Command, DeviceId, DeviceSetup, Handle, Hazards, ObjectId, ObjectKind, Policy,
    ShaderHash, Target,
};
use spvguard_check::diagnostic::render;
use spvguard_check::validator::{Tool, ValidatorSetting};
use spvguard_checker::internal::{Engine, Isolation, ObjectTracker, Options, Request};
use spvguard_tests::case::assert_same;
use spvguard_tests::gpu::Gpu;
use spvguard_tests::scene::Scene;

use crate::cases::RuleCase;

/// The checker's own device is the first.
const DEVICE: DeviceId = 2;

pub fn assert_findings(case: &RuleCase) {
    for (scene, expected) in case.twins().iter().zip([case.expected, &[]]) {
        let (found, text) = play(scene);
        assert_same(&found, expected, &text);
    }
}

struct Program {
    checker: Engine,
    tracker: ObjectTracker,
    state: DeviceState,
    code: HashMap<ShaderHash, CodeReader>,
    last_handle: Handle,
}

thread_local!(static PROGRAM: RefCell<Option<Program>> = const { RefCell::new(None) });

/// The findings as JSON, and as text.
fn play(scene: &Scene) -> (Vec<Value>, String) {
    let mut device = Target::complete(scene.device());
    device.api_version = device.api_version.min(device.offered_version());
    let validator = ValidatorSetting { named: Some(Tool::BuiltIn), ..ValidatorSetting::default() };
    let mut checker = Engine::start(
        &Options { validator, cache_folder: None, isolation: Isolation::InProcess, threads: 1 },
        || {},
    )
    .unwrap();
    let (mut tracker, state) = (ObjectTracker::default(), DeviceState::default());
    let hazards = if scene.words("hazards") == ["all"] { Hazards::All } else { Hazards::Certain };
    let policy = Policy { hazards, ..Policy::default() };
    let setup = DeviceSetup { profile: device.to_profile(), policy, ..DeviceSetup::default() };
    tracker.add_device(DEVICE, setup, &mut checker);
    PROGRAM.set(Some(Program { checker, tracker, state, code: HashMap::new(), last_handle: 0 }));
    // SAFETY: `lookup` gives each command a function of its type.
    scene.play(unsafe { Gpu::without_loader(lookup) });
    let findings = PROGRAM.take().unwrap().checker.wait_for_findings();
    (findings.iter().map(|it| serde_json::json!(it)).collect(), findings.iter().map(render::full).collect())
}

impl Program {
    /// # Safety
    /// There are `count` create infos of this kind, and as many outputs.
    unsafe fn record(
        made: Made,
        definition: &'static Definition,
        infos: Info,
        count: u32,
        outputs: *mut Handle,
    ) -> vk::Result {
        PROGRAM.with_borrow_mut(|program| {
            let Self { checker, tracker, state, code, last_handle } = program.as_mut().unwrap();
            let mut capture = Capture::new(state);
            let handles: Vec<_> = (*last_handle + 1..).take(count as usize).collect();
            *last_handle += u64::from(count);
            // SAFETY: the caller's promise.
            let mut infos = unsafe {
                outputs.copy_from(handles.as_ptr(), handles.len());
                capture.read(definition, infos, count)
            };
            for (hash, bytes) in capture.code.iter().map(|it| (it.hash, it.bytes.to_vec())) {
                code.insert(hash, Arc::new(move || Ok(bytes.clone())));
            }
            match made {
                Made::Object(kind) => {
                    tracker.add_object(ObjectId { device: DEVICE, kind, handle: handles[0] }, infos.remove(0))
                }
                Made::By(command) => {
                    tracker.begin_call(0, Call { device: DEVICE, thread: 0, command, infos }, |it| {
                        let created = it.split();
                        checker.submit(Request::InTurn(it), code);
                        created
                    });
                    tracker.end_call(0, 0, &handles);
                }
            }
            capture.pending.add_to(state, &handles);
        });
        vk::Result::SUCCESS
    }
}

enum Made {
    By(Command),
    Object(ObjectKind),
}

type Info = *const c_void;

/// A command that takes one create info, or one with these arguments before a count of them.
macro_rules! command {
    ($made:expr, $definition:ident) => {{
        unsafe extern "system" fn command(_: vk::Device, info: Info, _: Info, output: *mut Handle) -> vk::Result {
            // SAFETY: valid usage.
            unsafe { Program::record($made, &$definition, info, 1, output) }
        }
        command as *const ()
    }};
    ($made:expr, $definition:ident, ($($before:ty),*)) => {{
        unsafe extern "system" fn command(_: vk::Device, $(_: $before,)* count: u32, infos: Info, _: Info, outputs: *mut Handle) -> vk::Result {
            // SAFETY: valid usage.
            unsafe { Program::record($made, &$definition, infos, count, outputs) }
        }
        command as *const ()
    }};
}

extern "system" fn destroy_child(_: vk::Device, _: Handle, _: Info) {}

extern "system" fn destroy(_: usize, _: Info) {}

unsafe extern "system" fn lookup<T>(_: T, name: *const c_char) -> vk::PFN_vkVoidFunction {
    use Command::*;
    use Made::{By, Object};
    // SAFETY: the name is a C string.
    let command = match unsafe { CStr::from_ptr(name) }.to_str().ok()?.strip_prefix("vk")? {
        "GetDeviceProcAddr" => lookup::<vk::Device> as *const (),
        "CreateShaderModule" => command!(By(CreateShaderModule), VkShaderModuleCreateInfo),
        "CreateShadersEXT" => command!(By(CreateShadersEXT), VkShaderCreateInfoEXT, ()),
        "CreateComputePipelines" => {
            command!(By(CreateComputePipelines), VkComputePipelineCreateInfo, (Handle))
        }
        "CreateGraphicsPipelines" => {
            command!(By(CreateGraphicsPipelines), VkGraphicsPipelineCreateInfo, (Handle))
        }
        "CreateRayTracingPipelinesKHR" => {
            command!(By(CreateRayTracingPipelinesKHR), VkRayTracingPipelineCreateInfoKHR, (Handle, Handle))
        }
        "CreateDataGraphPipelinesARM" => {
            command!(By(CreateDataGraphPipelinesARM), VkDataGraphPipelineCreateInfoARM, (Handle, Handle))
        }
        "CreateDescriptorSetLayout" => {
            command!(Object(ObjectKind::SetLayout), VkDescriptorSetLayoutCreateInfo)
        }
        "CreatePipelineLayout" => command!(Object(ObjectKind::PipelineLayout), VkPipelineLayoutCreateInfo),
        "CreateSampler" => command!(Object(ObjectKind::Sampler), VkSamplerCreateInfo),
        "CreateSamplerYcbcrConversion" => {
            command!(Object(ObjectKind::YcbcrConversion), VkSamplerYcbcrConversionCreateInfo)
        }
        "CreateRenderPass" => command!(Object(ObjectKind::RenderPass), VkRenderPassCreateInfo),
        "CreateRenderPass2" => command!(Object(ObjectKind::RenderPass), VkRenderPassCreateInfo2),
        "DestroyDescriptorSetLayout" | "DestroyPipelineLayout" => destroy_child as *const (),
        "DestroyDevice" | "DestroyInstance" => destroy as *const (),
        _ => return None,
    };
    // SAFETY: the caller casts it back to the type of its command.
    unsafe { transmute::<*const (), vk::PFN_vkVoidFunction>(command) }
}
