//! Every structure that a creation call can reach, with what it takes to follow its pointers.

use std::collections::BTreeMap;

use roxmltree::Node;

use crate::registry::{Registry, child_text, children, name};
use crate::structures::{is_pointer, members, type_name};
use crate::{joined, lines};

/// What the commands that we record are given.
const ROOTS: [&str; 13] = [
    "VkShaderModuleCreateInfo",
    "VkShaderCreateInfoEXT",
    "VkComputePipelineCreateInfo",
    "VkGraphicsPipelineCreateInfo",
    "VkRayTracingPipelineCreateInfoKHR",
    "VkRayTracingPipelineCreateInfoNV",
    "VkDataGraphPipelineCreateInfoARM",
    "VkDescriptorSetLayoutCreateInfo",
    "VkPipelineLayoutCreateInfo",
    "VkSamplerCreateInfo",
    "VkSamplerYcbcrConversionCreateInfo",
    "VkRenderPassCreateInfo",
    "VkRenderPassCreateInfo2",
];

const HANDLES: [(&str, &str); 7] = [
    ("VkShaderModule", "Module"),
    ("VkPipeline", "Pipeline"),
    ("VkDescriptorSetLayout", "SetLayout"),
    ("VkPipelineLayout", "PipelineLayout"),
    ("VkSampler", "Sampler"),
    ("VkSamplerYcbcrConversion", "YcbcrConversion"),
    ("VkRenderPass", "RenderPass"),
];

/// The name of each structure, with its row of the table.
pub fn reached<'a>(registry: &'a Registry<'a>) -> Vec<(&'a str, String)> {
    let (mut writer, mut rows) = (Writer { registry, reached: ROOTS.into() }, Vec::new());
    while let Some(&next) = writer.reached.get(rows.len()) {
        let node = registry.resolve(next);
        rows.push((next, writer.definition(node, rows.len(), registry.structure_type(node))));
    }
    rows
}

pub fn table(registry: &Registry) -> String {
    let (names, rows): (Vec<_>, Vec<_>) = reached(registry).into_iter().unzip();
    let typed = BTreeMap::from_iter(
        names.iter().filter_map(|it| Some((registry.structure_type(registry.resolve(it))?, it))),
    );
    format!(
        "use crate::ObjectKind as K;\nuse crate::model::definition::{{Element::*, Length::*, Shape::*, member as m}};\n\
         use crate::model::Definition;\n\n{}\n/// In the order of their `index`.\npub static ALL: &[&Definition] = &[\n{}];\n\n\
         /// In the order of their types.\npub static TYPED: &[&Definition] = &[\n{}];\n",
        rows.concat(),
        lines(names.iter().map(|it| format!("&{it}"))),
        lines(typed.values().map(|it| format!("&{it}"))),
    )
}

struct Writer<'a> {
    registry: &'a Registry<'a>,
    reached: Vec<&'a str>,
}

impl<'a> Writer<'a> {
    fn reach(&mut self, node: Node<'a, 'a>) -> String {
        if !self.reached.contains(&name(node)) {
            self.reached.push(name(node));
        }
        format!("&{}", name(node))
    }

    fn definition(&mut self, node: Node<'a, 'a>, index: usize, structure_type: Option<i64>) -> String {
        let rows = lines(members(node).map(|member| self.member(node, member)));
        let names = self.registry.aliases(name(node)).into_iter().chain([name(node)]);
        let extending: Vec<_> = names.flat_map(|it| self.registry.structs_extending(it)).collect();
        let settled = extending.into_iter().filter(|it| self.registry.origin(name(*it)).exists);
        format!(
            "pub static {0}: Definition = Definition {{ name: {0:?}, index: {index}, structure_type: {structure_type:?}, \
             is_union: {1}, members: &[\n{rows}], extensions: &[{2}] }};\n",
            name(node),
            node.attribute("category") == Some("union"),
            joined(settled.map(|it| self.reach(it))),
        )
    }

    fn member(&mut self, owner: Node<'a, 'a>, member: Node<'a, 'a>) -> String {
        let shape = self.shape(owner, member);
        let mut text = format!("m({:?}, {shape})", name(member));
        if member.has_attribute("noautovalidity") && is_pointer(member) {
            text += ".conditional()";
        }
        if let Some(selection) = member.attribute("selection") {
            text += &format!(".selected_by({})", self.registry.value(selection).expect("an enumerant"));
        }
        text
    }

    fn shape(&mut self, owner: Node<'a, 'a>, member: Node<'a, 'a>) -> String {
        let place = |other: &str| members(owner).position(|it| name(it) == other).expect("an earlier member");
        let kind = self.registry.resolve(type_name(member));
        if !is_pointer(member) {
            return match (member.attribute("selector"), self.registry.array_length(member)) {
                (Some(selector), _) => format!("Union({}, {})", self.reach(kind), place(selector)),
                // Nothing says which member holds the value, and each has the same four words.
                _ if name(kind) == "VkClearColorValue" => "Array(U32, 4)".into(),
                (None, "1") => format!("Inline({})", self.element(kind)),
                (None, length) => format!("Array({}, {length})", self.element(kind)),
            };
        }
        let is_input = member.text().is_some_and(|it| it.contains("const"));
        match (name(kind), member.attribute("altlen").or(member.attribute("len"))) {
            _ if !is_input => "Opaque".into(),
            _ if name(member) == "pCode" => format!("Code({})", place("codeSize")),
            ("char", _) => "Text".into(),
            ("void", None) => "Opaque".into(),
            ("void" | "uint8_t", Some(size)) => format!("Bytes({})", place(size)),
            (_, None) => format!("Pointer({})", self.element(kind)),
            (_, Some(length)) => match length.strip_prefix('(').and_then(|it| it.strip_suffix(" + 31) / 32"))
            {
                Some(bits) => format!("List({}, WordsFor({}))", self.element(kind), place(bits)),
                None => format!("List({}, Count({}))", self.element(kind), place(length)),
            },
        }
    }

    fn element(&mut self, kind: Node<'a, 'a>) -> String {
        let scalar = match (kind.attribute("category"), name(kind)) {
            (Some("struct"), _) => return format!("Struct({})", self.reach(kind)),
            (Some("handle"), handle) => {
                let known = HANDLES.iter().find(|it| it.0 == handle);
                return format!("Handle(K::{})", known.map_or("Other", |it| it.1));
            }
            (Some("bitmask" | "basetype"), _) => {
                return self.element(self.registry.resolve(child_text(kind, "type").expect("a typedef")));
            }
            (Some("enum"), enumeration) => {
                let values = children(self.registry.root, "enums").find(|it| name(*it) == enumeration);
                if values.is_some_and(|it| it.attribute("bitwidth") == Some("64")) { "U64" } else { "U32" }
            }
            (_, "char" | "uint8_t") => "U8",
            (_, "uint16_t") => "U16",
            (_, "uint32_t") => "U32",
            (_, "int32_t") => "I32",
            (_, "uint64_t" | "int64_t") => "U64",
            (_, "size_t") => "Size",
            (_, "float") => "Float",
            (_, other) => panic!("{other} is a new kind of member"),
        };
        scalar.into()
    }
}
