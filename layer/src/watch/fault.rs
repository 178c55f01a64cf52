//! What `VK_EXT_device_fault` says of a lost device.

use std::ffi::{CStr, FromBytesUntilNulError};
use std::ptr;

use ash::vk;
use spvguard_calls::Fault;

/// The limit on addresses, and on the vendor's codes.
const MOST_ENTRIES: u32 = 64;

pub struct FaultQuery(vk::Device, vk::PFN_vkGetDeviceFaultInfoEXT);

impl FaultQuery {
    /// # Safety
    /// The device has the feature `deviceFault` enabled, and outlives this. `lookup` gives its commands.
    pub unsafe fn new(device: vk::Device, lookup: impl Fn(&CStr) -> vk::PFN_vkVoidFunction) -> Option<Self> {
        let command = lookup(c"vkGetDeviceFaultInfoEXT")?;
        // SAFETY: that is the type of the command.
        Some(Self(device, unsafe {
            std::mem::transmute::<unsafe extern "system" fn(), vk::PFN_vkGetDeviceFaultInfoEXT>(command)
        }))
    }

    /// Only for a device that is lost.
    pub fn ask(&self) -> Option<Fault> {
        let (&Self(device, query), mut counts) = (self, vk::DeviceFaultCountsEXT::default());
        // SAFETY: without the last argument it only fills in the counts.
        unsafe { query(device, &mut counts, ptr::null_mut()) }.result().ok()?;
        let sizes = [counts.address_info_count, counts.vendor_info_count].map(|it| it.min(MOST_ENTRIES));
        let mut addresses = vec![vk::DeviceFaultAddressInfoEXT::default(); sizes[0] as usize];
        let mut codes = vec![vk::DeviceFaultVendorInfoEXT::default(); sizes[1] as usize];
        let mut counts =
            vk::DeviceFaultCountsEXT::default().address_info_count(sizes[0]).vendor_info_count(sizes[1]);
        let mut info = vk::DeviceFaultInfoEXT {
            p_address_infos: if addresses.is_empty() { ptr::null_mut() } else { addresses.as_mut_ptr() },
            p_vendor_infos: if codes.is_empty() { ptr::null_mut() } else { codes.as_mut_ptr() },
            ..Default::default()
        };
        // SAFETY: each array is null or has the room that its count says.
        (unsafe { query(device, &mut counts, &mut info) }.as_raw() >= 0).then_some(())?;

        let text =
            |it: Result<&CStr, FromBytesUntilNulError>| it.unwrap_or_default().to_string_lossy().into_owned();
        let addresses = addresses.iter().take(counts.address_info_count as usize).map(|it| {
            let kind = format!("{:?}", it.address_type).to_lowercase().replace('_', " ");
            format!("{kind} at {:#x}, to within {} bytes", it.reported_address, it.address_precision)
        });
        let codes = codes.iter().take(counts.vendor_info_count as usize).map(|it| {
            format!(
                "{} (code {:#x}, data {:#x})",
                text(it.description_as_c_str()),
                it.vendor_fault_code,
                it.vendor_fault_data
            )
        });
        Some(Fault {
            description: text(info.description_as_c_str()),
            details: addresses.chain(codes).collect(),
        })
    }
}
