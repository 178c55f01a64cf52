//! A view and its sampler, against one instruction.

use ash::vk::{self, FormatFeatureFlags2 as Can, ImageViewType};
use spirv::ImageFormat;

use super::*;
use crate::generated::view_formats::VIEW_FORMATS;

/// An image view or a buffer view.
#[derive(Clone, Copy)]
pub struct View {
    pub format: vk::Format,
    /// `None` for a buffer view.
    pub view_type: Option<ImageViewType>,
    /// Its image lets a view of one layer pass for an array, and the other way round.
    pub aliases_layers: bool,
    /// `None` where the image is not known.
    pub is_multisampled: Option<bool>,
    /// What the GPU can do with it. Whatever is not known counts as possible.
    pub features: Can,
    pub has_depth: bool,
    texel: Texel,
    components: u32,
    is_wide: bool,
    in_shaders: ImageFormat,
}

#[derive(Clone, Copy, Default)]
pub struct Sampler {
    pub compares: bool,
    /// This and `blends_levels` are set only where the reduction is a weighted average.
    pub is_linear: bool,
    pub blends_levels: bool,
    pub is_unnormalized: bool,
}

impl View {
    /// A buffer view that can do everything. `None` for a format that is external, or newer than our tables.
    pub fn of(format: vk::Format, aspects: vk::ImageAspectFlags) -> Option<Self> {
        let &(_, texel, components, is_wide, has_depth, in_shaders) =
            VIEW_FORMATS.iter().find(|it| it.0 == format.as_raw())?;
        let texel = if aspects == vk::ImageAspectFlags::STENCIL { Texel::Unsigned } else { texel };
        let (view_type, aliases_layers, is_multisampled, features) =
            (None, false, None, Can::from_raw(u64::MAX));
        Some(Self {
            format,
            view_type,
            aliases_layers,
            is_multisampled,
            features,
            has_depth,
            texel,
            components,
            is_wide,
            in_shaders,
        })
    }

    fn has_type(&self, wanted: ImageViewType) -> bool {
        let plain = |it| match it {
            ImageViewType::TYPE_1D_ARRAY if self.aliases_layers => ImageViewType::TYPE_1D,
            ImageViewType::TYPE_2D_ARRAY if self.aliases_layers => ImageViewType::TYPE_2D,
            other => other,
        };
        self.view_type.is_none_or(|own| plain(own) == plain(wanted))
    }

    /// Many rules have one id for an image view, and another for a buffer view.
    fn pick(&self, for_image: &'static Rule, for_texels: &'static Rule) -> &'static Rule {
        if self.view_type.is_some() { for_image } else { for_texels }
    }
}

pub fn check_view(access: &ImageAccess, view: &View, sampler: Option<Sampler>, report: &mut Report) {
    if let Some((wanted, own)) =
        access.view_type.map(ImageViewType::from_raw).zip(view.view_type).filter(|it| !view.has_type(it.0))
    {
        report(
            &VIEW_TYPE,
            format_args!("wants a {} view, and a {} view is bound", TypeName(wanted), TypeName(own)),
        );
    }
    match (access.is_multisampled, view.is_multisampled) {
        (false, Some(true)) => {
            report(&MULTISAMPLED, format_args!("wants one sample, and a multisampled image is bound"))
        }
        (true, Some(false)) => report(
            &SINGLE_SAMPLE,
            format_args!("wants a multisampled image, and one with one sample is bound"),
        ),
        _ => {}
    }
    if access.action != Action::Query {
        check_format(access, view, report);
    }
    sampler.inspect(|it| check_sampler(access.action, view, *it, report));
}

fn check_format(
    &ImageAccess { texel, is_wide, format: declared, action, .. }: &ImageAccess,
    view: &View,
    report: &mut Report,
) {
    let (format, declared, lacks) =
        (view.format, declared.map(ImageFormat), |feature| !view.features.contains(feature));
    if texel != view.texel {
        report(&NUMERIC_TYPE, format_args!("wants {texel}, and the bound {format:?} has {}", view.texel));
    } else if let Some(declared) = declared.filter(|it| ![ImageFormat::Unknown, view.in_shaders].contains(it))
    {
        report(
            &STORAGE_FORMAT,
            format_args!("has the format {declared} in the shader, and {format:?} is bound"),
        );
    }
    if is_wide != view.is_wide {
        let (rule, width) = if is_wide {
            (view.pick(&NARROW_IMAGE, &NARROW_TEXELS), 64)
        } else {
            (view.pick(&WIDE_IMAGE, &WIDE_TEXELS), 32)
        };
        report(rule, format_args!("wants components of {width} bits, and {format:?} is bound"));
    }
    let mut needs = |feature, rule, what: &str| {
        lacks(feature)
            .then(|| report(rule, format_args!("{what}, which the bound {format:?} cannot do on this GPU")));
    };
    let is_formatless = declared == Some(ImageFormat::Unknown);
    match action {
        Action::Read if is_formatless => needs(
            Can::STORAGE_READ_WITHOUT_FORMAT,
            view.pick(&IMAGE_READ, &TEXEL_READ),
            "is read without a format",
        ),
        Action::Write { .. } if is_formatless => needs(
            Can::STORAGE_WRITE_WITHOUT_FORMAT,
            view.pick(&IMAGE_WRITE, &TEXEL_WRITE),
            "is written without a format",
        ),
        Action::Atomic if view.view_type.is_some() => {
            needs(Can::STORAGE_IMAGE_ATOMIC, &IMAGE_ATOMICS, "is used in an atomic")
        }
        Action::Atomic => needs(Can::STORAGE_TEXEL_BUFFER_ATOMIC, &TEXEL_ATOMICS, "is used in an atomic"),
        Action::Gather { compares: true } | Action::Sample { compares: true, .. } => {
            needs(Can::SAMPLED_IMAGE_DEPTH_COMPARISON, &COMPARISON, "compares depth")
        }
        _ => {}
    }
    if let Action::Write { components } = action
        && components < view.components
    {
        let rule = view.pick(&IMAGE_COMPONENTS, &TEXEL_COMPONENTS);
        report(
            rule,
            format_args!(
                "is written with {components} of the {} components of the bound {format:?}",
                view.components
            ),
        );
    }
}

fn check_sampler(action: Action, view: &View, sampler: Sampler, report: &mut Report) {
    let (Action::Gather { compares } | Action::Sample { compares, .. }) = action else { return };
    if compares != sampler.compares {
        let [wanted, own] = if compares { ["with", "does not compare"] } else { ["without", "compares"] };
        report(
            &SAMPLER_COMPARISON,
            format_args!("is sampled {wanted} a depth comparison, and its sampler {own}"),
        );
    }
    let mut unnormalized = |is_broken: bool, rule, how: &str| {
        (sampler.is_unnormalized && is_broken)
            .then(|| report(rule, format_args!("has a sampler with unnormalized coordinates, and {how}")));
    };
    let is_plain =
        view.view_type.is_none_or(|it| [ImageViewType::TYPE_1D, ImageViewType::TYPE_2D].contains(&it));
    unnormalized(!is_plain, &UNNORMALIZED_VIEW, "a view that is not plain 1D or 2D");
    let Action::Sample { needs_normalized, is_shifted, .. } = action else { return };
    unnormalized(
        needs_normalized,
        &UNNORMALIZED_INSTRUCTION,
        "is sampled with an implicit level, a comparison or a projection",
    );
    unnormalized(is_shifted, &UNNORMALIZED_OFFSET, "is sampled with a bias or an offset");
    let cannot_filter = !sampler.compares && !view.features.contains(Can::SAMPLED_IMAGE_FILTER_LINEAR);
    for (is_asked, rule, what) in [
        (sampler.is_linear, &LINEAR, "filters linearly"),
        (sampler.blends_levels, &LINEAR_MIPMAPS, "blends levels"),
    ] {
        if is_asked && cannot_filter {
            report(
                rule,
                format_args!(
                    "has a sampler that {what}, which the bound {:?} cannot do on this GPU",
                    view.format
                ),
            );
        }
    }
}

struct TypeName(ImageViewType);

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(format!("{:?}", self.0).trim_start_matches("TYPE_"))
    }
}

impl fmt::Display for Texel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Float => "floats",
            Self::Signed => "signed integers",
            Self::Unsigned => "unsigned integers",
        })
    }
}
