//! Outputs that the fixed stages read, and that the shader leaves as they were.

use crate::rules::attachments::{channels_used, unwritten_message};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Instruction, Module, Op};
use spvguard_calls::StageKind;
use spvguard_calls::pipeline::{ColorTarget, Context};

use super::Analysis;
use super::unwritten::Unwritten;
use crate::flow::{Port, TooLarge};
use crate::rules::attachments::BLEND_SOURCE;
use crate::rules::{EntryView, Findings, rules};

rules! {
    UNWRITTEN is Warning: ["SPVGUARD-output-never-written"],
        "Nothing writes a position, a clip or cull distance, a tessellation level or a color that a fixed stage reads. In a geometry shader, each vertex needs them anew.",
        "write all of it, or declare no more than is written; SPVGUARD_REWRITE=zero-init shows whether it matters";
}

const ALPHA: u32 = 0b1000;

/// One component of an output.
#[derive(Clone, Copy)]
pub(super) struct Component {
    pub port: Port,
    /// The index of its variable's declaration.
    pub declaration: u32,
    pub gap: Option<Gap>,
}

/// Where a component is handed on with no store to it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    Everywhere,
    /// With the index of the instruction that emits the vertex. Some other vertex has the component.
    AtVertex(u32),
}

/// All components of an entry point's outputs.
#[derive(Default)]
pub(super) struct Components(pub Vec<Component>);

impl Components {
    pub fn of(analysis: &Analysis, unwritten: &Unwritten) -> Result<Self, TooLarge> {
        let outputs = &analysis.flow.graph.outputs;
        let components =
            outputs.iter().map(|&(port, declaration)| Component { port, declaration, gap: None });
        let mut components = Vec::from_iter(components);
        // Each stream has its own outputs.
        if analysis.program.module.all(Op::EmitStreamVertex).next().is_none() {
            components.iter_mut().zip(unwritten.gaps()?).for_each(|(component, gap)| component.gap = gap);
        }
        Ok(Self(components))
    }

    fn of_built_in(&self, wanted: BuiltIn) -> Vec<Component> {
        self.0
            .iter()
            .copied()
            .filter(|it| matches!(it.port, Port::BuiltIn(own, _) if own == wanted))
            .collect()
    }

    /// A stage that writes nothing is taken for a stand-in, which is not meant to draw.
    fn has_any_written(&self) -> bool {
        self.0.iter().any(Component::is_ever_written)
    }

    /// For the last stage before rasterization. Unless it `is_rasterized` for certain, only what it writes in part counts.
    pub fn check_vertex(&self, view: &EntryView, is_rasterized: bool, findings: &mut Findings) {
        let (module, has_work) = (view.module, is_rasterized && self.has_any_written());
        for built_in in [BuiltIn::Position, BuiltIn::ClipDistance, BuiltIn::CullDistance] {
            let own = self.of_built_in(built_in);
            // A compiler declares the whole block of built-ins where one of them is used.
            let is_read = match (built_in, view.outputs.built_in(built_in)) {
                (BuiltIn::Position, _) => has_work,
                (_, Some(declared)) => {
                    has_work && declared.part.member.is_none() && is_enabled(module, built_in)
                }
                (_, None) => false,
            };
            if is_read || own.iter().any(Component::is_ever_written) {
                report_built_in(module, built_in, &own, findings);
            }
        }
        // Without inputs all vertices are alike, so the stage draws nothing with a position either.
        let has_inputs = !view.inputs.slots.is_empty() || !view.inputs.built_ins.is_empty();
        if has_work
            && has_inputs
            && view.outputs.built_in(BuiltIn::Position).is_none()
            && !view.outputs.is_partial
        {
            findings.add(&UNWRITTEN, "nothing writes Position").at(view.entry.declaration);
        }
    }

    /// For a tessellation control shader: each level that the domain needs and that nothing writes, in words, with
    /// the index of its declaration. Any domain needs as many as isolines do.
    pub fn missing_levels(&self, domain: Option<ExecutionMode>) -> Vec<(String, Option<u32>)> {
        let counts = match domain {
            Some(ExecutionMode::Quads) => [4, 2],
            Some(ExecutionMode::Triangles) => [3, 1],
            _ => [2, 0],
        };
        let missing = |(built_in, count): (BuiltIn, usize)| {
            let own = self.of_built_in(built_in);
            let gaps = Vec::from_iter((0..count).filter(|at| own.get(*at).is_none_or(|it| it.gap.is_some())));
            (!gaps.is_empty()).then(|| (name(built_in, &gaps, count), own.first().map(|it| it.declaration)))
        };
        let levels = [BuiltIn::TessLevelOuter, BuiltIn::TessLevelInner].into_iter().zip(counts);
        let is_known = self.has_any_written() && self.0.iter().all(|it| it.port != Port::Other);
        levels.filter(|_| is_known).filter_map(missing).collect()
    }

    /// For a fragment shader. What it does not declare, and a whole output that blending lacks, is for `attachments`.
    pub fn check_colors(&self, module: &Module, context: &Context, findings: &mut Findings) {
        let state = &context.state.fragment;
        for target in &state.colors {
            let (channels, reads) = channels_used(target);
            for (source, blended) in (0..).zip(reads) {
                let Some(color) = self.color(module, target.location, source) else { continue };
                // It is usual to leave an alpha unwritten where nothing reads it.
                let stored = if source == 0 { channels & !ALPHA } else { 0 };
                color.report(target, stored, blended, findings);
            }
        }
        if let Some(color) =
            self.color(module, 0, 0).filter(|it| state.has_alpha_to_coverage && it.gaps & ALPHA != 0)
        {
            let message =
                "alpha to coverage reads A of the output at location 0, which the shader does not write";
            findings.add(&UNWRITTEN, message).at(color.declaration);
        }
    }

    fn color<'m>(&self, module: &Module<'m>, location: u32, source: u32) -> Option<Color<'m>> {
        let mut color: Option<Color> = None;
        for own in &self.0 {
            let declaration = module.instructions[own.declaration as usize];
            let index =
                || declaration.result().and_then(|it| module.decoration(it, Decoration::Index)).unwrap_or(0);
            if let (Port::Location { location: at, component, .. }, Some(_)) = (own.port, own.gap)
                && (u32::from(at), index()) == (location, source)
            {
                let is_in_part =
                    self.0.iter().any(|it| it.declaration == own.declaration && it.is_ever_written());
                color.get_or_insert(Color { declaration, source, gaps: 0, is_in_part }).gaps |=
                    1 << component;
            }
        }
        color
    }
}

impl Component {
    fn is_ever_written(&self) -> bool {
        self.gap != Some(Gap::Everywhere)
    }
}

/// A fragment output with components that nothing writes.
struct Color<'m> {
    declaration: Instruction<'m>,
    /// Its `Index`, for blending with two sources.
    source: u32,
    /// A bit for each of R, G, B and A.
    gaps: u32,
    /// Something else of its variable is written.
    is_in_part: bool,
}

impl Color<'_> {
    fn report(&self, target: &ColorTarget, stored: u32, blended: u32, findings: &mut Findings) {
        let (rule, reader, read) = match (target.blend, self.is_in_part) {
            (None, _) => (&UNWRITTEN, "the attachment takes", stored),
            (Some(_), true) => (&BLEND_SOURCE, "blending reads", blended),
            (Some(_), false) => return,
        };
        if read & self.gaps != 0 {
            let message = unwritten_message(reader, read & self.gaps, self.source, target.location);
            findings.add(rule, message).at(self.declaration).showing([target]);
        }
    }
}

/// What a shader tells by itself, where no pipeline will come.
pub(super) fn check_alone(view: &EntryView, components: &Components, findings: &mut Findings) {
    if view.kind == StageKind::TESSELLATION_CONTROL {
        for (level, declaration) in components.missing_levels(domain(view)) {
            let place =
                declaration.map_or(view.entry.declaration, |it| view.module.instructions[it as usize]);
            findings.add(&UNWRITTEN, format!("nothing writes {level}")).at(place);
        }
    } else {
        components.check_vertex(view, false, findings);
    }
}

pub(super) fn domain(view: &EntryView) -> Option<ExecutionMode> {
    view.any_mode(crate::rules::tessellation::SHAPES).map(|it| it.mode)
}

/// Whether the module has the capability that a clip or cull distance needs.
pub(super) fn is_enabled(module: &Module, built_in: BuiltIn) -> bool {
    match built_in {
        BuiltIn::ClipDistance => module.declaration(Capability::ClipDistance).is_some(),
        BuiltIn::CullDistance => module.declaration(Capability::CullDistance).is_some(),
        _ => true,
    }
}

fn report_built_in(
    module: &Module,
    built_in: BuiltIn,
    own: &[Component],
    findings: &mut Findings,
) -> Option<()> {
    let first = own.iter().find(|it| it.gap.is_some())?;
    let gaps = Vec::from_iter((0..own.len()).filter(|at| own[*at].gap == first.gap));
    let (name, declaration) =
        (name(built_in, &gaps, own.len()), module.instructions[first.declaration as usize]);
    match first.gap? {
        Gap::Everywhere => findings.add(&UNWRITTEN, format!("nothing writes {name}")).at(declaration),
        Gap::AtVertex(emit) => findings
            .add(&UNWRITTEN, format!("a vertex is emitted without {name}"))
            .label(module.instructions[emit as usize], "nothing has written it for this vertex")
            .label(declaration, "each vertex that is emitted leaves it undefined"),
    };
    None
}

/// Some of the `count` components of a built-in, such as `Position.w` or `ClipDistance[1, 2]`.
fn name(built_in: BuiltIn, components: &[usize], count: usize) -> String {
    match built_in {
        _ if components.len() == count => built_in.to_string(),
        BuiltIn::Position => {
            format!(
                "Position.{}",
                String::from_iter(components.iter().filter_map(|it| "xyzw".chars().nth(*it)))
            )
        }
        _ => format!("{built_in}{components:?}"),
    }
}
