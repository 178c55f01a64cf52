//! Plays a scene straight into a `Checker`. Its Vulkan commands are captured as in the layer, and reach no driver.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::Arc;

use ash::vk::{self};
use serde_json::Value;
use spvguard_calls::capture::{self, Capture, DeviceState, raw};
use spvguard_calls::{
    Call, CodeReader, Command, DeviceId, DeviceSetup, Handle, Item, Object, ObjectKind, Policy, ShaderHash,
    Target,
};
use spvguard_checker::internal::ObjectTracker;
use spvguard_checker::{Checker, Device};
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
    checker: Checker,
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
    let mut checker =
        Checker::builder(&Device::builder(1, 0).build().unwrap()).built_in_validator().build().unwrap();
    let (mut tracker, state) = (ObjectTracker::default(), DeviceState::new(&device));
    let setup = DeviceSetup { profile: device.to_profile(), policy: Policy::default(), can_name: false };
    tracker.add_device(DEVICE, setup, &mut checker);
    PROGRAM.set(Some(Program { checker, tracker, state, code: HashMap::new(), last_handle: 0 }));
    // SAFETY: `lookup` gives each command a function of its type.
    scene.play(unsafe { Gpu::without_loader(lookup) });
    let findings = PROGRAM.take().unwrap().checker.wait_for_findings();
    (serde_json::from_str(&findings.to_json()).unwrap(), findings.to_string())
}

/// Gives each output a new handle, and hands those to `work`.
///
/// # Safety
/// There are `count` outputs.
unsafe fn create<T: vk::Handle>(
    outputs: *mut T,
    count: u32,
    work: impl FnOnce(&mut Program, &[Handle]),
) -> vk::Result {
    PROGRAM.with_borrow_mut(|program| {
        let program = program.as_mut().unwrap();
        let handles: Vec<_> = (program.last_handle + 1..).take(count as usize).collect();
        program.last_handle += u64::from(count);
        // SAFETY: the caller's promise.
        (0..)
            .zip(&handles)
            .for_each(|(index, handle)| unsafe { outputs.add(index).write(T::from_raw(*handle)) });
        work(program, &handles);
    });
    vk::Result::SUCCESS
}

impl Program {
    fn call(&mut self, command: Command, handles: &[Handle], read: impl FnOnce(&mut Capture) -> Vec<Item>) {
        let mut capture = Capture::new(&self.state);
        let call = Call { device: DEVICE, thread: 0, command, items: read(&mut capture) };
        for (hash, bytes) in capture.code.iter().map(|it| (it.hash, it.bytes.to_vec())) {
            self.code.insert(hash, Arc::new(move || Ok(bytes.clone())));
        }
        self.tracker.begin_call(0, call, &mut self.checker, &self.code);
        self.tracker.end_call(0, 0, handles);
        self.state.add_pipelines(&capture.pending, handles);
    }
}

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// Declares a command that takes shaders, with the arguments that stand before its create infos.
macro_rules! takes_shaders {
    ($name:ident($($before:ty),*), $info:ty => $made:ty, $command:ident, $read:ident) => {
        unsafe extern "system" fn $name($(_: $before,)* count: u32, infos: *const $info, _: Allocator, outputs: *mut $made) -> vk::Result {
            // SAFETY: valid usage.
            unsafe {
                let read = |capture: &mut Capture| raw::items(infos, count).iter().map(|it| capture.$read(it)).collect();
                create(outputs, count, |program, handles| program.call(Command::$command, handles, read))
            }
        }
    };
}

takes_shaders!(modules(), vk::ShaderModuleCreateInfo => vk::ShaderModule, CreateShaderModule, module);
takes_shaders!(shaders(vk::Device), vk::ShaderCreateInfoEXT => vk::ShaderEXT, CreateShadersEXT, shader_object);
takes_shaders!(compute(vk::Device, vk::PipelineCache), vk::ComputePipelineCreateInfo => vk::Pipeline, CreateComputePipelines, compute);
takes_shaders!(graphics(vk::Device, vk::PipelineCache), vk::GraphicsPipelineCreateInfo => vk::Pipeline, CreateGraphicsPipelines, graphics);
takes_shaders!(
    rays(vk::Device, vk::DeferredOperationKHR, vk::PipelineCache),
    vk::RayTracingPipelineCreateInfoKHR => vk::Pipeline, CreateRayTracingPipelinesKHR, ray_tracing
);

unsafe extern "system" fn module(
    _: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: Allocator,
    output: *mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe { modules(1, info, allocator, output) }
}

unsafe extern "system" fn set_layout(
    _: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo,
    _: Allocator,
    output: *mut vk::DescriptorSetLayout,
) -> vk::Result {
    let object = |handle| Object { device: DEVICE, kind: ObjectKind::SetLayout, handle };
    // SAFETY: valid usage.
    unsafe {
        create(output, 1, |it, handles| {
            it.tracker.layouts.add_set(object(handles[0]), capture::set_layout(&*info))
        })
    }
}

unsafe extern "system" fn layout(
    _: vk::Device,
    info: *const vk::PipelineLayoutCreateInfo,
    _: Allocator,
    output: *mut vk::PipelineLayout,
) -> vk::Result {
    let object = |handle| Object { device: DEVICE, kind: ObjectKind::PipelineLayout, handle };
    // SAFETY: valid usage.
    unsafe {
        create(output, 1, |it, handles| {
            it.tracker.layouts.add_pipeline(object(handles[0]), capture::pipeline_layout(&*info))
        })
    }
}

unsafe extern "system" fn render_pass(
    _: vk::Device,
    _: *const vk::RenderPassCreateInfo,
    _: Allocator,
    output: *mut vk::RenderPass,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe { create(output, 1, |_, _| {}) }
}

extern "system" fn destroy_child<T>(_: vk::Device, _: T, _: Allocator) {}

extern "system" fn destroy<T>(_: T, _: Allocator) {}

unsafe extern "system" fn lookup<T>(_: T, name: *const c_char) -> vk::PFN_vkVoidFunction {
    macro_rules! by_name {
        ($($name:literal => $function:ident as $type:ident,)+) => {
            match CStr::from_ptr(name).to_bytes() {
                $($name => transmute::<vk::$type, vk::PFN_vkVoidFunction>($function),)+
                _ => None,
            }
        };
    }
    // SAFETY: the name is a C string, and the caller casts a function back to the type of its command.
    unsafe {
        by_name! {
            b"vkGetDeviceProcAddr" => lookup as PFN_vkGetDeviceProcAddr,
            b"vkCreateShaderModule" => module as PFN_vkCreateShaderModule,
            b"vkCreateShadersEXT" => shaders as PFN_vkCreateShadersEXT,
            b"vkCreateComputePipelines" => compute as PFN_vkCreateComputePipelines,
            b"vkCreateGraphicsPipelines" => graphics as PFN_vkCreateGraphicsPipelines,
            b"vkCreateRayTracingPipelinesKHR" => rays as PFN_vkCreateRayTracingPipelinesKHR,
            b"vkCreateDescriptorSetLayout" => set_layout as PFN_vkCreateDescriptorSetLayout,
            b"vkCreatePipelineLayout" => layout as PFN_vkCreatePipelineLayout,
            b"vkCreateRenderPass" => render_pass as PFN_vkCreateRenderPass,
            b"vkDestroyDescriptorSetLayout" => destroy_child as PFN_vkDestroyDescriptorSetLayout,
            b"vkDestroyPipelineLayout" => destroy_child as PFN_vkDestroyPipelineLayout,
            b"vkDestroyDevice" => destroy as PFN_vkDestroyDevice,
            b"vkDestroyInstance" => destroy as PFN_vkDestroyInstance,
        }
    }
}
