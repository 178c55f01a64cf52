//! The one buffer that a device's sanitized shaders report through.

use std::ffi::CStr;
use std::ptr::null;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use ash::vk::{self, MemoryPropertyFlags as Memory};
use spvguard_calls::sanitizer::Report;
use spvguard_calls::sanitizer::buffer::{KEY, SLOT_WORDS, SLOTS, WORDS};

use crate::dispatch::commands;

commands!(BufferCommands {
    create: vk::PFN_vkCreateBuffer = c"vkCreateBuffer";
    destroy: vk::PFN_vkDestroyBuffer = c"vkDestroyBuffer";
    requirements: vk::PFN_vkGetBufferMemoryRequirements = c"vkGetBufferMemoryRequirements";
    allocate: vk::PFN_vkAllocateMemory = c"vkAllocateMemory";
    free: vk::PFN_vkFreeMemory = c"vkFreeMemory";
    bind: vk::PFN_vkBindBufferMemory = c"vkBindBufferMemory";
    map: vk::PFN_vkMapMemory = c"vkMapMemory";
    address: vk::PFN_vkGetBufferDeviceAddress = c"vkGetBufferDeviceAddress";
    address_khr: vk::PFN_vkGetBufferDeviceAddress = c"vkGetBufferDeviceAddressKHR";
});

pub struct ReportBuffer {
    device: vk::Device,
    commands: BufferCommands,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    /// It stays mapped until `destroy`, even on a lost device.
    words: &'static [AtomicU32],
    pub address: u64,
}

impl ReportBuffer {
    /// # Safety
    /// The device is new, and has the feature `bufferDeviceAddress`. `lookup` gives its commands, and `types` are its GPU's.
    pub unsafe fn new(
        device: vk::Device,
        lookup: impl Fn(&CStr) -> vk::PFN_vkVoidFunction,
        types: &vk::PhysicalDeviceMemoryProperties,
    ) -> Result<Self, String> {
        // SAFETY: the caller's promise.
        unsafe {
            let (commands, (buffer, memory)) = (BufferCommands::load(lookup), Default::default());
            let mut this = Self { device, commands, buffer, memory, words: &[], address: 0 };
            if this.set_up(types).is_none() {
                this.destroy();
                return Err("the driver gave no buffer for its reports".into());
            }
            Ok(this)
        }
    }

    /// # Safety
    /// As for `new`.
    unsafe fn set_up(&mut self, types: &vk::PhysicalDeviceMemoryProperties) -> Option<()> {
        let (device, commands, size) = (self.device, &self.commands, u64::from(WORDS) * 4);
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let (mut buffer, mut needs, mut memory, mut start) =
            (vk::Buffer::null(), Default::default(), vk::DeviceMemory::null(), std::ptr::null_mut());
        // SAFETY: the caller's promise. Each info outlives its call, and the mapping has the buffer's size and is aligned.
        unsafe {
            commands.create?(
                device,
                &vk::BufferCreateInfo::default().size(size).usage(usage),
                null(),
                &mut buffer,
            )
            .result()
            .ok()?;
            self.buffer = buffer;
            commands.requirements?(device, buffer, &mut needs);
            let mut flags =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).push_next(&mut flags);
            commands.allocate?(
                device,
                &info.memory_type_index(memory_type(types, needs.memory_type_bits)?),
                null(),
                &mut memory,
            )
            .result()
            .ok()?;
            self.memory = memory;
            commands.bind?(device, buffer, memory, 0).result().ok()?;
            commands.map?(device, memory, 0, size, Default::default(), &mut start).result().ok()?;
            start.cast::<u32>().write_bytes(0, WORDS as usize);
            self.words = std::slice::from_raw_parts(start.cast(), WORDS as usize);
            self.address = commands.address_khr.or(commands.address)?(
                device,
                &vk::BufferDeviceAddressInfo::default().buffer(buffer),
            );
        }
        Some(())
    }

    pub fn load(&self, word: u32) -> u32 {
        self.words[word as usize].load(SeqCst)
    }

    pub fn store(&self, word: u32, value: u32) {
        self.words[word as usize].store(value, SeqCst);
    }

    pub fn report(&self, slot: u32) -> Option<Report> {
        let start = SLOTS + slot * SLOT_WORDS;
        (self.load(start + KEY) != 0)
            .then(|| Report::from_slot(std::array::from_fn(|at| self.load(start + at as u32))))?
    }

    /// # Safety
    /// The device lives, and no work of it is running.
    pub unsafe fn destroy(self) {
        // SAFETY: the caller's promise, and each handle is ours or null.
        unsafe {
            self.commands.destroy.inspect(|destroy| destroy(self.device, self.buffer, null()));
            self.commands.free.inspect(|free| free(self.device, self.memory, null()));
        }
    }
}

/// The host's own memory keeps its content when the device is lost, and is quick for us to read.
fn memory_type(types: &vk::PhysicalDeviceMemoryProperties, allowed: u32) -> Option<u32> {
    let usual = Memory::DEVICE_LOCAL | Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED;
    let all = (0..).zip(types.memory_types_as_slice().iter().map(|it| it.property_flags));
    let fitting = all.filter(|(index, flags)| {
        allowed >> index & 1 == 1
            && usual.contains(*flags)
            && flags.contains(Memory::HOST_VISIBLE | Memory::HOST_COHERENT)
    });
    fitting
        .min_by_key(|(_, flags)| (flags.contains(Memory::DEVICE_LOCAL), !flags.contains(Memory::HOST_CACHED)))
        .map(|it| it.0)
}
