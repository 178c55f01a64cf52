//! The memory semantics of atomics and barriers. A current validator checks these too.

use super::{Findings, Fix, ModuleView, rules};
use spirv::{Kind, MemorySemantics as Bits, Op};

const FOLLOW_THE_FIRST: Fix =
    Fix::Change("give the failed comparison relaxed semantics, or a part of the successful one's");

rules! {
    SEQUENTIAL: ["StandaloneSpirv-MemorySemantics-10866"],
        "An atomic or a barrier is sequentially consistent, which Vulkan does not have.", "use AcquireRelease, or Acquire for a load and Release for a store";
    NO_STORAGE: ["StandaloneSpirv-MemorySemantics-10870"],
        "An atomic or a barrier orders memory, and names no storage class to order.", "add UniformMemory, WorkgroupMemory, ImageMemory or OutputMemory, or make it relaxed";
    NO_ORDER: ["StandaloneSpirv-MemorySemantics-10871"],
        "A relaxed atomic or barrier names a storage class.", "make the semantics 0, or add Acquire, Release or AcquireRelease";
    UNEQUAL_STORAGE: ["StandaloneSpirv-UnequalMemorySemantics-10877"],
        "A compare-exchange names a storage class only for the failed comparison.", FOLLOW_THE_FIRST;
    UNEQUAL_VISIBLE: ["StandaloneSpirv-UnequalMemorySemantics-10878"],
        "A compare-exchange has MakeVisible only for the failed comparison.", FOLLOW_THE_FIRST;
}

const ORDERS: u32 = Bits::Acquire.0 | Bits::Release.0 | Bits::AcquireRelease.0;
const STORAGE_CLASSES: u32 =
    Bits::UniformMemory.0 | Bits::WorkgroupMemory.0 | Bits::ImageMemory.0 | Bits::OutputMemory.0;

pub(super) fn check(view: &ModuleView, findings: &mut Findings) {
    let has_semantics =
        |op: Op| Kind::Op.definition(op.0).is_some_and(|it| it.operands.contains(&Kind::SemanticsId));
    for instruction in view.module.all_where(has_semantics) {
        let operands = instruction.operands().filter(|it| it.kind == Kind::SemanticsId);
        let values: Vec<_> =
            operands.map(|it| u32::try_from(view.constants.unsigned(it.words[0])?).ok()).collect();
        let mut report =
            |rule, what: &str| _ = findings.add(rule, format!("Op{} {what}", instruction.op)).at(instruction);
        for bits in values.iter().flatten() {
            match (bits & ORDERS != 0, bits & STORAGE_CLASSES != 0) {
                _ if bits & Bits::SequentiallyConsistent.0 != 0 => {
                    report(&SEQUENTIAL, "has SequentiallyConsistent memory semantics")
                }
                (true, false) => {
                    report(&NO_STORAGE, "has memory semantics with an order and no storage class")
                }
                (false, true) => report(&NO_ORDER, "has relaxed memory semantics that name a storage class"),
                _ => {}
            }
        }
        if let [Some(equal), Some(unequal)] = values[..] {
            if unequal & !equal & STORAGE_CLASSES != 0 {
                report(&UNEQUAL_STORAGE, "names a storage class in Unequal that Equal lacks");
            }
            if unequal & !equal & Bits::MakeVisible.0 != 0 {
                report(&UNEQUAL_VISIBLE, "has MakeVisible in Unequal and not in Equal");
            }
        }
    }
}
