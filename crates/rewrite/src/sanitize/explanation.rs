//! From the words that a shader has reported to a finding in the program's own code.

use spirv::{Id, Instruction, Module, NumberKind, Op, StorageClass};
use spvguard_calls::sanitizer::Report;
use spvguard_calls::text::Count;
use spvguard_calls::{Route, StageKind};
use spvguard_check::{Finding, Seen};

use super::domains::{Domain, domain_of};
use super::site::{Check, Site};
use super::texels::AXES;
use crate::shapes;

/// `None` for a report that this module cannot have made. A stray write of the program's may have hit the buffer.
pub fn finding(module: &Module, report: &Report, route: Route) -> Option<Finding> {
    let site = Site(report.site);
    let ((check, rule), instruction) = (site.check()?, *module.instructions.get(site.instruction())?);
    let (what, values) = (
        describe(module, check, instruction),
        report.values.and_then(|it| show_values(module, check, instruction, it)),
    );
    let mut finding =
        rule.finding(route, values.as_ref().map_or(what.clone(), |values| format!("{what}: {values}")));
    finding.at(instruction);
    if let Some(user) = module
        .instructions
        .get(report.used_at as usize)
        .filter(|it| it.index != 0 && it.index != instruction.index)
    {
        let leaves = matches!(check, Check::NonFiniteResult | Check::NonFiniteInput | Check::NonFiniteBits);
        finding.label(*user, if leaves { "it leaves the shader here" } else { "it is used here" });
    }
    if check == Check::Race {
        writes_beside(module, instruction).for_each(|it| _ = finding.label(it, "it is written here"));
    }
    finding.seen =
        Some(Seen { values, position: show_position(report), count: Some(report.count), ..Seen::default() });
    Some(finding)
}

/// The other stores to the variable that an access reaches into. A shader has no room to note which one it met.
fn writes_beside<'m>(module: &'m Module<'m>, access: Instruction) -> impl Iterator<Item = Instruction<'m>> {
    const MOST_SHOWN: usize = 4;
    let root = shapes::accessed_pointers(access).first().and_then(|it| shapes::root_of(module, it.0));
    let mut stores = Vec::from_iter(
        module
            .all(Op::Store)
            .filter(|it| it.index != access.index && shapes::root_of(module, it.words[0]) == root),
    );
    stores.sort_by_key(|it| it.index.abs_diff(access.index));
    stores.into_iter().take(MOST_SHOWN)
}

fn describe(module: &Module, check: Check, instruction: Instruction) -> String {
    let (name, memory) = (operation(module, instruction), || memory_of(module, instruction));
    match check {
        Check::ArrayIndex if !instruction.op.is_plain_chain() => "an index is outside its vector".into(),
        Check::ArrayIndex => format!("an index is outside its array in {}", memory()),
        Check::BufferRange => format!("an index is past the bound range of {}", memory()),
        Check::DescriptorIndex => format!("an index is outside the array of descriptors {}", memory()),
        Check::Texel => "a texel is read outside its image".into(),
        Check::Loop => "a loop did not end, and was left".into(),
        Check::Division => "an integer is divided by 0".into(),
        Check::Domain => format!("{name} has no defined result for its operands, and that result is used"),
        Check::NonFiniteResult => format!("{name} gives a NaN or an infinity, which leaves the shader"),
        Check::NonFiniteInput if instruction.op == Op::Load => {
            format!("a NaN or an infinity comes in from {}, and leaves the shader", memory())
        }
        Check::NonFiniteInput => "a NaN or an infinity comes in from an image, and leaves the shader".into(),
        Check::NonFiniteBits => {
            format!("{name} makes a NaN or an infinity of an integer's bits, and it leaves the shader")
        }
        Check::Overflow => {
            "a NaN or an infinity leaves the shader, from a sum or a product that overflowed".into()
        }
        Check::Unwritten if instruction.op == Op::Load || instruction.op.is_atomic() => {
            format!("{} is used before it is written", memory())
        }
        Check::Unwritten => "a value is used that nothing has written".into(),
        Check::InactiveLane => format!("{name} reads a lane that is not active, and the result is used"),
        Check::NonUniformIndex => {
            "a descriptor's index differs within a subgroup, and the access is not marked NonUniform".into()
        }
        Check::MissedBarrier => "some of the workgroup did not come to a barrier".into(),
        Check::Race => format!(
            "two invocations are at one word of {}, and one writes, with no barrier between",
            memory()
        ),
        Check::Misaligned => "a device address is not as aligned as its access says".into(),
        Check::DanglingAddress => "a device address is in no live buffer".into(),
    }
}

fn show_values(
    module: &Module,
    check: Check,
    instruction: Instruction,
    [first, second, third]: [u32; 3],
) -> Option<String> {
    let (index, address) = (first.cast_signed(), u64::from(second) << 32 | u64::from(first));
    Some(match check {
        Check::ArrayIndex | Check::BufferRange | Check::DescriptorIndex => {
            format!("index {index} of {second}")
        }
        Check::Texel => format!("{} {index} of {second}", AXES.get(third as usize)?),
        Check::Loop => format!("more than {} turns", Count(first.into())),
        Check::Domain => show_operands(module, instruction, [first, second])?,
        Check::InactiveLane => format!("lane {second} reads lane {index}"),
        Check::NonUniformIndex => format!("index {first} beside {second}"),
        Check::MissedBarrier => format!("{} of {second} invocations are missing", first.min(second)),
        Check::Race => format!(
            "the {} {first} and {second} of a group",
            if third == 0 { "invocations" } else { "subgroups" }
        ),
        Check::Misaligned => format!("{address:#x} is no multiple of {third}"),
        Check::DanglingAddress => format!("{third} bytes at {address:#x}"),
        _ => return None,
    })
}

fn show_operands(module: &Module, instruction: Instruction, bits: [u32; 2]) -> Option<String> {
    let (domain, operands) = domain_of(module, instruction)?;
    let (number, _) = module.as_numbers(module.type_of(*operands.first()?)?)?;
    let [first, second] = bits.map(|it| match number.kind {
        NumberKind::Float => format!("{:?}", f32::from_bits(it)),
        NumberKind::Signed => it.cast_signed().to_string(),
        NumberKind::Unsigned => it.to_string(),
    });
    Some(match domain {
        Domain::ShiftCount => format!("a shift by {first}"),
        Domain::BitField => format!("{second} bits from bit {first}"),
        Domain::Power => format!("{first} to the power of {second}"),
        Domain::Bounds(_) => format!("bounds from {first} to {second}"),
        _ => format!("the operand {first}"),
    })
}

fn show_position(&Report { stage, position: [x, y, z], .. }: &Report) -> String {
    match stage {
        StageKind::FRAGMENT => format!("pixel ({x}, {y})"),
        StageKind::VERTEX => format!("vertex {x} of instance {y}"),
        StageKind::TESSELLATION_CONTROL | StageKind::TESSELLATION_EVALUATION | StageKind::GEOMETRY => {
            format!("primitive {x}")
        }
        _ => format!("invocation ({x}, {y}, {z})"),
    }
}

fn operation(module: &Module, instruction: Instruction) -> String {
    let extended =
        module.as_glsl(instruction).and_then(|it| spirv::glsl::NAMES.iter().find(|name| name.0 == it.0));
    extended.map_or(format!("Op{}", instruction.op), |it| it.1.into())
}

/// The variable that an instruction reaches into, with its kind.
fn memory_of(module: &Module, instruction: Instruction) -> String {
    let pointer: Option<Id> =
        shapes::accessed_pointers(instruction).last().map(|it| it.0).or(instruction.word(2));
    let Some(variable) = pointer.and_then(|it| module.as_variable(shapes::root_of(module, it)?)) else {
        return "memory".into();
    };
    // A block without a name of its own goes by that of its type.
    let named = [Some(variable.id), module.resource_type(&variable)]
        .into_iter()
        .flatten()
        .find(|it| module.name(*it).is_some());
    let name = module.label(named.unwrap_or(variable.id));
    match (module.binding(&variable), variable.class) {
        (Some((set, binding)), _) => format!("{name} (set {set}, binding {binding})"),
        (_, StorageClass::Function) => format!("the local {name}"),
        (_, StorageClass::Workgroup) => format!("the shared {name}"),
        (_, StorageClass::PushConstant) => format!("the push constant {name}"),
        (_, StorageClass::Input) => format!("the input {name}"),
        _ => name,
    }
}
