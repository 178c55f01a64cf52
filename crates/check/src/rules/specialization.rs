//! The specialization map's own rules.

use foldhash::HashSet;
use spvguard_calls::{MapEntry, Specialization};

use super::{Findings, rules};
use spirv::Module;

rules! {
    HAS_ENTRIES: ["VkSpecializationInfo-pMapEntries-parameter"],
        "A specialization counts entries but points to none.",
        "set pMapEntries, and keep the array alive until the call returns";
    HAS_DATA: ["VkSpecializationInfo-pData-parameter"],
        "A specialization has a data size but no data.",
        "set pData, and keep the data alive until the call returns";
    STARTS_INSIDE: ["VkSpecializationInfo-offset-00773"],
        "A map entry starts outside the data.",
        "give dataSize and each offset in bytes";
    ENDS_INSIDE: ["VkSpecializationInfo-pMapEntries-00774"],
        "A map entry ends outside the data.",
        "give dataSize in bytes, for all the values together";
    UNIQUE: ["VkSpecializationInfo-constantID-04911"],
        "Two map entries set the same constant.",
        "give each constant one entry";
    SIZE: ["VkSpecializationMapEntry-constantID-00776"],
        "A map entry is not as large as its constant.",
        "use the size of the shader's type; a Boolean is a VkBool32 of 4 bytes";
    STILL_VALID: ["VkPipelineShaderStageCreateInfo-pSpecializationInfo-06849", "VkShaderCreateInfoEXT-pCode-08460"],
        "The module is valid as written, but not with these specialization values.",
        "look for a value that makes an array empty, or lets it run into the next member";
}

pub(super) fn check(module: &Module, specialization: &Specialization, findings: &mut Findings) {
    let data_size = specialization.data_size;
    if specialization.lacks_entries {
        findings.add(&HAS_ENTRIES, "mapEntryCount is not 0, and pMapEntries is null");
    }
    if specialization.lacks_data {
        findings.add(&HAS_DATA, format!("dataSize is {data_size}, and pData is null"));
    }

    let mut seen = HashSet::default();
    for &MapEntry { constant_id: id, offset, size, .. } in &specialization.entries {
        if u64::from(offset) >= data_size {
            findings.add(
                &STARTS_INSIDE,
                format!("constant {id} starts at byte {offset}; dataSize is {data_size}"),
            );
        } else if size > data_size - u64::from(offset) {
            findings.add(
                &ENDS_INSIDE,
                format!("constant {id} takes {size} bytes from byte {offset}; dataSize is {data_size}"),
            );
        }
        if !seen.insert(id) {
            findings.add(&UNIQUE, format!("constant {id} has more than one map entry"));
        }
    }

    let entries = specialization.by_constant_id();
    for constant in module.spec_constants() {
        let (id, size) = (constant.constant_id, constant.size());
        if let Some(entry) = entries.get(&id).filter(|entry| entry.size != size) {
            findings
                .add(&SIZE, format!("constant {id} takes {size} bytes; its map entry gives {}", entry.size))
                .at(constant.declaration);
        }
    }
}
