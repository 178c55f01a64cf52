//! Reads from a create info what rules need of it. A game, an archive and a run folder all come through here.

mod graphics;
mod layout;
mod pipeline;
mod render_pass;
mod stage;

use std::sync::Arc;

use crate::model::Structure;
use crate::model::structures::*;
use crate::pipeline::{Layout, SetLayout};
use crate::{Code, Handle, Object, ObjectKind, ResolvedPipeline, Route};
use render_pass::Subpass;

#[derive(Debug)]
pub enum Meaning {
    Module(Code),
    Pipeline(Arc<ResolvedPipeline>),
    SetLayout(Arc<SetLayout>),
    Layout(Arc<Layout>),
    Sampler { converts_ycbcr: bool },
    YcbcrConversion,
    RenderPass(Vec<Subpass>),
    Other,
    Damaged,
}

impl Meaning {
    /// The kind of handle by which a create info may name this object.
    pub fn kind(&self) -> ObjectKind {
        match self {
            Self::Module(_) => ObjectKind::Module,
            Self::Pipeline(_) => ObjectKind::Pipeline,
            Self::SetLayout(_) => ObjectKind::SetLayout,
            Self::Layout(_) => ObjectKind::PipelineLayout,
            Self::Sampler { .. } => ObjectKind::Sampler,
            Self::YcbcrConversion => ObjectKind::YcbcrConversion,
            Self::RenderPass(_) => ObjectKind::RenderPass,
            Self::Other | Self::Damaged => ObjectKind::Other,
        }
    }

    pub fn set_layout(&self) -> Option<Arc<SetLayout>> {
        if let Self::SetLayout(set) = self { Some(set.clone()) } else { None }
    }

    pub fn layout(&self) -> Option<Arc<Layout>> {
        if let Self::Layout(layout) = self { Some(layout.clone()) } else { None }
    }
}

/// The objects that a create info names, in the order of their keys.
#[derive(Clone, Copy)]
struct Uses<'a>(&'a [Arc<Object>]);

impl<'a> Uses<'a> {
    fn get(self, key: Handle) -> &'a Meaning {
        self.0.binary_search_by_key(&key, |it| it.key).map_or(&Meaning::Other, |at| self.0[at].meaning())
    }
}

pub fn meaning(info: &Structure, uses: &[Arc<Object>]) -> Meaning {
    let uses = Uses(uses);
    let routes = [
        (&VkComputePipelineCreateInfo, Route::Compute),
        (&VkGraphicsPipelineCreateInfo, Route::Graphics),
        (&VkRayTracingPipelineCreateInfoKHR, Route::RayTracing),
        (&VkRayTracingPipelineCreateInfoNV, Route::RayTracingNv),
    ];
    if let Some((_, route)) = routes.into_iter().find(|it| info.is(it.0)) {
        Meaning::Pipeline(pipeline::pipeline(info, route, uses).into())
    } else if info.is(&VkShaderCreateInfoEXT) {
        Meaning::Pipeline(pipeline::shader_object(info, uses).into())
    } else if info.is(&VkDataGraphPipelineCreateInfoARM) {
        Meaning::Pipeline(pipeline::data_graph(info, uses).into())
    } else if info.is(&VkShaderModuleCreateInfo) {
        info.code().map_or(Meaning::Other, Meaning::Module)
    } else if info.is(&VkDescriptorSetLayoutCreateInfo) {
        Meaning::SetLayout(layout::set_layout(info, uses).into())
    } else if info.is(&VkPipelineLayoutCreateInfo) {
        Meaning::Layout(layout::layout(info, uses).into())
    } else if info.is(&VkSamplerCreateInfo) {
        Meaning::Sampler { converts_ycbcr: layout::converts_ycbcr(info) }
    } else if info.is(&VkSamplerYcbcrConversionCreateInfo) {
        Meaning::YcbcrConversion
    } else if info.is(&VkRenderPassCreateInfo) || info.is(&VkRenderPassCreateInfo2) {
        Meaning::RenderPass(render_pass::subpasses(info))
    } else {
        Meaning::Other
    }
}
