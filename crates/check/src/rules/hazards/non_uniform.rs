//! A descriptor that differs within a subgroup, in an operand that does not say so. AMD's GPUs then use one
//! invocation's descriptor for all, and NVIDIA's do what was meant.

use super::Analysis;
use crate::flow::{Action, Event, Kind, NodeId, Varies};
use crate::rules::{Findings, rules};
use spirv::{Capability, Decoration, Id};

rules! {
    LOST is Warning: ["SPVGUARD-lost-non-uniform"],
        "A descriptor's index is decorated NonUniform, and the operand that accesses the descriptor is not. A driver may then use one invocation's descriptor for all (10148, 10149).",
        "decorate the pointer or the sampled image that the instruction takes; in GLSL, put nonuniformEXT around the whole sampler2D(...); SPVGUARD_REWRITE=non-uniform adds the decoration";
    MISSING is Warning: ["SPVGUARD-missing-non-uniform"],
        "A descriptor's index comes from a value that can differ between invocations, and nothing is decorated NonUniform. Only with SPVGUARD_HAZARDS=all.",
        "put nonuniformEXT or NonUniformResourceIndex around the index, unless it is the same for a whole draw; SPVGUARD_SANITIZE=uniformity tells which, and SPVGUARD_REWRITE=non-uniform adds the decoration";
}

pub(super) fn check_lost(analysis: &Analysis, findings: &mut Findings) {
    let is_declared = |id: NodeId| analysis.varies[id as usize].has(Varies::AS_DECLARED);
    for (event, descriptor, operand) in
        undecorated(analysis, |it| it.has(Varies::AS_DECLARED) && it.has(Varies::POSSIBLY))
    {
        let finding = findings
            .add(&LOST, "a descriptor's index is NonUniform, and the operand that accesses it is not");
        finding.label(
            analysis.instruction(event.instruction),
            format!("{} is not decorated", analysis.program.module.label(operand)),
        );
        if let Some(way) = analysis
            .trace(descriptor, is_declared, |id| analysis.flow.graph.node(id).kind == Kind::NonUniform)
        {
            finding.label(
                analysis.instruction(analysis.flow.graph.node(way[0]).instruction),
                "this is the last that is",
            );
        }
        analysis.show_source(finding, descriptor, Varies::IN_SUBGROUP | Varies::WITH_INPUT);
    }
}

pub(super) fn check_missing(
    analysis: &Analysis,
    is_evidence: impl Fn(Varies) -> bool,
    findings: &mut Findings,
) {
    for (event, descriptor, _) in undecorated(analysis, |it| is_evidence(it) && !it.has(Varies::AS_DECLARED))
    {
        let finding = findings
            .add(&MISSING, "a descriptor's index can differ between invocations, and is not NonUniform");
        finding.label(analysis.instruction(event.instruction), "this accesses the descriptor");
        analysis.show_source(finding, descriptor, Varies::IN_SUBGROUP | Varies::WITH_INPUT);
    }
}

/// Each access with its descriptor and its operand.
fn undecorated<'a>(
    analysis: &'a Analysis,
    is_wanted: impl Fn(Varies) -> bool,
) -> Vec<(&'a Event, NodeId, Id)> {
    let module = analysis.program.module;
    let accesses = analysis.events().filter_map(|event| match event.action {
        Action::Accesses(descriptor, operand) if is_wanted(analysis.varies[descriptor as usize]) => {
            Some((event, descriptor, operand))
        }
        _ => None,
    });
    let mut accesses: Vec<_> =
        accesses.filter(|it| !module.is_decorated(it.2, Decoration::NonUniform)).collect();
    if !accesses.is_empty() {
        let is_exempt = [Capability::DescriptorHeapEXT, Capability::BindlessTextureNV]
            .iter()
            .any(|it| module.declaration(*it).is_some());
        // A waterfall loop lets only those through that have one index.
        let is_in_waterfall = analysis.flow.behind_branches_that(Varies::WITH_SUBGROUP, &analysis.varies);
        accesses.retain(|it| !is_exempt && !is_in_waterfall[it.0.block as usize]);
    }
    accesses
}
