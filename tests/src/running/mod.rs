//! Runs shaders on data, and reads back what they wrote.
//!
//! | binding | holds |
//! | --- | --- |
//! | 0 | A storage buffer whose word i is i. |
//! | 1 | A storage buffer of zeros, which is read back. |
//! | 3 | The first buffer again, as a uniform buffer. |
//! | 4 | An image of 16 x 16 texels, with a sampler. |
//! | 5 | Four times the first buffer. |
//!
//! The push constants are `Data::push`, three zeros, and the first buffer's address where the device has addresses.

mod commands;
mod offline;
mod pipelines;
mod resources;
mod timing;

use std::fs;
use std::path::Path;

use ash::vk::{self, ShaderStageFlags as Kind};

use crate::glsl;
use crate::gpu::Setup;
pub use commands::{Results, Runner};
pub use offline::{changed, sanitized};
pub use resources::{Maker, whole_of};

#[derive(Clone, Copy, Debug)]
pub struct Data {
    pub push: u32,
    /// The length of the buffers.
    pub words: u32,
    pub groups: u32,
    /// The attachment's width and height.
    pub size: u32,
    /// Submissions, and the draws or dispatches in each.
    pub frames: u32,
    pub calls: u32,
    /// The view and the format of the image at binding 4, and whether its sampler compares.
    pub view: vk::ImageViewType,
    pub sampled: vk::Format,
    pub compare: u32,
}

impl Data {
    /// From words such as `--push 9 --groups 2`.
    pub fn parse(text: &str) -> Self {
        let mut data = Self {
            push: 0,
            words: 256,
            groups: 1,
            size: 16,
            frames: 1,
            calls: 1,
            view: vk::ImageViewType::TYPE_2D,
            sampled: vk::Format::R8G8B8A8_UNORM,
            compare: 0,
        };
        for &[name, value] in Vec::from_iter(text.split_whitespace()).as_chunks().0 {
            let number = || value.parse().unwrap();
            match name {
                "--push" => data.push = number(),
                "--words" => data.words = number(),
                "--groups" => data.groups = number(),
                "--size" => data.size = number(),
                "--frames" => data.frames = number(),
                "--calls" => data.calls = number(),
                "--compare" => data.compare = number(),
                "--view" => data.view = view_type_named(value),
                "--sampled" => data.sampled = format_named(value),
                _ => panic!("there is no {name}"),
            }
        }
        data
    }
}

pub fn view_type_named(name: &str) -> vk::ImageViewType {
    (0..7)
        .map(vk::ImageViewType::from_raw)
        .find(|it| format!("{it:?}").trim_start_matches("TYPE_") == name)
        .unwrap()
}

pub fn format_named(name: &str) -> vk::Format {
    (0..200).map(vk::Format::from_raw).find(|it| format!("{it:?}") == name).unwrap()
}

/// How the code reaches the driver.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Route {
    #[default]
    Module,
    Inline,
    /// For graphics stages.
    Libraries,
    /// For a compute shader.
    ShaderObject,
}

/// The stages of one pipeline. The first is the one that a test is about.
#[derive(Clone)]
pub struct Program {
    pub stages: Vec<(Kind, Vec<u8>)>,
    pub route: Route,
}

const TRIANGLE: &str = "vec4(i & 2, (i << 1) & 2, 0, 0) * 2 - vec4(1, 1, 0, -1)";

impl Program {
    /// Adds the other stages that it takes to cover the attachment. `stage` is a file's ending, such as `frag`.
    pub fn around(stage: &str, code: Vec<u8>, options: &[&str]) -> Option<Self> {
        let others: &[&str] = match stage {
            "comp" | "rgen" => &[],
            "vert" | "mesh" => &["frag"],
            "frag" => &["vert"],
            "geom" => &["vert", "frag"],
            "tesc" => &["vert", "tese", "frag"],
            "tese" => &["vert", "tesc", "frag"],
            "task" => &["mesh", "frag"],
            _ => panic!("there is no stage {stage}"),
        };
        let others = others.iter().map(|it| Some((kind(it), glsl::compile(it, &plain_source(it), options)?)));
        Some(Self {
            stages: [Some((kind(stage), code))].into_iter().chain(others).collect::<Option<_>>()?,
            route: Route::Module,
        })
    }

    pub fn code(&self) -> &[u8] {
        &self.stages[0].1
    }

    fn has(&self, kind: Kind) -> bool {
        self.stages.iter().any(|it| it.0 == kind)
    }
}

fn kind(stage: &str) -> Kind {
    let mut all = (0..14).map(|bit| spvguard_calls::StageKind(1 << bit));
    Kind::from_raw(all.find(|it| it.file_suffix() == stage).unwrap().0)
}

fn plain_source(stage: &str) -> String {
    let body = match stage {
        "vert" => format!("void main() {{ int i = gl_VertexIndex; gl_Position = {TRIANGLE}; }}"),
        "frag" => "layout(location = 0) out vec4 color; void main() { color = vec4(1); }".into(),
        "tesc" => "layout(vertices = 3) out; void main() { gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = 1; }"
            .into(),
        "tese" => "layout(triangles) in; void main() { gl_Position = gl_in[int(gl_TessCoord.y + 2 * gl_TessCoord.z)].gl_Position; }".into(),
        _ => format!(
            "#extension GL_EXT_mesh_shader : require\nlayout(triangles, max_vertices = 3, max_primitives = 1) out;
            void main() {{ SetMeshOutputsEXT(3, 1); gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
            for (int i = 0; i < 3; i++) gl_MeshVerticesEXT[i].gl_Position = {TRIANGLE}; }}"
        ),
    };
    format!("#version 460\n{body}")
}

/// A shader whose first comments give its device and its data.
pub struct CaseFile {
    pub program: Program,
    pub setup: Setup,
    text: String,
}

impl CaseFile {
    pub fn read(path: &Path) -> Option<Self> {
        let (text, stage) = (fs::read_to_string(path).unwrap(), path.extension().unwrap().to_str().unwrap());
        let mut this = Self {
            program: Program::around(stage, glsl::compile(stage, &text, &["-g"])?, &[])?,
            setup: Setup::default(),
            text,
        };
        this.setup = Setup::new(&format!("1.3 {} {}", this.field("features"), this.field("extensions")));
        Some(this)
    }

    fn field(&self, name: &str) -> &str {
        self.text
            .lines()
            .find_map(|it| it.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(':'))
            .unwrap()
    }

    /// `name` is `faulty` or `correct`.
    pub fn data(&self, name: &str) -> Data {
        Data::parse(self.field(name))
    }
}
