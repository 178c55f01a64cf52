//! The list of rules, against the registry, the docs and the program.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use spirv::Module;
use spvguard_calls::Route;
use spvguard_check::rules::catalogue::{self, LEFT_OUT};
use spvguard_check::rules::{check_module, explanation};
use spvguard_tests::machine;
use spvguard_tests::run::short_id;

use crate::cases;

fn our_ids() -> BTreeSet<String> {
    catalogue::all().flat_map(|rule| rule.full_ids()).collect()
}

fn spvguard(arguments: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(machine::built().join("spvguard")).args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn every_rule_has_a_case() {
    let tripped: BTreeSet<_> = cases::all().flat_map(|case| case.expected).map(|it| it.id).collect();
    let rules = catalogue::TOPICS.iter().flat_map(|topic| topic.1);
    let untested = rules.filter(|rule| !tripped.iter().any(|id| rule.has_id(id)));
    assert_eq!(untested.map(|rule| rule.ids[0]).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_id_is_in_the_registry() {
    let Some(stack) = machine::current_stack() else { return };
    let registry = fs::read_to_string(stack.join("share/vulkan/registry/validusage.json")).unwrap();
    let known: BTreeSet<_> = registry.split('"').filter(|it| it.starts_with("VUID-")).collect();
    let unknown: Vec<_> =
        our_ids().into_iter().filter(|id| id.starts_with("VUID-") && !known.contains(id.as_str())).collect();
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn every_decidable_rule_is_checked_or_left_out_with_a_reason() {
    let Some(list) = machine::material("rules.tsv") else { return };
    let (list, ours) = (fs::read_to_string(list).unwrap(), our_ids());
    let rows: Vec<_> = list.lines().skip(1).map(|row| row.split('\t').next().unwrap()).collect();
    let left_out = |id: &str| LEFT_OUT.iter().find(|it| it.numbers.contains(&short_id(id).as_str()));
    let is_of_execution_graph = |id: &&str| id.starts_with("VUID-VkExecutionGraphPipelineCreateInfoAMDX");
    let others: Vec<_> = rows.iter().copied().filter(|id| !ours.contains(*id)).collect();
    let unexplained =
        others.iter().copied().filter(|id| left_out(id).is_none() && !is_of_execution_graph(id));
    assert_eq!(unexplained.collect::<Vec<_>>(), [""; 0]);
    let unchecked = others.iter().filter(|id| left_out(id).is_none_or(|it| it.applies.is_some())).count();
    assert_eq!((rows.len() - unchecked, rows.len()), (424, 443));
}

#[test]
fn the_docs_page_is_what_the_program_prints() {
    let page = fs::read_to_string(machine::root().join("docs/rules.md")).unwrap();
    assert!(spvguard(&["rules"]) == (Some(0), page), "run `spvguard rules > docs/rules.md`");
    let json: serde_json::Value = serde_json::from_str(&spvguard(&["rules", "--format", "json"]).1).unwrap();
    assert_eq!(json["rules"].as_array().unwrap().len(), catalogue::all().count());
}

#[test]
fn explain_takes_an_id_however_it_is_pasted() {
    let explained = spvguard(&["explain", "06530"]);
    assert!(
        explained.1.starts_with("error[VUID-RuntimeSpirv-Workgroup-06530]\n\nA compute shader needs more")
    );
    for spelling in [
        "6530",
        "vuid-runtimespirv-workgroup-06530",
        "RuntimeSpirv-Workgroup-06530",
        "[VUID-RuntimeSpirv-Workgroup-06530]",
    ] {
        assert_eq!(spvguard(&["explain", spelling]), explained);
    }
    assert!(spvguard(&["explain", "time-limit"]).1.starts_with("unchecked["));
    assert!(spvguard(&["explain", "9193"]).1.contains("provisional"));
    assert_eq!(spvguard(&["explain", "99999"]).0, Some(2));
}

#[test]
fn explain_knows_every_id_that_a_validator_can_print() {
    let (code, text) = spvguard(&["explain", "10684"]);
    let link = "https://docs.vulkan.org/spec/latest/appendices/spirvenv.html#VUID-StandaloneSpirv-None-10684";
    assert!(code == Some(0) && text.contains("explicit layout") && text.contains(link), "{text}");
    assert!(
        spvguard(&["explain", "07054"])
            .1
            .contains("chapters/interfaces.html#VUID-PrimitiveTriangleIndicesEXT")
    );
    assert!(spvguard(&["explain", "4733"]).1.contains("under another id"));
    assert!(
        spvguard(&["explain", "VUID-StandaloneSpirv-OpFuture-19999"]).1.contains("It concerns OpFuture.")
    );

    let Some(carried) = machine::carried_validator() else { return };
    let pattern = regex::bytes::Regex::new("VUID-[A-Za-z0-9]+-[A-Za-z0-9]+-[0-9]{5}").unwrap();
    let known: BTreeSet<_> = explanation::validator_ids().collect();
    let library = fs::read(carried.join("lib/libSPIRV-Tools.so")).unwrap();
    let printed: Vec<_> =
        pattern.find_iter(&library).map(|it| str::from_utf8(it.as_bytes()).unwrap()).collect();
    assert!(printed.len() > 300 && printed.iter().all(|id| known.contains(*id)));
    let has_no_topic = |id: &&String| explanation::explain(id).meaning.ends_with("may contain.");
    assert_eq!(known.iter().filter(has_no_topic).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn no_rule_of_a_stage_or_a_pipeline_fires_for_a_module_alone() {
    let is_of_a_use =
        |id: &String| id.starts_with("VUID-Vk") && !id.starts_with("VUID-VkShaderModuleCreateInfo");
    let mut fired = BTreeSet::new();
    for [faulty, _] in cases::all().map(|case| case.twins()) {
        let device = faulty.device();
        for code in faulty.stages.iter().map(|it| &it.code) {
            let findings =
                check_module(&Module::read(&spirv::words(code)), code.len(), None, Route::Module, &device);
            fired.extend(findings.into_iter().map(|it| it.id));
        }
    }
    assert!(fired.len() > 100);
    assert_eq!(fired.into_iter().filter(is_of_a_use).collect::<Vec<_>>(), [""; 0]);
}
