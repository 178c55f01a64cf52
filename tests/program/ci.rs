//! `check` in a build: SARIF, JUnit and baselines.

use crate::prelude::*;

fn project() -> Game {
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
        .map(|it| json!([it["level"], it["ruleId"], it["locations"][0]["physicalLocation"]]))
        .collect();
    assert_eq!(
        results,
        json!([
            ["error", "VUID-VkShaderModuleCreateInfo-pCode-08737", { "artifactLocation": { "uri": "s/bad%20%3C%C3%A9%3E.spv" } }],
            ["error", "VUID-RuntimeSpirv-Workgroup-06530", { "artifactLocation": { "uri": "s/pak" }, "region": { "byteOffset": 3 } }],
        ])
    );
    assert_eq!(
        (&log["version"], &run["invocations"][0]["executionSuccessful"]),
        (&json!("2.1.0"), &json!(false))
    );
    assert_eq!(run["tool"]["driver"]["rules"].as_array().unwrap().len(), 2);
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
fn only_findings_that_the_baseline_lacks_fail() {
    let user = project();
    let known = user.spvguard("check s --format json --out earlier").stdout;
    user.write("known", format!("\u{feff}\r\n{}\r\n", known.replace('\n', "\r\n")));
    user.spvguard("check s --baseline earlier").expect(0, &["0 new errors", "2 in the baseline"]);
    // One is compiled anew with the same fault, and one is moved.
    fs::rename(user.path("s/pak"), user.path("s/moved")).unwrap();
    user.write("s/bad <é>.spv", invalid(2)).spvguard("check s --baseline known").expect(0, &[]);

    let said = user
        .write("s/good.spv", invalid(3))
        .spvguard("check s --baseline known")
        .expect(1, &["1 new error", "in s/good.spv"]);
    assert!(!said.stdout.contains("bad"));
    user.spvguard("check s --baseline known --format sarif")
        .expect(1, &["\"baselineState\": \"new\"", "\"unchanged\""]);
    user.spvguard("check s --baseline known --format junit").expect(1, &["failures=\"1\""]);
    user.write("empty", "").spvguard("check s --baseline empty").expect(1, &["3 new errors"]);
    user.spvguard("check s --baseline none").expect(2, &["--format json"]);
    user.write("wide", b"{\0").spvguard("check s --baseline wide").expect(2, &["UTF-16"]);
}

#[test]
fn a_validator_that_cannot_run_is_no_pass() {
    let user = Game::user();
    let user = user.clone().set("SPVGUARD_VALIDATOR", user.script("val", "exit 3"));
    user.write("a.spv", valid(1)).spvguard("check a.spv").expect(2, &["SPVGUARD-no-validator"]);
}
