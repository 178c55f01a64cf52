//! `check` in a build: SARIF and JUnit.

use crate::prelude::*;

pub fn project() -> Game {
    let user = Game::user();
    user.write("s/good.spv", valid(1))
        .write("s/bad <é>.spv", invalid(1))
        .write("s/pak", [b"pak".into(), too_large()].concat());
    user
}

#[test]
fn sarif_has_a_result_for_each_finding_and_says_what_was_not_read() {
    let said = project().spvguard("check s missing --format sarif").expect(2, &[]);
    let log: Value = serde_json::from_str(&said.stdout).unwrap();
    let run = &log["runs"][0];
    let results: Value = run["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| {
            json!([
                it["level"],
                it["ruleId"],
                it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
                it["locations"][0]["physicalLocation"]["region"]["byteOffset"]
            ])
        })
        .collect();
    assert_eq!(
        results,
        json!([
            ["error", "VUID-VkShaderModuleCreateInfo-pCode-08737", "s/bad%20%3C%C3%A9%3E.spv", null],
            ["error", "VUID-RuntimeSpirv-Workgroup-06530", "s/pak", 3],
        ])
    );
    assert_eq!(
        (&log["version"], &run["invocations"][0]["executionSuccessful"]),
        (&json!("2.1.0"), &json!(false))
    );
    assert_eq!(run["tool"]["driver"]["rules"].as_array().unwrap().len(), 2);
}

/// What GitHub's documentation marks as required. Gives the results.
fn assert_fit_for_code_scanning(log: &str) -> Vec<Value> {
    let log: Value = serde_json::from_str(log).unwrap();
    let has_text = |value: &Value| value.as_str().is_some_and(|it| !it.is_empty());
    let rules = log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    for rule in rules {
        let texts = ["shortDescription", "fullDescription", "help"].map(|name| &rule[name]["text"]);
        assert!(texts.iter().all(|it| has_text(it) && it.as_str().unwrap().len() <= 1024), "{rule}");
    }
    let (results, mut fingerprints) =
        (log["runs"][0]["results"].as_array().unwrap(), std::collections::HashSet::new());
    for result in results {
        let (place, fingerprint) = (
            &result["locations"][0]["physicalLocation"],
            &result["partialFingerprints"]["primaryLocationLineHash"],
        );
        let numbers =
            ["startLine", "startColumn", "endLine", "endColumn"].map(|name| place["region"][name].as_u64());
        assert!(
            numbers.iter().all(|it| *it >= Some(1)) && rules.iter().any(|it| it["id"] == result["ruleId"]),
            "{result}"
        );
        assert!(
            [&place["artifactLocation"]["uri"], &result["message"]["text"], fingerprint]
                .into_iter()
                .all(has_text),
            "{result}"
        );
        assert!(fingerprints.insert(fingerprint.to_string()), "{result}");
    }
    results.clone()
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let at_line = |line| {
        compute(&format!(
            "%f = OpString \"a.comp\"; %v = var Function uint; OpLine %f {line} 0; OpStore %v %true"
        ))
    };
    let laid_out = compute("%a = OpTypeArray %uint %uint_4, ArrayStride 4; %v = var Private a");
    let mut archive = spvguard_tests::containers::Fossilize::default();
    archive.add(
        "computePipelines",
        1,
        json!({ "stage": spvguard_tests::containers::Fossilize::stage(0x1f, 9, &[]) }),
    );
    let user = project();
    user.write("s/0.spv", at_line(0)).write("s/7.spv", at_line(7)).write("s/layout.spv", laid_out);
    user.write("s/new.spv", from_the_future())
        .write("s/three.spv", compute(samples::THREE_FAULTS))
        .write("s/a.foz", archive.0);
    let said =
        user.spvguard("check s --format sarif").expect(1, &["spirvenv.html#VUID-StandaloneSpirv-None-10684"]);
    assert_eq!(assert_fit_for_code_scanning(&said.stdout).len(), 10);
}

#[test]
fn sarif_stays_within_25_000_results_and_keeps_the_errors() {
    let user = Game::user();
    user.write("a.pak", from_the_future().repeat(25_000)).write("z.spv", invalid(1));
    let said =
        user.spvguard("check a.pak z.spv --format sarif").expect(1, &["limits of code scanning: 1 result"]);
    let results = assert_fit_for_code_scanning(&said.stdout);
    assert_eq!((results.len(), &results[0]["level"]), (25_000, &json!("error")));
}

#[test]
fn report_has_the_formats_of_check() {
    let run = Game::new().play(|| _ = spvguard_tests::gpu::Gpu::plain().module(&invalid(1)));
    let report = |words: &str| run.game.spvguard(&format!("report --format {words}")).expect(0, &[]).stdout;
    assert_eq!(report("json --zip bug.zip"), run.text("findings.jsonl"));
    let results = assert_fit_for_code_scanning(&report("sarif"));
    let uri = results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
    assert!(uri.starts_with("runs/") && run.home().join(uri).is_file(), "{uri}");
    let junit = report("junit bug.zip");
    assert_eq!(roxmltree::Document::parse(&junit).unwrap().root_element().attribute("failures"), Some("1"));
}

#[test]
fn junit_has_a_test_for_each_file() {
    let said = project().write("s/\x1b[2J.spv", "").spvguard("check s --format junit").expect(2, &[]);
    let document = roxmltree::Document::parse(&said.stdout).unwrap();
    let cases = document.descendants().filter(|it| it.has_tag_name("testcase"));
    let cases: Vec<_> = cases
        .map(|it| (it.attribute("name").unwrap(), it.first_element_child().map(|it| it.tag_name().name())))
        .collect();
    assert_eq!(
        cases,
        [
            (r"s/\u{1b}[2J.spv", Some("error")),
            ("s/bad <é>.spv", Some("failure")),
            ("s/good.spv", None),
            ("s/pak", Some("failure"))
        ]
    );
}

#[test]
fn a_validator_that_cannot_run_is_no_pass() {
    let user = Game::user();
    let user = user.clone().set("SPVGUARD_VALIDATOR", user.script("val", "exit 3"));
    user.write("a.spv", valid(1)).spvguard("check a.spv").expect(2, &["SPVGUARD-no-validator"]);
}
