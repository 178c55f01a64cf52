//! What a driver says of a pipeline that it has compiled.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::vk::{self, Handle as _, PipelineExecutableStatisticFormatKHR as Format};
use spvguard_calls::Handle;
use spvguard_calls::device::Feature;

use super::Compiler;
use crate::Executable;

pub const EXTENSION: &str = "VK_KHR_pipeline_executable_properties";
pub const FEATURE: Feature = Feature::pipelineExecutableInfo;

impl Compiler {
    pub(super) fn statistics(&self, pipeline: Handle) -> Vec<Executable> {
        let commands =
            ash::khr::pipeline_executable_properties::Device::new(&self.local.instance, &self.device);
        let pipeline = vk::Pipeline::from_raw(pipeline);
        // SAFETY: the device has the feature, and the pipeline was made to capture its statistics.
        let all = unsafe {
            commands.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline))
        };
        let executables = (0..).zip(all.unwrap_or_default()).map(|(index, executable)| {
            let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
            // SAFETY: as above, and the index is one of the pipeline's.
            let values = unsafe { commands.get_pipeline_executable_statistics(&info) }.unwrap_or_default();
            let values = values.iter().map(|it| (text(it.name_as_c_str()), number(it))).collect();
            Executable { name: text(executable.name_as_c_str()), values }
        });
        executables.collect()
    }

    /// Every form of each executable that the driver gives as text.
    pub(super) fn listing(&self, pipeline: Handle, executables: &[Executable]) -> String {
        let commands =
            ash::khr::pipeline_executable_properties::Device::new(&self.local.instance, &self.device);
        let mut listing = String::new();
        for (index, Executable { name, .. }) in (0..).zip(executables) {
            let info = vk::PipelineExecutableInfoKHR::default()
                .pipeline(vk::Pipeline::from_raw(pipeline))
                .executable_index(index);
            // SAFETY: the pipeline was made to capture these, and the index is one of its own. This gives only their sizes.
            let mut forms = unsafe { commands.get_pipeline_executable_internal_representations(&info) }
                .unwrap_or_default();
            let mut buffers = Vec::from_iter(forms.iter().map(|it| vec![0u8; it.data_size + 1]));
            forms
                .iter_mut()
                .zip(&mut buffers)
                .for_each(|(form, buffer)| form.p_data = buffer.as_mut_ptr().cast());
            let (fill, mut count) =
                (commands.fp().get_pipeline_executable_internal_representations_khr, forms.len() as u32);
            // SAFETY: as above, and each form points to a buffer of its size.
            _ = unsafe { fill(self.device.handle(), &info, &mut count, forms.as_mut_ptr()) };
            for (form, buffer) in forms.iter().zip(&buffers).filter(|it| it.0.is_text == vk::TRUE) {
                listing += &format!(
                    "== {name}: {}\n{}\n",
                    text(form.name_as_c_str()),
                    text(CStr::from_bytes_until_nul(buffer))
                );
            }
        }
        listing
    }
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}

fn number(statistic: &vk::PipelineExecutableStatisticKHR) -> f64 {
    // SAFETY: the format says which member holds the value.
    unsafe {
        match statistic.format {
            Format::BOOL32 => statistic.value.b32.into(),
            Format::INT64 => statistic.value.i64 as f64,
            Format::UINT64 => statistic.value.u64 as f64,
            _ => statistic.value.f64,
        }
    }
}
