//! Which driver a device has, and its version.

use std::fmt;

use super::{Device, Property};

/// The drivers whose bugs are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Amd,
    Anv,
    Arm,
    Imagination,
    IntelWindows,
    MoltenVk,
    Nvidia,
    Qualcomm,
    Radv,
    Samsung,
}

/// Each with its `VkDriverId`, and what a message calls it.
const DRIVERS: [(Driver, &str, &str); 10] = [
    (Driver::Amd, "VK_DRIVER_ID_AMD_PROPRIETARY", "AMD's own driver"),
    (Driver::Anv, "VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA", "Mesa's ANV"),
    (Driver::Arm, "VK_DRIVER_ID_ARM_PROPRIETARY", "Arm's driver"),
    (Driver::Imagination, "VK_DRIVER_ID_IMAGINATION_PROPRIETARY", "Imagination's driver"),
    (Driver::IntelWindows, "VK_DRIVER_ID_INTEL_PROPRIETARY_WINDOWS", "Intel's Windows driver"),
    (Driver::MoltenVk, "VK_DRIVER_ID_MOLTENVK", "MoltenVK"),
    (Driver::Nvidia, "VK_DRIVER_ID_NVIDIA_PROPRIETARY", "NVIDIA's driver"),
    (Driver::Qualcomm, "VK_DRIVER_ID_QUALCOMM_PROPRIETARY", "Qualcomm's driver"),
    (Driver::Radv, "VK_DRIVER_ID_MESA_RADV", "Mesa's RADV"),
    (Driver::Samsung, "VK_DRIVER_ID_SAMSUNG_PROPRIETARY", "Samsung's driver"),
];

/// Major, minor and patch, as the driver's vendor writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DriverVersion(pub [u32; 3]);

impl Driver {
    pub fn of(device: &Device) -> Option<Self> {
        let id = device.text(Property::driverID)?;
        DRIVERS.iter().find(|row| row.1 == id).map(|row| row.0)
    }

    /// The name of its `VkDriverId`.
    pub fn id(self) -> &'static str {
        self.row().1
    }

    fn row(self) -> &'static (Self, &'static str, &'static str) {
        DRIVERS.iter().find(|row| row.0 == self).expect("each driver has a row")
    }

    /// `None` where a `driverVersion` does not hold the number that releases go by.
    fn unpack(self, packed: u32) -> Option<[u32; 3]> {
        /// Arm's early drivers hold a hash, which reads as larger numbers than any release has.
        const LARGEST_OF_ARM: u32 = 100;
        let usual @ [major, minor, _] = [packed >> 22, packed >> 12 & 0x3ff, packed & 0xfff];
        match self {
            Self::Anv | Self::Radv | Self::Samsung => Some(usual),
            Self::Arm => Some(usual).filter(|_| major.max(minor) <= LARGEST_OF_ARM),
            Self::Qualcomm => Some(usual).filter(|_| major >= 512),
            Self::Nvidia => Some([major, packed >> 14 & 0xff, packed >> 6 & 0xff]),
            Self::IntelWindows => Some([packed >> 14, packed & 0x3fff, 0]),
            Self::MoltenVk => Some([packed / 10_000, packed / 100 % 100, packed % 100]),
            Self::Amd | Self::Imagination => None,
        }
    }

    /// Whether the first dotted number of its `driverInfo` is its release. For AMD that is Adrenalin's.
    fn spells_its_version(self) -> bool {
        !matches!(self, Self::Arm | Self::Imagination | Self::Qualcomm)
    }
}

impl DriverVersion {
    /// The profiles that vulkan.gpuinfo.org exports have no `driverVersion`, so `driverInfo` is read too.
    pub fn of(device: &Device) -> Option<Self> {
        let driver = Driver::of(device)?;
        let packed = device.limit(Property::driverVersion).and_then(|it| u32::try_from(it).ok());
        let info = device.text(Property::driverInfo).filter(|_| driver.spells_its_version());
        packed.and_then(|it| driver.unpack(it)).or_else(|| first_dotted_number(info?)).map(Self)
    }
}

fn first_dotted_number(text: &str) -> Option<[u32; 3]> {
    text.split(|it: char| !it.is_ascii_digit() && it != '.').find_map(|word| {
        let mut parts = word.split('.').map(|it| it.parse().ok());
        Some([parts.next()??, parts.next()??, parts.next().flatten().unwrap_or(0)])
    })
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.row().2)
    }
}

impl fmt::Display for DriverVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_driver_has_its_own_way_to_give_a_version() {
        for (driver, packed, info, expected) in [
            (Driver::Qualcomm, Some(2_150_252_611_u32), "", Some("512.676.67")),
            (Driver::Qualcomm, Some(54_185_879), "Compiler Version: EV031.32.02.17", None),
            (Driver::Arm, Some(205_524_992), "", Some("49.1.0")),
            (Driver::Arm, Some(0xaa9c_4b29), "v1.r12p0", None),
            (Driver::Nvidia, Some(551 << 22 | 86 << 14), "", Some("551.86.0")),
            (Driver::IntelWindows, Some(101 << 14 | 7079), "", Some("101.7079.0")),
            (Driver::MoltenVk, Some(10_401), "", Some("1.4.1")),
            (Driver::Radv, Some(100_671_493), "", Some("24.2.5")),
            (Driver::Radv, None, "Mesa 26.2.0-devel (git-304324eb28)", Some("26.2.0")),
            (Driver::Amd, Some(2 << 22 | 353), "25.9.1 (LLPC)", Some("25.9.1")),
            (Driver::Nvidia, None, "610.62", Some("610.62.0")),
            (Driver::Nvidia, None, "", None),
        ] {
            let mut device = Device::default();
            device.properties.insert(Property::driverID, driver.id().into());
            device.properties.insert(Property::driverInfo, info.into());
            device.properties.extend(packed.map(|it| (Property::driverVersion, it.into())));
            assert_eq!(DriverVersion::of(&device).map(|it| it.to_string()).as_deref(), expected);
        }
    }
}
