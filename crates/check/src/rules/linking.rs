//! A stage's inputs, against the outputs of the stage before it.

use foldhash::HashMap;
use spvguard_calls::device::Feature;
use spvguard_calls::{Route, StageKind};

use super::{EntryView, Findings, Fix, PipelineView, rules};
use crate::Severity;
use spirv::{BuiltIn, Capability, Slot};

const WRITE_THE_ID: Fix = Fix::Change("write PrimitiveId for each primitive in that stage");

rules! {
    MISSING: ["RuntimeSpirv-OpEntryPoint-08743"],
        "An input has no output at its location and component in the stage before.",
        "declare the output there, even if it is never written, or drop the input";
    TYPE: ["RuntimeSpirv-OpEntryPoint-07754"], "An input has another type or width than its output.", "give both sides one type, and convert in the shader";
    LONGER: ["RuntimeSpirv-maintenance4-06817"], "An output is a longer vector than its input, without maintenance4.", Fix::Enable("enable maintenance4, or make them as long");
    DECORATIONS: ["RuntimeSpirv-OpVariable-08746"],
        "An input and its output disagree on being per primitive or (as a warning) per patch, or their built-in blocks differ.",
        "declare both sides alike";
    GEOMETRY_ID: ["VkGraphicsPipelineCreateInfo-pStages-00740"], "A fragment shader reads PrimitiveId, which its geometry shader never writes.", WRITE_THE_ID;
    MESH_ID: ["VkGraphicsPipelineCreateInfo-PrimitiveId-06264"], "A fragment shader reads PrimitiveId, which its mesh shader never writes.", WRITE_THE_ID;
}

pub(super) fn check(view: &PipelineView, findings: &mut Findings) {
    // A passthrough shader's inputs are outputs too, by rules of their own.
    let is_plain = |it: &&EntryView| it.module.declaration(Capability::GeometryShaderPassthroughNV).is_none();
    let Some(previous) = view.previous.as_ref().filter(is_plain).filter(|it| it.kind != StageKind::TASK)
    else {
        return;
    };
    let mut outputs: HashMap<_, Vec<&Slot>> = HashMap::default();
    for slot in &previous.outputs.slots {
        slot.words().for_each(|word| outputs.entry(word).or_default().push(slot));
    }
    for input in &view.inputs.slots {
        for (location, component) in input.words() {
            // Values for a patch and for its vertices may share a location.
            let candidates = outputs.get(&(location, component)).into_iter().flatten();
            match candidates.max_by_key(|output| output.is_per_patch == input.is_per_patch) {
                Some(output) => compare(view, previous.kind, input, output, findings),
                None if previous.outputs.is_partial => {}
                None => {
                    let message = format!(
                        "the {} stage has no output at location {location}, component {component}",
                        previous.kind
                    );
                    let nearest = previous.outputs.slots.iter().find(|it| it.location == location);
                    let there = nearest.map_or(previous.entry.declaration, |it| it.variable.declaration);
                    findings.add(&MISSING, message).at(input.variable.declaration).against(there);
                    break;
                }
            }
        }
    }

    compare_built_in_blocks(view, previous, findings);

    let rule = match previous.kind {
        StageKind::GEOMETRY => &GEOMETRY_ID,
        StageKind::MESH => &MESH_ID,
        _ => return,
    };
    if let Some(read) =
        view.inputs.built_in(BuiltIn::PrimitiveId).and_then(|it| view.accesses().read(it.part))
        && findings.route == Route::Graphics
        && previous.never_writes(BuiltIn::PrimitiveId)
    {
        findings
            .add(rule, format!("PrimitiveId is read, and the {} stage never writes it", previous.kind))
            .at(read)
            .against(previous.entry.declaration);
    }
}

fn compare(view: &PipelineView, previous: StageKind, input: &Slot, output: &Slot, findings: &mut Findings) {
    let (location, declaration) = (input.location, input.variable.declaration);
    let other = output.variable.declaration;
    // Drivers pass integers on whatever their sign.
    let class = |slot: &Slot| (slot.number.is_float(), slot.number.width);
    if class(input) != class(output) {
        findings
            .add(
                &TYPE,
                format!(
                    "location {location} is {} here, and {} in the {previous} stage",
                    input.number, output.number
                ),
            )
            .at(declaration)
            .against(other);
    } else if output.count > input.count && input.count > 1 && !view.device.has(Feature::maintenance4) {
        let what =
            format!("reading {} of the {} components at location {location}", input.count, output.count);
        findings.lacks(&LONGER, &what, Feature::maintenance4).at(declaration).against(other);
    }
    for (name, here, there, severity) in [
        // Compilers disagree on where Patch goes, and drivers accept what they emit.
        ("patch", input.is_per_patch, output.is_per_patch, Severity::Warning),
        ("primitive", input.is_per_primitive, output.is_per_primitive, Severity::Error),
    ] {
        if here != there {
            let only = if here { view.kind } else { previous };
            let message = format!("location {location} is per {name} only in the {only} stage");
            findings.add(&DECORATIONS, message).at(declaration).against(other).severity = severity;
        }
    }
}

/// A fragment shader's built-ins come from the rasterizer, and need no match.
fn compare_built_in_blocks(view: &PipelineView, previous: &EntryView, findings: &mut Findings) {
    let [inputs, outputs] = [&view.inputs, &previous.outputs].map(|interface| {
        let members = interface.built_ins.iter().filter(|it| it.part.member.is_some());
        members.map(|it| it.built_in.to_string()).collect::<Vec<_>>().join(", ")
    });
    let block = view.inputs.built_ins.iter().find(|it| it.part.member.is_some());
    if let Some(block) =
        block.filter(|_| view.kind != StageKind::FRAGMENT && !outputs.is_empty() && inputs != outputs)
    {
        let message =
            format!("the built-in block has {inputs} here, and {outputs} in the {} stage", previous.kind);
        let there = previous.outputs.built_ins.iter().find(|it| it.part.member.is_some());
        let there = there.map_or(previous.entry.declaration, |it| it.variable.declaration);
        findings.add(&DECORATIONS, message).at(block.variable.declaration).against(there);
    }
}
