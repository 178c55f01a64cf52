//! A line of help for the validator's common messages.

use spvguard_calls::Device;
use spvguard_calls::device::ApiVersion;

use super::options::{Options, SWITCHES, TARGET_ENVS};
use crate::Finding;
use spirv::{Decoration, Id, Instruction, Module, Op, Type};

/// Words of a message, and what usually fixes it. The first row that fits is taken.
const FIXES: &[(&str, &str)] = &[
    (
        "--relax-block-layout",
        "enable VK_KHR_relaxed_block_layout or ask for Vulkan 1.1, or else pad the block",
    ),
    (
        "--uniform-buffer-standard-layout",
        "enable the feature uniformBufferStandardLayout for std430 or scalarBlockLayout for a tighter layout, or else pad the block",
    ),
    (
        "Invalid SPIR-V binary version",
        "raise apiVersion in VkApplicationInfo, or compile for the Vulkan version that is asked for",
    ),
    (
        "requires one of these extensions",
        "declare one of them with OpExtension, or write a SPIR-V version that includes it",
    ),
    ("requires one of these capabilities", "declare one of them with OpCapability, and enable its feature"),
    (
        "Invalid explicit layout decorations",
        "declare a second type without Offset, ArrayStride and MatrixStride for this storage class",
    ),
    (
        "multiple times is not allowed",
        "write each decoration once; a type or variable that is reused may be decorated at each use",
    ),
    (
        "must be the first instructions in the first block",
        "collect a function's variables, and write them right after its first OpLabel",
    ),
    (
        "type does not match Object",
        "convert the value before the store: OpSelect for a bool, OpBitcast for a number of the same width",
    ),
    (
        "does not dominate its",
        "the value is not computed on every path to here; pass it through OpPhi or a Function variable",
    ),
    ("has not been defined", "define the id before its first use"),
    (
        "Duplicate non-aggregate type declarations",
        "declare each scalar, vector, matrix and image type once, and reuse its id",
    ),
    (
        "is not listed as an interface",
        "add it to OpEntryPoint, which from SPIR-V 1.4 on lists every global variable in use",
    ),
    (
        "must be explicitly laid out",
        "give each member an Offset, each array an ArrayStride and each matrix a MatrixStride",
    ),
    ("Selection must be structured", "put an OpSelectionMerge right before the branch"),
    ("to be of Result Type", "convert the operand first; SPIR-V converts nothing by itself"),
    (
        "Expected int scalar or vector type as operand",
        "convert the operand first, or use the instruction for its type",
    ),
];

/// `instruction` is the one that the validator named.
pub fn advise(finding: &mut Finding, instruction: Option<Instruction>, module: &Module) {
    let message = &finding.message;
    let feature = SWITCHES.iter().find_map(|(switch, feature)| feature.filter(|_| message.contains(switch)));
    let enable = || {
        feature
            .map(|it| format!("enable the feature {it} in vkCreateDevice, or compile without what needs it"))
    };
    let fix = FIXES.iter().find(|row| message.contains(row.0)).map(|row| row.1.into());
    finding.help = index_as_offset(message, module).or(fix).or_else(enable);
    let switches = SWITCHES.iter().filter(|it| message.contains(it.0));
    finding.needs = switches.filter_map(|it| Some(it.1?.to_string())).collect();
    if message.contains("Invalid explicit layout decorations")
        && let Some(decoration) = instruction.and_then(|it| layout_behind(it, module))
    {
        finding.label(decoration, "this gives the type its layout");
    }
}

/// The validator speaks of a target environment, and a program has none. `None` where the version is not the fault.
pub fn explain_version(
    finding: &mut Finding,
    module: &Module,
    device: &Device,
    options: &Options,
) -> Option<()> {
    // For each minor version of SPIR-V, the first of Vulkan that takes it.
    const VULKAN: [u32; 7] = [0, 1, 1, 1, 2, 2, 3];
    // In the order of `TARGET_ENVS`.
    const HIGHEST: [u8; TARGET_ENVS.len()] = [0, 3, 4, 5, 6, 6];
    let (used, own) = (device.api_version, Options::for_device(device).target_env);
    let highest = HIGHEST[TARGET_ENVS.iter().position(|it| *it == own && own == options.target_env)?];
    let (1, minor) = module.version() else { return None };
    let needed = ApiVersion::new(
        1,
        *VULKAN.get(usize::from(minor)).filter(|_| minor > highest && finding.places.is_empty())?,
    );
    let (source, way_up) = match device.offered_version() {
        offered if offered >= needed => {
            ("the program asked for", format!("ask for Vulkan {needed} in VkApplicationInfo's apiVersion"))
        }
        _ => ("the device has", format!("use a device with Vulkan {needed}, and ask for that in apiVersion")),
    };
    finding.message = format!(
        "the module is SPIR-V 1.{minor}; {source} Vulkan {used}, which takes up to SPIR-V 1.{highest}"
    );
    finding.help = Some(format!("{way_up}, or compile the shader for Vulkan {used}"));
    Some(())
}

fn index_as_offset(message: &str, module: &Module) -> Option<String> {
    let mut numbers =
        message.split_once("not find index ")?.1.split(|it: char| !it.is_ascii_digit()).flat_map(str::parse);
    let (index, structure): (u32, Id) = (numbers.next()?, numbers.next()?);
    let Type::Struct { members } = module.as_type(structure) else { return None };
    let is_there =
        |member: &u32| module.member_decoration(structure, *member, Decoration::Offset) == Some(index);
    Some(match (0..members.len() as u32).find(is_there) {
        Some(member) => format!("{index} looks like a byte offset; the member there has the index {member}"),
        None if index.is_multiple_of(4) => {
            format!("{index} looks like a byte offset; a member is chosen by its index, from 0")
        }
        None => "a member is chosen by its index, from 0".into(),
    })
}

/// The first layout decoration on a type that the instruction builds on.
fn layout_behind<'a>(instruction: Instruction, module: &Module<'a>) -> Option<Instruction<'a>> {
    let of_operands = instruction.ids().filter_map(|id| module.type_of(id));
    let mut pending: Vec<_> = instruction.result_type().into_iter().chain(of_operands).collect();
    let (tops, mut types) = (pending.clone(), foldhash::HashSet::default());
    while let Some(id) = pending.pop() {
        // What a pointer inside a type points at has a layout of its own.
        let is_part = |it: &Instruction| it.op != Op::TypePointer || tops.contains(&id);
        if let Some(definition) = module.definition(id).filter(|it| is_part(it) && types.insert(id)) {
            pending.extend(definition.ids());
        }
    }
    let layouts = [Decoration::ArrayStride, Decoration::Offset, Decoration::MatrixStride, Decoration::Block];
    let decorations =
        module.all(Op::Decorate).map(|it| (it, 1)).chain(module.all(Op::MemberDecorate).map(|it| (it, 2)));
    let mut found = decorations.filter(|(it, at)| {
        it.word(0).is_some_and(|id| types.contains(&id))
            && layouts.iter().any(|kind| it.word(*at) == Some(kind.0))
    });
    found.next().map(|it| it.0)
}
