//! The commands that run the bound shaders, each with the sizes of its parameters.

use std::collections::BTreeMap;

use crate::joined;
use crate::losses::size_of;
use crate::registry::{Registry, child_text, children};

const BIND_POINTS: [(&str, &str); 3] =
    [("vkCmdDraw", "Graphics"), ("vkCmdDispatch", "Compute"), ("vkCmdTraceRays", "Rays")];

pub fn table(registry: &Registry) -> String {
    let (commands, mut all) = (|| registry.section("commands", "command"), BTreeMap::new());
    for command in commands() {
        let name = children(command, "proto").find_map(|it| child_text(it, "name")).unwrap_or_default();
        // Graphs have bind points of their own.
        let Some((_, point)) =
            BIND_POINTS.iter().find(|it| name.starts_with(it.0) && !name.contains("Graph"))
        else {
            continue;
        };
        let parameters = || children(command, "param").skip(1).zip('a'..);
        let is_count = |name: &str| {
            name.contains("Count") && !name.starts_with('p') || ["width", "height", "depth"].contains(&name)
        };
        let counts = parameters()
            .filter(|it| child_text(it.0, "name").is_some_and(is_count))
            .map(|it| it.1.to_string());
        let typed = parameters().map(|(it, letter)| format!("{letter}: {}", size_of(registry, it)));
        all.insert(name, format!("as {name:?} {point} ({}) [{}]", joined(typed), joined(counts)));
    }
    let aliases =
        commands().filter_map(|it| Some((it.attribute("name")?, all.get(it.attribute("alias")?)?.clone())));
    all.extend(Vec::from_iter(aliases));
    let rows: String = all.iter().map(|(name, rest)| format!("    {name} = c{name:?} {rest};\n")).collect();
    format!(
        "// A row has the name that rules give the command, its bind point, and the counts of which none may be 0 for it to run.\nruns_shaders! {{\n{rows}}}\n"
    )
}
