//! The classes of opcodes that the code asks about, each as a method of `Op`.

use crate::grammar::{Definition, Grammar};

type Test = fn(&Definition) -> bool;

/// A method's name, its comment, and which instructions it holds for.
const CLASSES: &[(&str, &str, Test)] = &[
    ("is_type", "It declares a type.", |it| it.name.starts_with("OpType")),
    ("is_constant", "It declares a constant, which a program may or may not be able to set.", |it| {
        it.name.contains("Constant")
    }),
    ("is_spec_constant", "It declares a constant that specialization sets or computes.", |it| {
        it.name.starts_with("OpSpecConstant")
    }),
    ("is_annotation", "It is a decoration, or is about a group of them.", |it| it.class == "Annotation"),
    ("is_decoration", "It decorates its first operand.", |it| {
        begins(it, &["OpDecorate", "OpMemberDecorate"])
    }),
    ("is_about_member", "It names or decorates a member, whose index is its second operand.", |it| {
        it.name.starts_with("OpMember")
    }),
    ("is_atomic", "It is an atomic operation.", |it| it.class == "Atomic"),
    ("is_derivative", "It takes a derivative.", |it| it.class == "Derivative"),
    ("is_non_uniform", "It is an operation of a subgroup's active invocations.", |it| {
        it.name.starts_with("OpGroupNonUniform")
    }),
    ("takes_image", "Its first operand is an image.", |it| {
        it.name.starts_with("OpImage") && !it.name.ends_with("Resident")
    }),
    ("samples_image", "It samples an image.", |it| begins(it, &["OpImageSample", "OpImageSparseSample"])),
    ("has_implicit_lod", "It takes derivatives for its level of detail.", |it| {
        it.name.contains("ImplicitLod")
    }),
    ("compares_depth", "It compares an image's depth with a reference.", |it| it.name.contains("Dref")),
    ("gathers", "It takes one component from four texels.", |it| {
        it.name.starts_with("OpImage") && it.name.ends_with("Gather")
    }),
    ("projects", "It divides its coordinate by the last component.", |it| it.name.contains("Proj")),
    ("queries_image", "It asks about an image, and reads no texel.", |it| {
        it.name.starts_with("OpImageQuery")
    }),
    ("reorders_threads", "It lets a ray tracer reorder invocations.", |it| {
        it.name.starts_with("OpReorderThread")
    }),
    ("is_merge", "It opens a selection or a loop.", |it| {
        it.name.ends_with("Merge") && it.class == "Control-Flow"
    }),
    ("is_branch", "It leads to other blocks.", |it| begins(it, &["OpBranch", "OpSwitch"])),
    // The grammar has no class for these.
    ("opens_block", "It is a block's label, or must stand before the block's other instructions.", |it| {
        ["OpLabel", "OpPhi", "OpVariable", "OpUntypedVariableKHR"].contains(&&*it.name)
    }),
    ("ends_block", "It is a block's last instruction.", |it| {
        let others = [
            "OpKill",
            "OpUnreachable",
            "OpTerminateInvocation",
            "OpIgnoreIntersectionKHR",
            "OpTerminateRayKHR",
            "OpEmitMeshTasksEXT",
            "OpAbortKHR",
        ];
        begins(it, &["OpBranch", "OpSwitch", "OpReturn"]) || others.contains(&&*it.name)
    }),
];

fn begins(instruction: &Definition, starts: &[&str]) -> bool {
    starts.iter().any(|start| instruction.name.starts_with(start))
}

pub fn table(grammar: &Grammar) -> String {
    let methods = CLASSES.iter().map(|(name, comment, holds)| {
        let members = Vec::from_iter(
            grammar.instructions.iter().filter(|it| holds(it)).map(|it| format!("Self::{}", &it.name[2..])),
        );
        format!(
            "    /// {comment}\n    pub fn {name}(self) -> bool {{\n        matches!(self, {})\n    }}\n",
            members.join(" | ")
        )
    });
    format!("\nimpl Op {{\n{}}}\n", Vec::from_iter(methods).join("\n"))
}
