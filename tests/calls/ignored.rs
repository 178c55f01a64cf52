//! Each row of the table of ignored members, through the loader, with a pointer into a page that is not mapped.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;

use ash::vk::{self, DynamicState as D};
use serde_json::{Value, json};
use spvguard_calls::capture::members_that_may_be_ignored;
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Definition, Element, Shape, Structure};
use spvguard_calls::values;
use spvguard_tests::assembly::compute;
use spvguard_tests::devices::generous;
use spvguard_tests::game::Game;
use spvguard_tests::gpu::infos::{chained, code_of, handle, pointers};
use spvguard_tests::gpu::{Gpu, Setup};
use spvguard_tests::run::Run;

/// In the first page, which is never mapped.
const UNMAPPED: usize = 0x40;

/// Why the driver ignores a member.
#[derive(Clone, Copy, Debug)]
enum Reason {
    Always,
    Dynamic(&'static [D]),
    /// A library of only this subset.
    Subset(u32),
    Discard,
    RenderPass,
    NoAttachments,
    /// No stage has these bits.
    Without(u32),
    Binary,
    /// Each member of this name has this value.
    Set(&'static str, u64),
}

use Reason::*;

const DEPTH_CLAMP_RANGE: D = D::from_raw(values::DYNAMIC_STATE_DEPTH_CLAMP_RANGE_EXT as i32);
const HEAP: Reason = Set("flags", values::SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT);
const NO_OUTPUT: &[Reason] = &[RenderPass, Subset(4), Discard];
const NO_INPUT: &[Reason] = &[RenderPass, Subset(8), Discard];

#[rustfmt::skip]
static ROWS: &[(&Definition, &str, &[Reason])] = &[
    (&VkGraphicsPipelineCreateInfo, "pStages", &[Subset(1), Subset(8)]),
    (&VkGraphicsPipelineCreateInfo, "pVertexInputState", &[Subset(2), Without(1), Dynamic(&[D::VERTEX_INPUT_EXT])]),
    (&VkGraphicsPipelineCreateInfo, "pInputAssemblyState", &[Subset(2), Without(1)]),
    (&VkGraphicsPipelineCreateInfo, "pTessellationState",
        &[Subset(4), Without(6)]),
    (&VkGraphicsPipelineCreateInfo, "pViewportState", &[Subset(4), Discard]),
    (&VkGraphicsPipelineCreateInfo, "pRasterizationState", &[Subset(4)]),
    (&VkGraphicsPipelineCreateInfo, "pMultisampleState", &[Subset(2), Discard]),
    (&VkGraphicsPipelineCreateInfo, "pDepthStencilState", &[Subset(8), Discard, NoAttachments, RenderPass]),
    (&VkGraphicsPipelineCreateInfo, "pColorBlendState", &[Subset(4), Discard, NoAttachments, RenderPass]),
    (&VkGraphicsPipelineCreateInfo, "pDynamicState", &[Subset(0)]),
    (&VkGraphicsPipelineCreateInfo, "layout", &[Subset(1), Subset(8)]),
    (&VkGraphicsPipelineCreateInfo, "renderPass", &[Subset(1)]),
    (&VkPipelineBinaryInfoKHR, "pPipelineBinaries", &[Binary]),
    (&VkGraphicsPipelineCreateInfo, "basePipelineHandle", &[Always]),
    (&VkComputePipelineCreateInfo, "basePipelineHandle", &[Always]),
    (&VkRayTracingPipelineCreateInfoKHR, "basePipelineHandle", &[Always]),
    (&VkRayTracingPipelineCreateInfoNV, "basePipelineHandle", &[Always]),
    (&VkPipelineViewportStateCreateInfo, "pViewports", &[Dynamic(&[D::VIEWPORT]), Dynamic(&[D::VIEWPORT_WITH_COUNT])]),
    (&VkPipelineViewportStateCreateInfo, "pScissors", &[Dynamic(&[D::SCISSOR]), Dynamic(&[D::SCISSOR_WITH_COUNT])]),
    (&VkPipelineViewportWScalingStateCreateInfoNV, "pViewportWScalings",
        &[Dynamic(&[D::VIEWPORT_W_SCALING_NV]), Set("viewportWScalingEnable", 0)]),
    (&VkPipelineViewportShadingRateImageStateCreateInfoNV, "pShadingRatePalettes",
        &[Dynamic(&[D::VIEWPORT_SHADING_RATE_PALETTE_NV]), Set("shadingRateImageEnable", 0)]),
    (&VkPipelineViewportSwizzleStateCreateInfoNV, "pViewportSwizzles", &[Dynamic(&[D::VIEWPORT_SWIZZLE_NV])]),
    (&VkPipelineViewportExclusiveScissorStateCreateInfoNV, "pExclusiveScissors", &[Dynamic(&[D::EXCLUSIVE_SCISSOR_NV])]),
    (&VkPipelineViewportCoarseSampleOrderStateCreateInfoNV, "pCustomSampleOrders", &[Dynamic(&[D::VIEWPORT_COARSE_SAMPLE_ORDER_NV])]),
    (&VkPipelineViewportDepthClampControlCreateInfoEXT, "pDepthClampRange", &[Dynamic(&[DEPTH_CLAMP_RANGE]), Set("depthClampMode", 0)]),
    (&VkPipelineDiscardRectangleStateCreateInfoEXT, "pDiscardRectangles", &[Subset(4), Dynamic(&[D::DISCARD_RECTANGLE_EXT])]),
    (&VkPipelineMultisampleStateCreateInfo, "pSampleMask", &[Dynamic(&[D::SAMPLE_MASK_EXT])]),
    (&VkPipelineSampleLocationsStateCreateInfoEXT, "sampleLocationsInfo",
        &[Dynamic(&[D::SAMPLE_LOCATIONS_EXT]), Set("sampleLocationsEnable", 0)]),
    (&VkPipelineCoverageModulationStateCreateInfoNV, "pCoverageModulationTable",
        &[Dynamic(&[D::COVERAGE_MODULATION_TABLE_NV]), Set("coverageModulationTableEnable", 0)]),
    (&VkPipelineColorBlendStateCreateInfo, "pAttachments",
        &[Dynamic(&[D::COLOR_BLEND_ENABLE_EXT, D::COLOR_BLEND_EQUATION_EXT, D::COLOR_WRITE_MASK_EXT])]),
    (&VkPipelineColorWriteCreateInfoEXT, "pColorWriteEnables", &[Dynamic(&[D::COLOR_WRITE_ENABLE_EXT])]),
    (&VkPipelineRenderingCreateInfo, "pColorAttachmentFormats", NO_OUTPUT),
    (&VkCustomResolveCreateInfoEXT, "pColorAttachmentFormats", NO_OUTPUT),
    (&VkAttachmentSampleCountInfoAMD, "pColorAttachmentSamples", NO_OUTPUT),
    (&VkRenderingAttachmentLocationInfo, "pColorAttachmentLocations", NO_OUTPUT),
    (&VkRenderingInputAttachmentIndexInfo, "pColorAttachmentInputIndices", NO_INPUT),
    (&VkRenderingInputAttachmentIndexInfo, "pDepthInputAttachmentIndex", NO_INPUT),
    (&VkRenderingInputAttachmentIndexInfo, "pStencilInputAttachmentIndex", NO_INPUT),
    (&VkGraphicsPipelineShaderGroupsCreateInfoNV, "pGroups", &[Subset(1)]),
    (&VkGraphicsShaderGroupCreateInfoNV, "pVertexInputState", &[Without(1), Dynamic(&[D::VERTEX_INPUT_EXT])]),
    (&VkGraphicsShaderGroupCreateInfoNV, "pTessellationState", &[Without(6)]),
    (&VkPipelineShaderStageCreateInfo, "module", &[Binary]),
    (&VkPipelineShaderStageCreateInfo, "pName", &[Binary]),
    (&VkPipelineShaderStageCreateInfo, "pSpecializationInfo", &[Binary]),
    (&VkPipelineShaderStageCreateInfo, "pNext", &[Binary]),
    (&VkShaderDescriptorSetAndBindingMappingInfoEXT, "pMappings", &[Set("codeType", 0)]),
    (&VkShaderModuleCreateInfo, "pCode", &[Set("identifierSize", 1)]),
    (&VkShaderCreateInfoEXT, "pCode", &[Set("codeType", 0)]),
    (&VkShaderCreateInfoEXT, "pName", &[Set("codeType", 0)]),
    (&VkShaderCreateInfoEXT, "pSpecializationInfo", &[Set("codeType", 0)]),
    (&VkShaderCreateInfoEXT, "pSetLayouts", &[Set("codeType", 0), HEAP]),
    (&VkShaderCreateInfoEXT, "pPushConstantRanges", &[Set("codeType", 0), HEAP]),
    (&VkDescriptorSetLayoutBinding, "pImmutableSamplers", &[Set("descriptorType", 6)]),
];

/// Between them they have every row's member, and the driver reads each that it ever does.
fn full_infos(code: &[u8]) -> [(&'static Definition, Value); 6] {
    let identifier =
        chained(&VkPipelineShaderStageModuleIdentifierCreateInfoEXT, json!({"identifierSize": 0}));
    let chain = [chained(&VkShaderModuleCreateInfo, code_of(code)), identifier];
    let stages = [1, 2, 4, 16]
        .map(|it| json!({"stage": it, "name": "main", "specializationInfo": {}, "pNext": chain}));
    let group = json!({"stages": stages, "vertexInputState": {}, "tessellationState": {}});
    let graphics = json!({
        "stages": stages, "vertexInputState": {}, "inputAssemblyState": {}, "tessellationState": {},
        "rasterizationState": {}, "depthStencilState": {}, "dynamicState": {},
        "viewportState": {"viewports": [{}], "scissors": [{}], "pNext": [
            chained(&VkPipelineViewportWScalingStateCreateInfoNV, json!({"viewportWScalingEnable": 1, "viewportWScalings": [{}]})),
            chained(&VkPipelineViewportShadingRateImageStateCreateInfoNV, json!({"shadingRateImageEnable": 1, "shadingRatePalettes": [{}]})),
            chained(&VkPipelineViewportSwizzleStateCreateInfoNV, json!({"viewportSwizzles": [{}]})),
            chained(&VkPipelineViewportExclusiveScissorStateCreateInfoNV, json!({"exclusiveScissors": [{}]})),
            chained(&VkPipelineViewportCoarseSampleOrderStateCreateInfoNV, json!({"customSampleOrders": [{}]})),
            chained(&VkPipelineViewportDepthClampControlCreateInfoEXT, json!({"depthClampMode": 1, "depthClampRange": {}})),
        ]},
        "multisampleState": {"rasterizationSamples": 1, "sampleMask": [1], "pNext": [
            chained(&VkPipelineSampleLocationsStateCreateInfoEXT, json!({"sampleLocationsEnable": 1, "sampleLocationsInfo": {"sampleLocations": [{}]}})),
            chained(&VkPipelineCoverageModulationStateCreateInfoNV, json!({"coverageModulationTableEnable": 1, "coverageModulationTable": [1.0]})),
        ]},
        "colorBlendState": {"attachments": [{}], "pNext": [chained(&VkPipelineColorWriteCreateInfoEXT, json!({"colorWriteEnables": [1]}))]},
        "pNext": [
            chained(&VkPipelineRenderingCreateInfo, json!({"colorAttachmentFormats": [37], "depthAttachmentFormat": 126})),
            chained(&VkCustomResolveCreateInfoEXT, json!({"colorAttachmentFormats": [37]})),
            chained(&VkAttachmentSampleCountInfoAMD, json!({"colorAttachmentSamples": [1]})),
            chained(&VkRenderingAttachmentLocationInfo, json!({"colorAttachmentLocations": [0]})),
            chained(&VkRenderingInputAttachmentIndexInfo, json!({"colorAttachmentInputIndices": [0], "depthInputAttachmentIndex": 1, "stencilInputAttachmentIndex": 2})),
            chained(&VkPipelineDiscardRectangleStateCreateInfoEXT, json!({"discardRectangles": [{}]})),
            chained(&VkGraphicsPipelineShaderGroupsCreateInfoNV, json!({"groups": [group]})),
            chained(&VkPipelineBinaryInfoKHR, json!({})),
        ],
    });
    let object = json!({
        "flags": 0, "stage": 32, "codeType": 1, "codeSize": code.len(), "code": code_of(code)["code"], "name": "main",
        "specializationInfo": {}, "setLayouts": ["0"], "pushConstantRanges": [{}],
        "pNext": [chained(&VkShaderDescriptorSetAndBindingMappingInfoEXT, json!({"mappings": [{}]}))],
    });
    [
        (&VkGraphicsPipelineCreateInfo, graphics),
        (&VkShaderCreateInfoEXT, object),
        (&VkComputePipelineCreateInfo, json!({"stage": stages[0]})),
        (&VkRayTracingPipelineCreateInfoKHR, json!({})),
        (&VkRayTracingPipelineCreateInfoNV, json!({})),
        (
            &VkDescriptorSetLayoutCreateInfo,
            json!({"bindings": [{"descriptorType": 0, "descriptorCount": 1, "immutableSamplers": ["0"]}]}),
        ),
    ]
}

fn change_each(json: &mut Value, name: &str, change: &impl Fn(&mut Value)) {
    match json {
        Value::Object(members) => members
            .iter_mut()
            .for_each(|(key, it)| if key == name { change(it) } else { change_each(it, name, change) }),
        Value::Array(items) => items.iter_mut().for_each(|it| change_each(it, name, change)),
        _ => {}
    }
}

impl Reason {
    fn bring_about(self, gpu: &Gpu, info: &mut Value) {
        match self {
            Always => {}
            Dynamic(states) => {
                info["dynamicState"]["dynamicState"] = states.iter().map(|it| it.as_raw()).collect()
            }
            Subset(flags) => {
                let part = chained(&VkGraphicsPipelineLibraryCreateInfoEXT, json!({"flags": flags}));
                info["pNext"].as_array_mut().unwrap().push(part);
                info["flags"] = vk::PipelineCreateFlags::LIBRARY_KHR.as_raw().into();
            }
            Discard => info["rasterizationState"]["rasterizerDiscardEnable"] = 1.into(),
            RenderPass => {
                info["renderPass"] =
                    handle(gpu.create::<vk::RenderPass>(&VkRenderPassCreateInfo, json!({"subpasses": [{}]})));
            }
            NoAttachments => info["pNext"][0] = chained(&VkPipelineRenderingCreateInfo, json!({})),
            Without(bits) => change_each(info, "stages", &|stages| {
                stages.as_array_mut().unwrap().retain(|it| it["stage"].as_u64().unwrap() as u32 & bits == 0);
            }),
            Binary => info["pNext"][7]["pipelineBinaries"] = json!(["1"]),
            Set(name, value) => change_each(info, name, &|it| *it = value.into()),
        }
    }
}

/// Each structure inside this one, with where it lies.
fn with_addresses(structure: &Structure, address: *mut u8) -> Vec<(&Structure, *mut u8)> {
    // SAFETY: `Pointers` has put a pointer there.
    let follow = |at: *mut u8| unsafe { at.cast::<*mut u8>().read() };
    let (mut all, mut link) = (vec![(structure, address)], address);
    for chained in structure.extensions() {
        link = follow(link.wrapping_add(size_of::<usize>()));
        all.extend(with_addresses(chained, link));
    }
    for (member, offset) in structure.definition.members.iter().zip(&structure.definition.layout().offsets) {
        for (index, part) in structure.parts(member.name).enumerate() {
            let (own, size) = (address.wrapping_add(*offset), part.definition.layout().size);
            let first =
                if let Shape::Pointer(_) | Shape::List(..) = member.shape { follow(own) } else { own };
            all.extend(with_addresses(part, first.wrapping_add(index * size)));
        }
    }
    all
}

/// Makes the first create info that has the structure, with garbage in its member.
fn create_with_garbage(gpu: &Gpu, owner: &'static Definition, member: &str, reason: Reason) {
    let code = compute("");
    let has_owner = |(root, info): &(&'static Definition, Value)| {
        let mut found = false;
        Structure::from_json(root, info).unwrap().change_each(&mut |it| found |= it.is(owner));
        found
    };
    let (root, mut info) = full_infos(&code).into_iter().find(has_owner).unwrap();
    reason.bring_about(gpu, &mut info);
    let (structure, memory) = (Structure::from_json(root, &info).unwrap(), pointers(root, &info, &[&code]));
    let offset = match owner.members.iter().zip(&owner.layout().offsets).find(|it| it.0.name == member) {
        Some((it, offset)) => match it.shape {
            Shape::Inline(Element::Struct(inner)) => offset + inner.layout().offsets.last().unwrap(),
            _ => *offset,
        },
        None => size_of::<usize>(),
    };
    for (_, address) in
        with_addresses(&structure, memory.as_ptr().cast_mut().cast()).into_iter().filter(|it| it.0.is(owner))
    {
        // SAFETY: a pointer or a handle lies there, in memory that `memory` owns and no reference covers.
        unsafe { address.add(offset).cast::<usize>().write(UNMAPPED) };
    }
    assert_ne!(gpu.create_from::<vk::Pipeline>(root, memory.as_ptr()), vk::Pipeline::null());
}

fn play(game: impl Fn(&Gpu)) -> Run {
    let device = generous();
    Game::new()
        .on_fake(&device)
        .set("SPVGUARD_DUMP", "all")
        .start(|| game(&Setup::of(&device).create()))
        .wait()
}

#[test]
fn the_rows_here_are_those_of_the_table_and_cover_what_the_registry_does_not_promise() {
    let table: BTreeSet<_> = members_that_may_be_ignored().map(|it| (it.0.name, it.1)).collect();
    assert_eq!(ROWS.iter().map(|it| (it.0.name, it.1)).collect::<BTreeSet<_>>(), table);
    let conditional = ALL
        .iter()
        .flat_map(|it| it.members.iter().filter(|it| it.is_conditional).map(|member| (it.name, member.name)));
    assert_eq!(conditional.filter(|it| !table.contains(it)).collect::<Vec<_>>(), []);
}

#[test]
fn garbage_in_what_the_driver_ignores_is_not_read() {
    let run = play(|gpu| {
        for (owner, member, reason) in ROWS.iter().flat_map(|row| row.2.iter().map(|it| (row.0, row.1, *it)))
        {
            std::fs::write("last", format!("{owner:?}::{member}, {reason:?}")).unwrap();
            create_with_garbage(gpu, owner, member, reason);
        }
    });
    let last = std::fs::read_to_string(run.home().join("last")).unwrap();
    assert!(run.status.success(), "{}, at {last}\n{}", run.status, run.stderr());
    // A handle that is read and names nothing would stand there as this.
    assert!(!run.text("calls.jsonl").contains("ffffffffffffffff"));
}

#[test]
fn without_its_reason_each_pointer_is_read() {
    let is_pointer = |(owner, member, _): &&(&Definition, &str, &[Reason])| {
        let is_handle =
            |it: &spvguard_calls::model::Member| matches!(it.shape, Shape::Inline(Element::Handle(_)));
        *member != "pPipelineBinaries" && !owner.members.iter().any(|it| it.name == *member && is_handle(it))
    };
    for &(owner, member, _) in ROWS.iter().filter(is_pointer) {
        let run = play(|gpu| create_with_garbage(gpu, owner, member, Always));
        assert_eq!(run.status.signal(), Some(libc::SIGSEGV), "{owner:?}::{member}");
    }
}
