//! The feature and property structs, with one key for each thing that they can say.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::Node;

use crate::registry::{Registry, child_text, children, name, version};
use crate::{joined, lines};

/// The structs inside `VkPhysicalDeviceProperties`, whose members count as its own.
const NESTED: [&str; 2] = ["VkPhysicalDeviceLimits", "VkPhysicalDeviceSparseProperties"];

pub struct Family<'a> {
    registry: &'a Registry<'a>,
    /// The Vulkan 1.0 struct first, the `VulkanNN` umbrellas last.
    structs: Vec<Node<'a, 'a>>,
    /// By struct and member.
    keys: BTreeMap<(&'a str, &'a str), String>,
}

impl<'a> Family<'a> {
    pub fn features(registry: &'a Registry<'a>) -> Self {
        Self::new(registry, "VkPhysicalDeviceFeatures", &[])
    }

    pub fn properties(registry: &'a Registry<'a>) -> Self {
        Self::new(registry, "VkPhysicalDeviceProperties", &NESTED)
    }

    fn new(registry: &'a Registry<'a>, base: &str, nested: &[&str]) -> Self {
        let mut structs = vec![registry.resolve(base)];
        let extending = registry.structs_extending(&format!("{base}2"));
        structs.extend(extending.into_iter().filter(|node| registry.origin(name(*node)).exists));
        structs.sort_by_key(|node| is_umbrella(name(*node)));

        let mut owners: BTreeMap<String, Vec<(&str, &str)>> = BTreeMap::new();
        for node in structs.iter().copied().chain(nested.iter().map(|it| registry.resolve(it))) {
            for member in members(node).filter(|member| !nested.contains(&type_name(*member))) {
                let owner = (name(node), name(member));
                owners.entry(umbrella_spelling(owner)).or_default().push(owner);
            }
        }
        let mut keys = BTreeMap::new();
        for (spelling, owners) in &owners {
            let rivals: Vec<_> = owners.iter().map(|it| it.0).filter(|it| !is_umbrella(it)).collect();
            keys.extend(owners.iter().map(|owner| (*owner, distinct_key(spelling, owner.0, &rivals))));
        }
        Self { registry, structs, keys }
    }

    pub fn key(&self, structure: &str, member: &'a str) -> Option<&str> {
        self.keys.get(&(name(self.registry.resolve(structure)), member)).map(String::as_str)
    }

    pub fn feature_table(&self) -> String {
        let structs =
            self.structs(|node| {
                joined(members(node).map(|member| {
                    format!("({:?}, F::{})", name(member), self.keys[&(name(node), name(member))])
                }))
            });
        format!(
            "use crate::device::ApiVersion;\nuse crate::device::structure::{{Structure, keys}};\nuse Feature as F;\n\n\
             {}\npub const FEATURE_STRUCTS: &[Structure<(&str, Feature)>] = &[\n{structs}];\n",
            self.key_enum("Feature")
        )
    }

    pub fn property_table(&self) -> String {
        let mut enumerations = BTreeSet::new();
        let structs = self.structs(|node| self.fields(node, &mut enumerations));
        let mut text = format!(
            "use crate::device::ApiVersion;\nuse crate::device::structure::{{Field, Structure, Type::*, field, keys}};\n\
             use Property as P;\n\n{}\npub const PROPERTY_STRUCTS: &[Structure<Field>] = &[\n{structs}];\n",
            self.key_enum("Property")
        );
        for enumeration in enumerations {
            let rows = self.registry.enumerants(enumeration).into_iter().map(|row| format!("{row:?}"));
            text += &format!("\npub const {enumeration}: &[(u64, &str)] = &[\n{}];\n", lines(rows));
        }
        text
    }

    fn key_enum(&self, title: &str) -> String {
        let keys: BTreeSet<String> = self.keys.values().cloned().collect();
        format!("keys!({title} {{\n{}}});\n", lines(keys))
    }

    fn structs(&self, mut members_of: impl FnMut(Node<'a, 'a>) -> String) -> String {
        lines(self.structs.iter().map(|node| {
            let origin = self.registry.origin(name(*node));
            format!(
                "Structure {{\n        name: {:?}, aliases: &{:?},\n        \
                 structure_type: {:?}, since: {}, extensions: &{:?},\n        members: &[{}],\n    }}",
                name(*node),
                self.registry.aliases(name(*node)),
                self.registry.structure_type(*node),
                origin.version.map_or("None".into(), |number| format!("Some({})", version(number))),
                Vec::from_iter(origin.extensions),
                members_of(*node),
            )
        }))
    }

    fn fields(&self, node: Node<'a, 'a>, enumerations: &mut BTreeSet<&'a str>) -> String {
        joined(members(node).map(|member| {
            let key = self.keys.get(&(name(node), name(member)));
            let key = key.map_or("None".into(), |key| format!("Some(P::{key})"));
            let kind = self.field_type(member, enumerations);
            format!("field({:?}, {key}, {kind}, {})", name(member), self.registry.array_length(member))
        }))
    }

    fn field_type(&self, member: Node<'a, 'a>, enumerations: &mut BTreeSet<&'a str>) -> String {
        if is_pointer(member) {
            return "Pointer".into();
        }
        let scalar = match type_name(member) {
            "VkBool32" => "Bool",
            "char" => "Char",
            "uint8_t" => "U8",
            "uint32_t" => "U32",
            "int32_t" => "I32",
            "uint64_t" | "VkDeviceSize" => "U64",
            "int64_t" => "I64",
            "size_t" => "Size",
            "float" => "Float",
            other => return self.composite_type(self.registry.resolve(other), enumerations),
        };
        scalar.into()
    }

    fn composite_type(&self, node: Node<'a, 'a>, enumerations: &mut BTreeSet<&'a str>) -> String {
        let (kind, names) = match (node.attribute("category"), child_text(node, "type")) {
            (Some("struct"), _) => return format!("Struct(&[{}])", self.fields(node, enumerations)),
            (Some("enum"), _) => ("Enum", node.attribute("name")),
            (Some("bitmask"), Some("VkFlags")) => ("Flags", node.attribute("requires")),
            (Some("bitmask"), Some("VkFlags64")) => ("Flags64", node.attribute("bitvalues")),
            _ => panic!("{} is a new kind of property", name(node)),
        };
        enumerations.extend(names);
        format!("{kind}({})", names.unwrap_or("&[]"))
    }
}

pub fn members<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    children(node, "member").filter(|member| !matches!(name(*member), "sType" | "pNext"))
}

pub fn type_name<'a>(member: Node<'a, 'a>) -> &'a str {
    child_text(member, "type").unwrap_or_default()
}

fn is_umbrella(structure: &str) -> bool {
    structure.starts_with("VkPhysicalDeviceVulkan1")
}

/// `VkPhysicalDeviceVulkan11Properties` renames the subgroup properties.
fn umbrella_spelling((structure, member): (&str, &str)) -> String {
    if structure == "VkPhysicalDeviceSubgroupProperties" && !member.starts_with("subgroup") {
        return format!("subgroup{}{}", member[..1].to_uppercase(), &member[1..]);
    }
    member.into()
}

/// Members of one name in several structs differ in meaning. The most official keeps the name.
fn distinct_key(spelling: &str, owner: &str, rivals: &[&str]) -> String {
    fn vendor(structure: &str) -> &str {
        &structure[structure.trim_end_matches(|c: char| c.is_ascii_uppercase()).len()..]
    }
    let rank = |structure| ["", "KHR", "EXT"].iter().position(|it| *it == vendor(structure)).unwrap_or(3);
    let mut others = rivals.iter().filter(|rival| **rival != owner);
    if is_umbrella(owner) || others.clone().all(|rival| rank(rival) > rank(owner)) {
        spelling.into()
    } else if others.all(|rival| vendor(rival) != vendor(owner)) {
        format!("{spelling}{}", vendor(owner))
    } else {
        format!("{spelling}Of{}", owner.trim_start_matches("VkPhysicalDevice"))
    }
}

pub fn is_pointer(member: Node) -> bool {
    member.children().any(|part| part.is_text() && part.text().is_some_and(|text| text.contains('*')))
}
