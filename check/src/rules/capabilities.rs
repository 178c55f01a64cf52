//! Declared capabilities and SPIR-V extensions, against what the device has enabled.

use super::limits_of_checking::UNKNOWN_VALUE;
use super::{Findings, ModuleView, Rule, rules};
use crate::Device;
use crate::device::Requirement;
use crate::generated::requirements::{CAPABILITIES, SPIRV_EXTENSIONS};
use crate::spirv::{Capability, Instruction, Kind, Op};

rules! {
    CAPABILITY_KNOWN: ["VkShaderModuleCreateInfo-pCode-08739", "VkShaderCreateInfoEXT-pCode-08739"],
        "The module declares a capability that no Vulkan device has.",
        "compile the shader for Vulkan, and leave the capability out";
    CAPABILITY_ENABLED: ["VkShaderModuleCreateInfo-pCode-08740", "VkShaderCreateInfoEXT-pCode-08740"],
        "The module declares a capability that the device was not created with.",
        "enable it in vkCreateDevice, or emit the capability only where it is enabled";
    EXTENSION_KNOWN: ["VkShaderModuleCreateInfo-pCode-08741", "VkShaderCreateInfoEXT-pCode-08741"],
        "The module declares a SPIR-V extension that no Vulkan device has.",
        "compile the shader for Vulkan, and leave the extension out";
    EXTENSION_ENABLED: ["VkShaderModuleCreateInfo-pCode-08742", "VkShaderCreateInfoEXT-pCode-08742"],
        "The module declares a SPIR-V extension that the device was not created with.",
        "enable it in vkCreateDevice, or emit the extension only where it is enabled";
}

struct Declared<'a> {
    instruction: Instruction<'a>,
    what: String,
    needs: Option<&'static [Requirement]>,
}

pub(super) fn check(&ModuleView { module, device, .. }: &ModuleView, findings: &mut Findings) {
    for instruction in module.all(Op::Capability) {
        let Some(capability) = instruction.word(0).map(Capability) else { continue };
        // A number beyond the grammar goes to a newer validator, or is reported as too new.
        if Kind::Capability.definition(capability.0).is_some() {
            let needs = CAPABILITIES.iter().find(|row| row.0 == capability).map(|row| row.1);
            let declared = Declared { instruction, what: format!("the capability {capability}"), needs };
            declared.check(device, [&CAPABILITY_KNOWN, &CAPABILITY_ENABLED], findings);
        }
    }
    for instruction in module.all(Op::Extension) {
        let name = instruction.text(0);
        let needs = SPIRV_EXTENSIONS.iter().find(|row| row.0 == name).map(|row| row.1);
        let declared = Declared { instruction, what: format!("the extension {name}"), needs };
        declared.check(device, [&EXTENSION_KNOWN, &EXTENSION_ENABLED], findings);
    }
}

impl Declared<'_> {
    fn check(&self, device: &Device, [known, enabled]: [&Rule; 2], findings: &mut Findings) {
        let what = &self.what;
        let (rule, message) =
            match self.needs.map(|needs| (device.meets_any(needs), Requirement::list(needs))) {
                Some((Some(true), _)) => return,
                Some((Some(false), needs)) => (enabled, format!("{what} needs {needs}")),
                Some((None, needs)) => {
                    (&UNKNOWN_VALUE, format!("{what} needs {needs}, and the device does not say"))
                }
                None if device.is_newer_than_tables() => (
                    &UNKNOWN_VALUE,
                    format!("{what} is not in our tables, and the device is newer than they are"),
                ),
                None => (known, format!("{what} is not part of Vulkan")),
            };
        findings.add(rule, message).at(self.instruction);
    }
}
