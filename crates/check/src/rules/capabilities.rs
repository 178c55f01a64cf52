//! Declared capabilities and SPIR-V extensions, against what the device has enabled.

use spvguard_calls::Device;

use super::limits_of_checking::UNKNOWN_VALUE;
use super::{Findings, Fix, ModuleView, Rule, rules};
use crate::generated::requirements::{CAPABILITIES, SPIRV_EXTENSIONS};
use crate::requirement::Requirement;
use spirv::{Capability, Instruction, Kind, Op, is_newer_extension};

rules! {
    CAPABILITY_KNOWN: ["VkShaderModuleCreateInfo-pCode-08739", "VkShaderCreateInfoEXT-pCode-08739"],
        "The module declares a capability that no Vulkan device has.",
        "compile the shader for Vulkan, and leave the capability out";
    CAPABILITY_ENABLED: ["VkShaderModuleCreateInfo-pCode-08740", "VkShaderCreateInfoEXT-pCode-08740"],
        "The module declares a capability that the device was not created with.",
        Fix::Enable("enable it in vkCreateDevice, or emit the capability only where it is enabled");
    EXTENSION_KNOWN: ["VkShaderModuleCreateInfo-pCode-08741", "VkShaderCreateInfoEXT-pCode-08741"],
        "The module declares a SPIR-V extension that no Vulkan device has.",
        "compile the shader for Vulkan, and leave the extension out";
    EXTENSION_ENABLED: ["VkShaderModuleCreateInfo-pCode-08742", "VkShaderCreateInfoEXT-pCode-08742"],
        "The module declares a SPIR-V extension that the device was not created with.",
        Fix::Enable("enable it in vkCreateDevice, or emit the extension only where it is enabled");
}

struct Declared<'a> {
    instruction: Instruction<'a>,
    what: String,
    needs: Option<&'static [Requirement]>,
    /// Vulkan may have taken it up since our tables were made.
    may_be_newer: bool,
}

pub(super) fn check(&ModuleView { module, device, .. }: &ModuleView, findings: &mut Findings) {
    let extensions = module.all(Op::Extension).map(|instruction| {
        let name = instruction.text(0);
        let needs = SPIRV_EXTENSIONS.iter().find(|row| row.0 == name).map(|row| row.1);
        // The registry lists this one's capability, and forgets the extension.
        let needs = needs.or((name == "SPV_AMDX_shader_enqueue")
            .then_some(&[Requirement::Extension("VK_AMDX_shader_enqueue")]));
        let may_be_newer = needs.is_none() && is_newer_extension(&name);
        Declared { instruction, what: format!("the extension {name}"), needs, may_be_newer }
    });
    let extensions: Vec<_> = extensions.collect();
    // A new extension may bring an old capability to Vulkan.
    let has_newer_extension = extensions.iter().any(|it| it.may_be_newer);
    for instruction in module.all(Op::Capability) {
        let Some(capability) = instruction.word(0).map(Capability) else { continue };
        let what = format!("the capability {capability}");
        let Some(definition) = Kind::Capability.definition(capability.0) else {
            findings.add(&UNKNOWN_VALUE, format!("{what} is newer than our tables")).at(instruction);
            continue;
        };
        let needs = CAPABILITIES.iter().find(|row| row.0 == capability).map(|row| row.1);
        let may_be_newer = has_newer_extension || definition.is_newer_than_validator();
        let declared = Declared { instruction, what, needs, may_be_newer };
        declared.check(device, [&CAPABILITY_KNOWN, &CAPABILITY_ENABLED], findings);
    }
    extensions.iter().for_each(|it| it.check(device, [&EXTENSION_KNOWN, &EXTENSION_ENABLED], findings));
}

impl Declared<'_> {
    fn check(&self, device: &Device, [known, enabled]: [&Rule; 2], findings: &mut Findings) {
        let what = &self.what;
        let (rule, message) = match self
            .needs
            .map(|needs| (Requirement::any_is_met(needs, device), Requirement::list(needs)))
        {
            Some((Some(true), _)) => return,
            Some((Some(false), needs)) => {
                let names = Requirement::names(self.needs.unwrap_or_default());
                findings.add(enabled, format!("{what} needs {needs}")).needing(names).at(self.instruction);
                return;
            }
            Some((None, needs)) => {
                (&UNKNOWN_VALUE, format!("{what} needs {needs}, and the device does not say"))
            }
            None if device.is_newer_than_tables() => (
                &UNKNOWN_VALUE,
                format!("{what} is not in our tables, and the device is newer than they are"),
            ),
            None if device.extras.has_future_extensions && self.may_be_newer => {
                (&UNKNOWN_VALUE, format!("{what} is newer than our tables"))
            }
            None => (known, format!("{what} is not part of Vulkan")),
        };
        findings.add(rule, message).at(self.instruction);
    }
}
