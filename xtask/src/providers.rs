//! Which Vulkan versions and extensions provide each value that a create info can hold.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::Node;

use crate::registry::{Registry, child_text, children, name};
use crate::{create_infos, lines};

/// For each enumerant without its aliases: the conditions, any of which provides it.
type Conditions<'a> = BTreeMap<&'a str, BTreeSet<String>>;

pub fn table(registry: &Registry) -> String {
    let conditions = conditions(registry);
    let condition = |enumerant: &str| {
        let all = conditions.get(enumerant).filter(|it| !it.contains("VK_VERSION_1_0"))?;
        Some(Vec::from_iter(all.iter().map(String::as_str)).join(","))
    };
    let (mut structures, mut members, mut enumerations) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (structure, _) in create_infos::reached(registry) {
        for member in children(registry.resolve(structure), "member") {
            if let Some(structure_type) = member.attribute("values") {
                let provider = condition(registry.unalias(structure_type));
                structures.extend(provider.map(|it| format!("(&{structure}, {it:?})")));
            } else if let Some(enumeration) = enumeration_of(registry, member) {
                let rows = enumerations.entry(name(enumeration)).or_insert_with(|| {
                    let values = registry.enumerants(name(enumeration)).into_iter();
                    lines(values.filter_map(|(value, own)| {
                        Some(format!("({value}, {own:?}, {:?})", condition(own)?))
                    }))
                });
                members.extend((!rows.is_empty()).then(|| {
                    let is_mask = enumeration.attribute("type") == Some("bitmask");
                    format!("(&{structure}, {:?}, {is_mask}, {})", name(member), name(enumeration))
                }));
            }
        }
    }
    let enumerations = enumerations.iter().filter(|it| !it.1.is_empty());
    format!(
        "use spvguard_calls::model::Definition;\nuse spvguard_calls::model::structures::*;\n\n\
         /// The values that Vulkan 1.0 lacks, each with its name and the condition that provides it.\n\
         pub type Values = &'static [(u64, &'static str, &'static str)];\n\n{}\n\
         /// The structures that Vulkan 1.0 lacks, each with the condition that provides it.\n\
         pub static STRUCTURES: &[(&Definition, &str)] = &[\n{}];\n\n\
         /// The members that can hold such values, and whether the values are bits of a mask.\n\
         pub static MEMBERS: &[(&Definition, &str, bool, Values)] = &[\n{}];\n",
        String::from_iter(
            enumerations.map(|(own, rows)| format!("pub static {own}: Values = &[\n{rows}];\n"))
        ),
        lines(structures),
        lines(members),
    )
}

fn conditions<'a>(registry: &'a Registry<'a>) -> Conditions<'a> {
    let aliases =
        BTreeMap::from_iter(registry.enum_nodes().filter_map(|it| Some((name(it), it.attribute("alias")?))));
    let mut all = Conditions::new();
    for provider in children(registry.root, "feature").chain(registry.extensions()) {
        // The registry splits each version into parts, such as VK_GRAPHICS_VERSION_1_3.
        let version = provider.attribute("number").filter(|_| provider.has_tag_name("feature"));
        let own = version.map_or(name(provider).into(), |it| format!("VK_VERSION_{}", it.replace('.', "_")));
        for block in children(provider, "require") {
            let condition = block.attribute("depends").map_or(own.clone(), |it| format!("({own}+({it}))"));
            for enumerant in children(block, "enum").filter(|it| it.has_attribute("extends")) {
                let names = std::iter::successors(Some(name(enumerant)), |it| aliases.get(it).copied());
                all.entry(names.last().expect("it has a name")).or_default().insert(condition.clone());
            }
        }
    }
    all
}

/// The list of the member's values, or of its bits.
fn enumeration_of<'a>(registry: &'a Registry<'a>, member: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
    let kind = registry.resolve(child_text(member, "type")?);
    let bits = kind.attribute("bitvalues").or(kind.attribute("requires"));
    let wanted = name(bits.map_or(kind, |it| registry.resolve(it)));
    children(registry.root, "enums").find(|it| name(*it) == wanted)
}
