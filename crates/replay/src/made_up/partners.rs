//! The other stages that a shader needs to be compiled.

use spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode as Mode, ExecutionModel as Model, Module, Number, Op,
    StorageClass,
};
use spvguard_calls::StageKind;
use spvguard_check::stage::stage_of;

use super::Shader;
use super::varyings::Partner;
use crate::Result;

/// The vertices of a patch, where the shader does not say.
pub const PATCH_SIZE: u32 = 3;
/// Every GPU takes patches this large.
const LARGEST_PATCH: u32 = 32;

/// One of the two tessellation stages must choose from each.
const TESSELLATION_MODES: [&[Mode]; 4] = [
    &[Mode::Triangles, Mode::Quads, Mode::Isolines],
    &[Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd],
    &[Mode::VertexOrderCw, Mode::VertexOrderCcw],
    &[Mode::OutputVertices],
];

/// The code of each.
pub(super) fn of(shader: &Shader) -> Result<Vec<(StageKind, Vec<u32>)>> {
    let (own, kind) = (shader.entry.model, shader.kind);
    let is_per_primitive = |it| shader.module.is_part_decorated(&it, Some(0), Decoration::PerPrimitiveEXT);
    let models: &[Model] = match own {
        Model::GLCompute | Model::RayGenerationKHR => &[],
        Model::Fragment if shader.usage.variables_in(StorageClass::Input).any(is_per_primitive) => {
            return Err("no mesh stage is made up for a fragment shader's inputs for each primitive".into());
        }
        Model::TaskNV => return Err("no mesh stage is made up for VK_NV_mesh_shader".into()),
        Model::Fragment => &[Model::Vertex],
        Model::MeshEXT
            if shader.usage.variables_in(StorageClass::TaskPayloadWorkgroupEXT).next().is_some() =>
        {
            &[Model::TaskEXT, Model::Fragment]
        }
        Model::Vertex | Model::MeshEXT | Model::MeshNV => &[Model::Fragment],
        Model::Geometry => &[Model::Vertex, Model::Fragment],
        Model::TessellationControl => &[Model::Vertex, Model::TessellationEvaluation, Model::Fragment],
        Model::TessellationEvaluation => &[Model::Vertex, Model::TessellationControl, Model::Fragment],
        Model::TaskEXT => &[Model::MeshEXT, Model::Fragment],
        _ => &[Model::RayGenerationKHR],
    };
    let place = |kind| StageKind::GRAPHICS.iter().position(|it| *it == kind);
    let before = models.iter().rfind(|it| place(stage_of(**it)) < place(kind));
    let after = models.iter().find(|it| place(stage_of(**it)) > place(kind));
    let partners = models.iter().map(|model| {
        let mirrored = match *model {
            Model::TaskEXT | Model::MeshEXT => Some(StorageClass::TaskPayloadWorkgroupEXT),
            _ if Some(model) == before => Some(StorageClass::Input),
            _ => (Some(model) == after).then_some(StorageClass::Output),
        };
        Ok((stage_of(*model), partner(shader, *model, mirrored)?))
    });
    partners.collect()
}

/// `mirrored` is the class of the shader's variables that it shares.
fn partner(shader: &Shader, model: Model, mirrored: Option<StorageClass>) -> Result<Vec<u32>> {
    // It gets the lowest version of SPIR-V that it can have.
    let is_recent = matches!(model, Model::MeshEXT | Model::TaskEXT | Model::RayGenerationKHR)
        || shader.entry.model == Model::MeshEXT;
    let empty = spirv::empty_shader(if is_recent { 4 } else { 0 }, model);
    let empty = Module::read(&empty);
    let mut partner = Partner::new(shader, &empty);
    match model {
        Model::Vertex => _ = partner.read_built_in(BuiltIn::VertexIndex, Number::UINT, 1),
        Model::TessellationControl => begin_control(shader, &mut partner),
        Model::TessellationEvaluation => begin_evaluation(shader, &mut partner),
        Model::Fragment => begin_fragment(shader, &mut partner),
        Model::MeshEXT => begin_mesh(&mut partner),
        Model::TaskEXT => return task(partner),
        _ => {
            partner.code.require(Capability::RayTracingKHR);
            return Ok(partner.code.finish().words);
        }
    }
    mirrored.map(|class| partner.mirror(class)).transpose()?;
    match model {
        Model::Fragment => partner.write_vector(Decoration::Location, 0),
        Model::MeshEXT => end_mesh(&mut partner),
        _ => {
            partner.per_vertex.take_if(|_| model == Model::TessellationEvaluation);
            partner.write_vector(Decoration::BuiltIn, BuiltIn::Position.0);
        }
    }
    // Points need a size, and the stages after a vertex stage may read one.
    let draws_points = model == Model::TessellationEvaluation
        && shader.module.mode(&shader.entry, Mode::PointMode).is_some();
    if draws_points || model == Model::Vertex {
        partner.write_point_size();
    }
    Ok(partner.code.finish().words)
}

fn begin_tessellation(shader: &Shader, partner: &mut Partner) {
    partner.code.require(Capability::Tessellation);
    for choices in TESSELLATION_MODES
        .iter()
        .filter(|it| it.iter().all(|mode| shader.module.mode(&shader.entry, *mode).is_none()))
    {
        partner.mode(choices[0], if choices[0] == Mode::OutputVertices { &[PATCH_SIZE] } else { &[] });
    }
}

fn begin_control(shader: &Shader, partner: &mut Partner) {
    begin_tessellation(shader, partner);
    let given =
        shader.module.mode(&shader.entry, Mode::OutputVertices).and_then(|it| it.operands.first().copied());
    given.inspect(|size| partner.mode(Mode::OutputVertices, &[*size]));
    let own_vertex = partner.read_built_in(BuiltIn::InvocationId, Number::UINT, 1);
    for (built_in, count) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
        let float = partner.code.number_type(Number::FLOAT, 1);
        let levels = partner.code.array_type(float, count);
        let variable = partner.write_floats(levels, count, None);
        partner.code.decorate(variable, None, Decoration::BuiltIn, Some(built_in.0));
        partner.code.decorate(variable, None, Decoration::Patch, None);
    }
    partner.per_vertex = Some((given.unwrap_or(PATCH_SIZE), own_vertex));
}

fn begin_evaluation(shader: &Shader, partner: &mut Partner) {
    begin_tessellation(shader, partner);
    partner.read_built_in(BuiltIn::TessCoord, Number::FLOAT, 3);
    partner.per_vertex = Some((LARGEST_PATCH, partner.code.uint(0)));
}

fn begin_fragment(shader: &Shader, partner: &mut Partner) {
    partner.mode(Mode::OriginUpperLeft, &[]);
    match shader.entry.model {
        Model::MeshEXT => partner.code.require(Capability::MeshShadingEXT),
        Model::MeshNV => partner.code.require(Capability::MeshShadingNV),
        _ => {}
    }
}

fn task(mut partner: Partner) -> Result<Vec<u32>> {
    partner.code.require(Capability::MeshShadingEXT);
    partner.mode(Mode::LocalSize, &[1, 1, 1]);
    partner.read_built_in(BuiltIn::WorkgroupId, Number::UINT, 3);
    let (payload, one) = (partner.mirror(StorageClass::TaskPayloadWorkgroupEXT)?, partner.code.uint(1));
    partner.code.replace(partner.end, Op::EmitMeshTasksEXT, [vec![one; 3], payload].concat());
    Ok(partner.code.finish().words)
}

/// Three invocations make one triangle.
fn begin_mesh(partner: &mut Partner) {
    partner.code.require(Capability::MeshShadingEXT);
    partner.mode(Mode::LocalSize, &[3, 1, 1]);
    partner.mode(Mode::OutputVertices, &[3]);
    partner.mode(Mode::OutputPrimitivesEXT, &[1]);
    partner.mode(Mode::OutputTrianglesEXT, &[]);
    let counts = [3, 1].map(|it| partner.code.uint(it));
    partner.code.insert(partner.end, Op::SetMeshOutputsEXT, &counts);
}

fn end_mesh(partner: &mut Partner) {
    partner.per_vertex = Some((3, partner.read_built_in(BuiltIn::LocalInvocationIndex, Number::UINT, 1)));
    partner.write_vector(Decoration::BuiltIn, BuiltIn::Position.0);
    let code = &mut partner.code;
    let (corners, triangle) = ([0, 1, 2].map(|it| code.uint(it)), code.number_type(Number::UINT, 3));
    let (all, pointer) =
        (code.array_type(triangle, 1), code.declare(Op::TypePointer, &[StorageClass::Output.0, triangle]));
    let variable = code.add_variable(&partner.entry, StorageClass::Output, all);
    code.decorate(variable, None, Decoration::BuiltIn, Some(BuiltIn::PrimitiveTriangleIndicesEXT.0));
    let (first, value) = (
        partner.compute(Op::AccessChain, pointer, &[variable, corners[0]]),
        partner.compute(Op::CompositeConstruct, triangle, &corners),
    );
    partner.code.insert(partner.end, Op::Store, &[first, value]);
}
