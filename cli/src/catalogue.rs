//! `spvguard rules`, `explain` and `targets`.

use crate::format::TextOrJson;

use serde_json::{Value, json};
use spvguard_calls::Ignore;
use spvguard_calls::device::targets;
use spvguard_check::Severity;
use spvguard_check::rules::Rule;
use spvguard_check::rules::catalogue::{self, LEFT_OUT, LeftOut, NOTICES, RUNNING, TOPICS};
use spvguard_check::rules::explanation::{self, Explanation, validator_ids};

use crate::Result;

const INTRODUCTION: &str = "# Rules

`spvguard rules` prints this page, and `spvguard explain ID` one rule of it. SPIRV-Tools validates every module
as well, and its findings carry its own ids, which `explain` knows too. A rule has an id for each call that it applies to.
Of execution graphs and cluster culling, only the capabilities are checked.
";

fn topics() -> impl Iterator<Item = (&'static str, Vec<&'static Rule>)> {
    let others = [
        ("Running shaders, with SPVGUARD_SANITIZE", RUNNING),
        ("What is bound, with SPVGUARD_SANITIZE=descriptors", catalogue::BOUND),
        ("The driver, and the limits of checking", NOTICES),
    ];
    let listed = TOPICS.into_iter().chain(others).map(|(topic, rules)| (topic, rules.iter().collect()));
    listed.chain([("Known driver bugs", catalogue::driver_bugs().collect())])
}

pub fn rules(format: TextOrJson) -> String {
    if let TextOrJson::Json = format {
        let rules = topics().flat_map(|(topic, rules)| rules.into_iter().map(move |it| (topic, it))).map(|(topic, rule)| {
            let ids: Vec<_> = rule.full_ids().collect();
            json!({ "ids": ids, "topic": topic, "severity": rule.severity, "meaning": rule.meaning, "fix": rule.fix.text() })
        });
        let left_out = LEFT_OUT.map(|LeftOut { why, numbers, .. }| json!({ "numbers": numbers, "why": why }));
        return format!("{:#}\n", json!({ "rules": rules.collect::<Value>(), "left_out": left_out }));
    }
    let mut page = String::from(INTRODUCTION);
    for (topic, rules) in topics() {
        page += &format!("\n## {topic}\n\n");
        for rule in rules {
            let ids: Vec<_> = rule.full_ids().map(|id| format!("`{id}`")).collect();
            let severity = if rule.severity == Severity::Error {
                String::new()
            } else {
                format!(" ({})", rule.severity)
            };
            page +=
                &format!("- {}{severity}\n  {} Fix: {}.\n", ids.join(", "), rule.meaning, rule.fix.text());
        }
    }
    page += "\n## Left out\n\n";
    page.extend(LEFT_OUT.map(|LeftOut { why, numbers, .. }| format!("- {why}: {}.\n", numbers.join(", "))));
    page
}

pub fn explain(word: &str) -> Result<String> {
    let word = word.trim().trim_matches(['[', ']']);
    let spellings = Ignore::spellings_of_id(word);
    let is_named = |id: &str| spellings.iter().any(|it| it.has_id(id));
    let explained = catalogue::all()
        .filter(|rule| rule.has_id(word) || rule.full_ids().any(|id| is_named(&id)))
        .map(|rule| {
            let ids: String = rule.full_ids().map(|id| format!("{}[{id}]\n", rule.severity)).collect();
            format!("{ids}\n{}\nThe usual fix: {}.\n", rule.meaning, rule.fix.text())
        });
    let text = explained.reduce(|first, second| format!("{first}\n{second}"));
    let of_validator = || {
        // A validator that is newer than we are has more ids of these two kinds.
        let is_about_spirv =
            ["VUID-StandaloneSpirv-", "VUID-RuntimeSpirv-"].iter().any(|it| word.starts_with(it));
        let is_whole = is_about_spirv && word.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
        let id = validator_ids().filter(|id| is_named(id)).last().or(is_whole.then(|| word.into()))?;
        let Explanation { meaning, fix, link } = explanation::explain(&id);
        Some(format!("error[{id}]\n\n{meaning}\nThe usual fix: {fix}.\nThe specification: {}\n", link?))
    };
    let number = word.rsplit('-').next().unwrap_or_default();
    let left_out = LEFT_OUT.iter().find(|it| it.numbers.contains(&format!("{number:0>5}").as_str()));
    let left_out = left_out.map(|it| format!("{word} is no rule of spvguard's own. {}.\n", it.why));
    let missing =
        || format!("neither spvguard nor its validators have a rule {word}; `spvguard rules` lists ours");
    Ok(text.or_else(of_validator).or(left_out).ok_or_else(missing)?)
}

pub fn targets(format: TextOrJson) -> String {
    const CREDIT: &str = "The figures are from KhronosGroup/Vulkan-Profiles; the GPU reports are vulkan.gpuinfo.org's (CC BY 4.0).";
    let all = targets::built_in().iter();
    match format {
        TextOrJson::Json => {
            let list = all.map(
                |it| json!({ "name": it.name, "description": it.description, "api_version": it.api_version, "chip": it.chip() }),
            );
            format!("{:#}\n", list.collect::<Value>())
        }
        TextOrJson::Text => {
            let line = |it: &targets::BuiltIn| {
                let chip = it.chip().map(|chip| format!(" (also for --on, as {chip})")).unwrap_or_default();
                format!("{:<17}Vulkan {}  {}{chip}\n", it.name, it.api_version, it.description)
            };
            let lines: String = all.map(line).collect();
            format!("{lines}\n{CREDIT}\n")
        }
    }
}
