//! Look-ups in `vk.xml`.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::{Document, Node};

pub struct Registry<'a> {
    pub root: Node<'a, 'a>,
    types: BTreeMap<&'a str, Node<'a, 'a>>,
}

/// What brings a type into Vulkan.
#[derive(Default)]
pub struct Origin<'a> {
    pub version: Option<&'a str>,
    /// Two that it takes together are joined by `+`.
    pub extensions: BTreeSet<String>,
    /// Also true for a type with a longer condition, which `extensions` leaves out.
    pub exists: bool,
}

pub fn children<'a>(node: Node<'a, 'a>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.has_tag_name(tag) && lists_vulkan(*child, "api"))
}

pub fn child_text<'a>(node: Node<'a, 'a>, tag: &'static str) -> Option<&'a str> {
    children(node, tag).next()?.text()
}

pub fn name<'a>(node: Node<'a, 'a>) -> &'a str {
    node.attribute("name").or_else(|| child_text(node, "name")).unwrap_or_default()
}

fn lists_vulkan(node: Node, attribute: &str) -> bool {
    node.attribute(attribute).is_none_or(|apis| apis.split(',').any(|api| api == "vulkan"))
}

impl<'a> Registry<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        let root = document.root_element();
        let types = children(root, "types").flat_map(|types| children(types, "type"));
        Self { root, types: types.map(|node| (name(node), node)).collect() }
    }

    pub fn header_version(&self) -> &'a str {
        self.types["VK_HEADER_VERSION"].last_child().and_then(|node| node.text()).unwrap_or_default().trim()
    }

    pub fn section(&self, outer: &'static str, inner: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
        children(self.root, outer).flat_map(move |node| children(node, inner))
    }

    pub fn enum_nodes(&self) -> impl Iterator<Item = Node<'a, 'a>> {
        self.root.descendants().filter(|node| node.has_tag_name("enum"))
    }

    pub fn extensions(&self) -> impl Iterator<Item = Node<'a, 'a>> {
        self.section("extensions", "extension").filter(|node| lists_vulkan(*node, "supported"))
    }

    /// The type of this name, past any alias.
    pub fn resolve(&self, type_name: &str) -> Node<'a, 'a> {
        let node = self.types[type_name];
        node.attribute("alias").map_or(node, |target| self.resolve(target))
    }

    pub fn aliases(&self, type_name: &str) -> Vec<&'a str> {
        let others = self.types.keys().copied().filter(|other| *other != type_name);
        others.filter(|other| name(self.resolve(other)) == type_name).collect()
    }

    pub fn structs_extending(&self, base: &str) -> Vec<Node<'a, 'a>> {
        let extends = |node: &Node| {
            node.attribute("structextends").is_some_and(|it| it.split(',').any(|it| it == base))
        };
        self.types.values().copied().filter(extends).collect()
    }

    pub fn origin(&self, type_name: &str) -> Origin<'a> {
        // A provisional struct may change its size under the same sType. The portability subset is settled.
        let stable =
            |node: &Node| !node.has_attribute("provisional") || name(*node) == "VK_KHR_portability_subset";
        let mut names = self.aliases(type_name);
        names.push(type_name);

        let mut origin = Origin::default();
        for provider in children(self.root, "feature").chain(self.extensions().filter(stable)) {
            for block in children(provider, "require") {
                if !children(block, "type").any(|required| names.contains(&name(required))) {
                    continue;
                }
                origin.exists = true;
                if provider.has_tag_name("feature") {
                    origin.version = origin.version.or(provider.attribute("number"));
                } else if let Some(other) = block.attribute("depends") {
                    let is_extension = self.extensions().any(|it| name(it) == other);
                    origin.extensions.extend(is_extension.then(|| format!("{}+{other}", name(provider))));
                } else {
                    origin.extensions.insert(name(provider).into());
                }
            }
        }
        origin
    }

    /// The values of an enumeration with their names, aliases left out.
    pub fn enumerants(&self, enumeration: &str) -> BTreeMap<i64, &'a str> {
        let own = children(self.root, "enums").filter(|node| name(*node) == enumeration);
        let added = children(self.root, "feature")
            .chain(self.extensions())
            .flat_map(|provider| children(provider, "require"))
            .flat_map(|block| children(block, "enum"))
            .filter(|node| node.attribute("extends") == Some(enumeration));
        let all = own.flat_map(|node| children(node, "enum")).chain(added);
        all.filter_map(|node| Some((enumerant_value(node)?, name(node)))).collect()
    }

    pub fn value(&self, enumerant: &str) -> Option<i64> {
        self.enum_nodes().filter(|node| name(*node) == enumerant).find_map(enumerant_value)
    }

    /// The value of a structure's `sType`.
    pub fn structure_type(&self, structure: Node<'a, 'a>) -> Option<i64> {
        self.value(self.unalias(children(structure, "member").find_map(|member| member.attribute("values"))?))
    }

    /// "1" for a member that is no array.
    pub fn array_length(&self, member: Node<'a, 'a>) -> &'a str {
        if let Some(constant) = child_text(member, "enum") {
            let found = self.section("enums", "enum").find(|node| name(*node) == constant);
            return found.and_then(|node| node.attribute("value")).expect("an API constant");
        }
        let mut texts = member.children().filter(Node::is_text).filter_map(|part| part.text());
        texts.find_map(|text| text.trim().strip_prefix('[')?.strip_suffix(']')).unwrap_or("1")
    }

    /// The name that `enumerants` gives this enumerant.
    pub fn unalias(&self, enumerant: &'a str) -> &'a str {
        let mut found = self.root.descendants().filter(|node| node.attribute("name") == Some(enumerant));
        found.find_map(|node| node.attribute("alias")).map_or(enumerant, |target| self.unalias(target))
    }
}

fn enumerant_value(node: Node) -> Option<i64> {
    let number = |node: Node, attribute| {
        let text = node.attribute(attribute)?;
        text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |hex| i64::from_str_radix(hex, 16).ok())
    };
    let from_extension = || {
        let extension = number(node, "extnumber").or_else(|| number(node.parent()?.parent()?, "number"))?;
        let sign = if node.has_attribute("dir") { -1 } else { 1 };
        Some(sign * (1_000_000_000 + (extension - 1) * 1000 + number(node, "offset")?))
    };
    number(node, "value").or_else(|| Some(1 << number(node, "bitpos")?)).or_else(from_extension)
}

/// `1.2` or `VK_VERSION_1_2` as Rust.
pub fn version(text: &str) -> String {
    format!("ApiVersion::new({})", text.trim_start_matches("VK_VERSION_").replace(['.', '_'], ", "))
}
