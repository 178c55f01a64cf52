//! An entry point with each size of subgroup that a GPU may give it.

use spirv::BuiltIn;
use spvguard_calls::device::Property;
use spvguard_calls::{Device, Stage};

use super::Analysis;
use crate::flow::{BlockId, Program, TooLarge};

/// Vulkan allows no larger one.
const LARGEST_SUBGROUP: u64 = 128;

pub(super) struct SubgroupSizes<'a> {
    pub largest: Option<u64>,
    /// From the smallest size. It is empty where the code does not ask for the size, or the GPU does not tell it.
    pub analyses: Vec<Analysis<'a>>,
}

impl<'a> SubgroupSizes<'a> {
    /// `stage` is `None` for a module, which may get any size that the GPU has.
    pub fn of(analysis: &Analysis<'a>, device: &Device, stage: Option<&Stage>) -> Result<Self, TooLarge> {
        let (program, usual) = (analysis.program, device.limit(Property::subgroupSize));
        let [smallest, largest] = match stage.map(|it| it.subgroups) {
            Some(subgroups) if subgroups.required_size.is_some() => {
                [subgroups.required_size.map(u64::from); 2]
            }
            Some(subgroups) if !subgroups.may_vary && program.module.version() < (1, 6) => [usual; 2],
            // Without VK_EXT_subgroup_size_control, there is only one size.
            _ => [
                device.limit(Property::minSubgroupSize).or(usual).min(usual),
                device.limit(Property::maxSubgroupSize).max(usual),
            ],
        };
        let asks = [BuiltIn::SubgroupSize, BuiltIn::NumSubgroups]
            .iter()
            .any(|it| program.inputs.built_in(*it).is_some());
        let sizes = (0..=LARGEST_SUBGROUP.ilog2())
            .map(|it| Some(1 << it))
            .filter(|it| asks && (smallest..=largest).contains(it));
        let analyses =
            sizes.map(|subgroup_size| Analysis::of(Program { subgroup_size, ..program }, |_| true));
        Ok(Self { largest, analyses: analyses.collect::<Result<_, _>>()? })
    }

    /// False where a branch on the size keeps the block from running with any of them. Blocks have the same ids in each.
    pub fn can_run(&self, block: BlockId) -> bool {
        self.analyses.is_empty() || self.analyses.iter().any(|it| it.flow.folded.can_run(block))
    }

    pub fn can_run_with_the_largest(&self, block: BlockId) -> bool {
        self.analyses.last().is_none_or(|it| it.flow.folded.can_run(block))
    }
}
