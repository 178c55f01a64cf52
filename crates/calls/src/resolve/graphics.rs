//! A graphics pipeline's fixed-function state. What the driver ignores is absent from the create info.

use ash::vk::{self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Subset};

use super::render_pass::{Subpass, has_external_format};
use super::{Meaning, Uses};
use crate::capture::subset;
use crate::model::structures::*;
use crate::model::{Definition, Structure, Value};
use crate::pipeline::{Attribute, Blend, ColorTarget, FragmentState, State, Unknown};

struct Reader<'a> {
    info: &'a Structure,
    subset: Subset,
    dynamic: Vec<u64>,
    has_render_pass: bool,
    /// `None` also for a render pass that is not known.
    subpass: Option<&'a Subpass>,
}

pub fn state(info: &Structure, is_or_links_library: bool, uses: Uses) -> State {
    let part = info.chained(&VkGraphicsPipelineLibraryCreateInfoEXT);
    let reader = Reader {
        info,
        subset: subset(part.map(|it| it.word("flags")), is_or_links_library),
        dynamic: info.part("pDynamicState").into_iter().flat_map(|it| it.numbers("pDynamicStates")).collect(),
        has_render_pass: info.is_set("renderPass"),
        subpass: match uses.get(info.number("renderPass")) {
            Meaning::RenderPass(subpasses) => subpasses.get(info.word("subpass") as usize),
            _ => None,
        },
    };
    reader.state()
}

pub fn attributes(input: &Structure) -> Vec<Attribute> {
    let all = input.parts("pVertexAttributeDescriptions");
    all.map(|it| Attribute { location: it.word("location"), format: it.enumerant("format") }).collect()
}

impl<'a> Reader<'a> {
    fn is_static(&self, state: Dynamic) -> bool {
        !self.dynamic.contains(&(state.as_raw() as u64))
    }

    fn with_static(&self, member: &str, state: Dynamic) -> Option<&'a Structure> {
        self.info.part(member).filter(|_| self.is_static(state))
    }

    /// A structure of dynamic rendering, where this create info has the subset that reads it.
    fn rendering(&self, definition: &Definition, subset: Subset) -> Option<&'a Structure> {
        self.info.chained(definition).filter(|_| !self.has_render_pass && self.subset.contains(subset))
    }

    fn unknown_in(&self, members: &[&str]) -> Unknown {
        let own = members.iter().find_map(|member| self.info.part(member)?.unknown_anywhere());
        own.or(self.subpass.and_then(|it| it.unknown))
    }

    fn state(&self) -> State {
        let has_geometry = self.subset.contains(Subset::PRE_RASTERIZATION_SHADERS);
        let (input, assembly) = (
            self.with_static("pVertexInputState", Dynamic::VERTEX_INPUT_EXT),
            self.info.part("pInputAssemblyState"),
        );
        let discards = self
            .with_static("pRasterizationState", Dynamic::RASTERIZER_DISCARD_ENABLE)
            .is_some_and(|it| it.is_set("rasterizerDiscardEnable"));
        let stream = self.with_static("pRasterizationState", Dynamic::RASTERIZATION_STREAM_EXT).map(|it| {
            it.chained(&VkPipelineRasterizationStateStreamCreateInfoEXT)
                .map_or(0, |it| it.word("rasterizationStream"))
        });
        let viewports = self.with_static("pViewportState", Dynamic::VIEWPORT_WITH_COUNT);
        let views = self.rendering(&VkPipelineRenderingCreateInfo, Subset::PRE_RASTERIZATION_SHADERS);
        let has_output = self.subset.contains(Subset::FRAGMENT_OUTPUT_INTERFACE) && !discards;
        let is_external = match self.has_render_pass {
            true => self.subpass.is_some_and(|it| it.resolves_to_external_format),
            false => has_external_format(self.info),
        };
        State {
            attributes: input.map(attributes),
            unknown_in_vertex_input: input.and_then(Structure::unknown_anywhere),
            topology: assembly.map(|it| it.enumerant("topology")),
            is_topology_dynamic: assembly.is_some() && !self.is_static(Dynamic::PRIMITIVE_TOPOLOGY),
            discards,
            stream,
            has_several_viewports: viewports.is_some_and(|it| it.word("viewportCount") > 1),
            view_mask: (self.subpass.filter(|_| has_geometry).map(|it| it.view_mask))
                .or(views.map(|it| it.word("viewMask")))
                .unwrap_or(0),
            has_render_pass: (has_geometry || self.subset.contains(Subset::FRAGMENT_SHADER))
                .then_some(self.has_render_pass),
            has_external_format: has_output && is_external,
            unknown_before_fragments: self.unknown_in(&[
                "pInputAssemblyState",
                "pViewportState",
                "pRasterizationState",
            ]),
            fragment: if discards { FragmentState::default() } else { self.fragment_state(has_output) },
        }
    }

    fn fragment_state(&self, has_output: bool) -> FragmentState {
        use vk::PipelineDepthStencilStateCreateFlags as TestFlags;
        let ordered = TestFlags::RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_EXT
            | TestFlags::RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_EXT;
        let subpass = self.subpass.filter(|_| self.subset.contains(Subset::FRAGMENT_SHADER));
        let formats = self.rendering(&VkPipelineRenderingCreateInfo, Subset::FRAGMENT_OUTPUT_INTERFACE);
        let samples = self.info.part("pMultisampleState");
        let alpha_to_coverage = (self
            .with_static("pMultisampleState", Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT))
        .filter(|_| has_output)
        .map(|it| it.is_set("alphaToCoverageEnable"));
        let locations = self
            .with_static("pMultisampleState", Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT)
            .and_then(|it| it.chained(&VkPipelineSampleLocationsStateCreateInfoEXT));
        let stencil = self.with_static("pDepthStencilState", Dynamic::STENCIL_WRITE_MASK);
        // With its own indices, any may have an attachment.
        let is_remapped = self.info.chained(&VkRenderingInputAttachmentIndexInfo).is_some();
        FragmentState {
            input_attachment_limit: (is_remapped.then_some(u32::MAX))
                .or((has_output && !self.has_render_pass)
                    .then(|| formats.map_or(0, |it| it.word("colorAttachmentCount")))),
            input_attachments: subpass.map(|it| it.inputs.clone()),
            colors: has_output.then(|| self.colors(formats)).flatten().unwrap_or_default(),
            has_fragment_region: subpass.is_some_and(|it| it.has_fragment_region),
            shades_only_some_samples: samples.is_some_and(|it| {
                it.is_set("sampleShadingEnable") && f32::from_bits(it.word("minSampleShading")) < 1.0
            }),
            has_alpha_to_coverage: alpha_to_coverage == Some(true),
            lacks_alpha_to_coverage: alpha_to_coverage == Some(false),
            has_sample_locations: locations.is_some_and(|it| it.is_set("sampleLocationsEnable")),
            orders_depth_or_stencil_access: (self.info.part("pDepthStencilState"))
                .is_some_and(|it| it.word("flags") & ordered.as_raw() != 0),
            writes_depth: self
                .with_static("pDepthStencilState", Dynamic::DEPTH_WRITE_ENABLE)
                .is_some_and(|it| it.is_set("depthWriteEnable")),
            writes_stencil: stencil.is_some_and(|it| {
                it.parts("front").chain(it.parts("back")).any(|face| face.is_set("writeMask"))
            }),
            unknown: self.unknown_in(&["pMultisampleState", "pDepthStencilState", "pColorBlendState"]),
        }
    }

    /// `None` where a command may turn any of them off.
    fn colors(&self, rendering: Option<&Structure>) -> Option<Vec<ColorTarget>> {
        let blending = self.with_static("pColorBlendState", Dynamic::COLOR_WRITE_MASK_EXT)?;
        let formats = match self.subpass {
            Some(subpass) => subpass.colors.clone(),
            None => rendering?.numbers("pColorAttachmentFormats").map(|it| it as i32).collect(),
        };
        self.is_static(Dynamic::COLOR_WRITE_ENABLE_EXT).then_some(())?;
        let item = |list: Option<&[Value]>, index: u32| list?.get(index as usize)?.number();
        let enables =
            blending.chained(&VkPipelineColorWriteCreateInfoEXT).and_then(|it| it.list("pColorWriteEnables"));
        let locations = self.rendering(&VkRenderingAttachmentLocationInfo, Subset::FRAGMENT_OUTPUT_INTERFACE);
        let locations = locations.and_then(|it| it.list("pColorAttachmentLocations"));
        let states = [
            Dynamic::COLOR_BLEND_ENABLE_EXT,
            Dynamic::COLOR_BLEND_EQUATION_EXT,
            Dynamic::COLOR_BLEND_ADVANCED_EXT,
            Dynamic::LOGIC_OP_ENABLE_EXT,
        ];
        let may_blend = states.iter().all(|it| self.is_static(*it)) && !blending.is_set("logicOpEnable");

        let targets =
            (0..).zip(formats).zip(blending.parts("pAttachments")).map(|((attachment, format), it)| {
                ColorTarget {
                    attachment,
                    location: item(locations, attachment).map_or(attachment, |it| it as u32),
                    format,
                    write_mask: if item(enables, attachment) == Some(0) {
                        0
                    } else {
                        it.word("colorWriteMask")
                    },
                    blend: (may_blend && it.is_set("blendEnable")).then(|| {
                        [
                            ["srcColorBlendFactor", "dstColorBlendFactor", "colorBlendOp"],
                            ["srcAlphaBlendFactor", "dstAlphaBlendFactor", "alphaBlendOp"],
                        ]
                        .map(|members| members.map(|member| it.enumerant(member)))
                        .map(|[source, destination, operation]| Blend {
                            source,
                            destination,
                            operation,
                        })
                    }),
                }
            });
        Some(
            targets
                .filter(|it| it.format != 0 && it.write_mask != 0 && it.location != vk::ATTACHMENT_UNUSED)
                .collect(),
        )
    }
}
