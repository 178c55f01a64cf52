//! The attachments that a fragment shader writes and reads.

use std::fmt;

use ash::vk::{self, BlendFactor as Factor, BlendOp};
use serde::{Deserialize, Serialize};

use super::format_name;

/// A color attachment that is certain to be written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColorTarget {
    pub attachment: u32,
    /// The location of the output that goes to this attachment.
    pub location: u32,
    pub format: i32,
    /// A bit for each of R, G, B and A.
    pub write_mask: u32,
    /// The blending of color, then of alpha. It is `None` where blending is off, or may be changed.
    pub blend: Option<[Blend; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blend {
    pub source: i32,
    pub destination: i32,
    pub operation: i32,
}

/// The components of the first and of the second source.
pub type BlendReads = [u32; 2];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputAttachment {
    /// `None` for one that the subpass leaves unused.
    pub format: Option<i32>,
    /// The attachment's `VkImageAspectFlags`, or 0 where the render pass names none.
    pub aspects: u32,
}

const ALPHA: u32 = 0b1000;

impl ColorTarget {
    /// What blending takes from the shader to give these channels.
    pub fn blend_reads(&self, channels: u32) -> BlendReads {
        let Some([color, alpha]) = self.blend else { return [0; 2] };
        let [color, alpha] = [color.reads(channels & !ALPHA), alpha.reads(channels & ALPHA)];
        [color[0] | alpha[0], color[1] | alpha[1]]
    }
}

impl Blend {
    fn reads(self, channels: u32) -> BlendReads {
        let operation = BlendOp::from_raw(self.operation);
        if channels == 0 || ![BlendOp::ADD, BlendOp::SUBTRACT, BlendOp::REVERSE_SUBTRACT].contains(&operation)
        {
            // The other operations have no factors.
            return [channels, 0];
        }
        let mut reads = [if self.source == Factor::ZERO.as_raw() { 0 } else { channels }, 0];
        for factor in [self.source, self.destination].map(Factor::from_raw) {
            match factor {
                Factor::SRC_COLOR | Factor::ONE_MINUS_SRC_COLOR => reads[0] |= channels,
                Factor::SRC_ALPHA | Factor::ONE_MINUS_SRC_ALPHA => reads[0] |= ALPHA,
                Factor::SRC_ALPHA_SATURATE if channels != ALPHA => reads[0] |= ALPHA,
                Factor::SRC1_COLOR | Factor::ONE_MINUS_SRC1_COLOR => reads[1] |= channels,
                Factor::SRC1_ALPHA | Factor::ONE_MINUS_SRC1_ALPHA => reads[1] |= ALPHA,
                _ => {}
            }
        }
        reads
    }
}

impl fmt::Display for Blend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [source, destination] = [self.source, self.destination].map(Factor::from_raw);
        write!(f, "{:?}({source:?}, {destination:?})", BlendOp::from_raw(self.operation))
    }
}

impl fmt::Display for ColorTarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (format, mask) = (format_name(self.format), vk::ColorComponentFlags::from_raw(self.write_mask));
        write!(f, "color attachment {}: {format}, write mask {mask:?}", self.attachment)?;
        self.blend.iter().try_for_each(|[color, alpha]| write!(f, ", color {color}, alpha {alpha}"))
    }
}

impl fmt::Display for InputAttachment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.format.map(format_name), vk::ImageAspectFlags::from_raw(self.aspects)) {
            (None, _) => f.write_str("VK_ATTACHMENT_UNUSED"),
            (Some(format), aspects) if aspects.is_empty() => f.write_str(&format),
            (Some(format), aspects) => write!(f, "{format}, aspects {aspects:?}"),
        }
    }
}
