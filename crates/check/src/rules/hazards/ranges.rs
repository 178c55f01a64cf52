//! Constants for which an instruction has no defined result.

use spvguard_calls::Device;
use spvguard_calls::device::Feature;

use super::subgroup_sizes::SubgroupSizes;
use super::{Analysis, indexes};
use crate::flow::{Action, Kind, Node, NodeId};
use crate::rules::{Findings, Fix, Rule, rules};
use spirv::{Op, Scalar};

rules! {
    SHIFT is Warning: ["SPVGUARD-shift-range"],
        "A number is shifted by its width or more. Some GPUs give 0, and some shift by the count's low bits.", "mask the count, or give the intended result as a constant; SPVGUARD_SANITIZE=math confirms it";
    BIT_FIELD is Warning: ["SPVGUARD-bit-field-range"], "A bit field ends past its number's width, so its value is undefined.", "clamp the count to the width minus the offset; SPVGUARD_SANITIZE=math confirms it";
    INDEX is Warning: ["SPVGUARD-index-range"],
        "A constant, a loop's counter or an invocation's id indexes past the end of a vector, a matrix or an array of a fixed size. Robust access does not cover that.",
        "fix the index, or declare the array at its real size; SPVGUARD_SANITIZE=bounds confirms it, and SPVGUARD_REWRITE=clamp-indexes keeps it inside";
    DIVISOR is Warning: ["SPVGUARD-divisor-range"],
        "An integer is divided by 0, or the lowest one by -1. The behaviour is undefined, so a compiler may drop the code around it.",
        "give the intended result as a constant; SPVGUARD_SANITIZE=math confirms it";
    REMAINDER is Warning: ["SPVGUARD-negative-remainder"],
        "A signed remainder has a negative operand, which is undefined without maintenance8.", Fix::Enable("enable maintenance8, or compute it as a - b * (a / b)");
    CLUSTER is Warning: ["SPVGUARD-cluster-size"], "A cluster size is 0, no power of two, or larger than the subgroup.", "specialize it from the subgroup size";
}

/// A rule, its message, and the constant that is at fault.
type Fault = (&'static Rule, String, NodeId);

pub(super) fn check(analysis: &Analysis, device: &Device, sizes: &SubgroupSizes, findings: &mut Findings) {
    let flow = &analysis.flow;
    let nodes = flow
        .nodes()
        .filter(|(id, node)| flow.is_live[*id as usize] && !analysis.is_doubtful[node.block as usize]);
    let of_nodes = nodes.filter_map(|(id, node)| {
        Some((node.block, node.instruction, of_operation(analysis, node, flow.graph.inputs(id), device)?))
    });
    let of_events = analysis.events().filter_map(|event| {
        let fault = match event.action {
            Action::Indexes(index, Some(length)) => of_index(analysis, index, length),
            // A shader may use a large cluster only where the subgroup is that large.
            Action::Clusters(size) => of_cluster(flow.folded.value(size)?, sizes.largest, device)
                .filter(|_| sizes.can_run_with_the_largest(event.block))
                .map(|it| (&CLUSTER, it, size)),
            _ => None,
        };
        Some((event.block, event.instruction, fault?))
    });
    for (_, instruction, (rule, message, constant)) in
        of_nodes.chain(of_events).filter(|it| sizes.can_run(it.0))
    {
        let source = flow.graph.node(flow.source_of(constant)).instruction;
        findings
            .add(rule, message)
            .at(analysis.instruction(instruction))
            .label(analysis.instruction(source), "the value comes from here");
    }
}

fn of_operation(analysis: &Analysis, node: &Node, inputs: &[NodeId], device: &Device) -> Option<Fault> {
    let (Kind::Scalar(op), width) = (node.kind, u64::from(node.width)) else { return None };
    let value = |input: NodeId| analysis.flow.folded.value(input);
    let signed = |input: NodeId| Some(Scalar::new(value(input)?, node.width.into())?.signed());
    match (op, inputs) {
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, &[_, count]) => {
            let bits = value(count).filter(|it| *it >= width)?;
            Some((&SHIFT, format!("a number of {width} bits is shifted by {bits}"), count))
        }
        (Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract, &[.., offset, count]) => {
            let [start, length] = [offset, count].map(|it| value(it).unwrap_or(0));
            let message = format!("a bit field of {length} bits from bit {start} does not fit into {width}");
            (start.saturating_add(length) > width).then_some((
                &BIT_FIELD,
                message,
                if length > 0 { count } else { offset },
            ))
        }
        (Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod, &[_, divisor])
            if value(divisor) == Some(0) =>
        {
            Some((&DIVISOR, "an integer is divided by 0".into(), divisor))
        }
        (Op::SDiv | Op::SRem | Op::SMod, &[dividend, divisor])
            if signed(divisor) == Some(-1) && value(dividend) == Some(1 << (width - 1)) =>
        {
            Some((&DIVISOR, format!("the lowest integer of {width} bits is divided by -1"), divisor))
        }
        (Op::SRem | Op::SMod, _) if !device.has(Feature::maintenance8) => {
            let (operand, number) =
                inputs.iter().find_map(|it| Some((*it, signed(*it).filter(|it| *it < 0)?)))?;
            Some((&REMAINDER, format!("Op{op} has the operand {number}, without maintenance8"), operand))
        }
        _ => None,
    }
}

fn of_index(analysis: &Analysis, index: NodeId, length: u64) -> Option<Fault> {
    let value = analysis.flow.folded.value(index).filter(|it| *it >= length)?;
    Some((&INDEX, indexes::outside(analysis, index, value, length), index))
}

fn of_cluster(size: u64, subgroup: Option<u64>, device: &Device) -> Option<String> {
    if !size.is_power_of_two() {
        return Some(format!("the cluster size {size} is no power of two"));
    }
    subgroup.filter(|it| size > *it).map(|most| {
        format!("the cluster size is {size}; a subgroup has at most {most} invocations on {}", device.noun())
    })
}
