//! Pipelines and hazards that were written after public bug reports, on every route that can take them.

use std::path::Path;

use spvguard_tests::assembly::assemble;
use spvguard_tests::glsl;
use spvguard_tests::scene::Scene;

use crate::bug_reports::{key, keys_and_stages};
use crate::prelude::*;

fn code_of(file: &Path) -> Option<Vec<u8>> {
    let text = fs::read_to_string(file).unwrap();
    match file.extension().unwrap().to_str().unwrap() {
        "spvasm" => Some(assemble(&text, (1, 5))),
        stage => glsl::compile(stage, &text, &[]),
    }
}

/// The statements of a scene for each route.
fn routes(keys: &str, is_graphics: bool) -> Vec<String> {
    let or = |name, default: &str| {
        Some(key(keys, name).replace(',', " ")).filter(|it| !it.is_empty()).unwrap_or(default.into())
    };
    let binding = or("bindings", "0=STORAGE_BUFFER");
    let (kind, count) = binding[2..].split_once('*').unwrap_or((&binding[2..], "1"));
    let stages = if is_graphics { "FRAGMENT" } else { "COMPUTE" };
    let state = format!(
        "@bind {kind} {count} {stages}; @colors {}; @inputs {}",
        or("colors", "R8G8B8A8_UNORM"),
        or("inputs", "")
    );
    let attribute = key(keys, "attributes").strip_prefix("0=").map(|it| format!("; @attribute {it}"));
    let state = state + &attribute.unwrap_or_default();
    let ways: &[&str] = match is_graphics {
        false => &["", "@objects NONE"],
        true if key(keys, "inputs").is_empty() => {
            &["", "@state pass2", "@libraries", "@rendering 0 0", "@rendering 0 0; @libraries"]
        }
        // Only a render pass can leave an input attachment unused.
        true => &["", "@state pass2", "@libraries"],
    };
    ways.iter().map(|way| format!("{state}; {way}")).collect()
}

fn assert_all_are_right(name: &str) {
    let Some(folder) = machine::material(name) else { return };
    let cases: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(cases.len() >= 4);
    for case in cases {
        let (keys, files) = keys_and_stages(&case);
        let Some(codes) = files.iter().rev().map(|it| code_of(it)).collect::<Option<Vec<_>>>() else {
            return;
        };
        let ways = "dynamicRendering VK_EXT_shader_object shaderObject";
        let Some(setup) = on_lavapipe(&format!("{LIBRARIES} {ways} {}", key(&keys, "features"))) else {
            return;
        };
        for route in routes(&keys, case.is_dir()) {
            let scene = Scene::parse(&route).with_code(&codes);
            let found = Game::new().mode("wait").start(|| scene.play(setup.create())).wait().findings();
            let verdict = |it: &serde_json::Value| {
                if it["severity"] == "error" { it["id"].clone() } else { it["severity"].clone() }
            };
            let expected = Vec::from_iter(Some(key(&keys, "expect")).filter(|it| *it != "clean"));
            assert_eq!(
                Vec::from_iter(found.iter().map(verdict)),
                expected,
                "{}: {route}\n{found:#?}",
                case.display()
            );
        }
    }
}

#[test]
fn reports_about_state() {
    assert_all_are_right("reports/state");
}

#[test]
fn reports_about_hazards() {
    assert_all_are_right("reports/hazards");
}

#[test]
fn reports_that_the_code_proves() {
    assert_all_are_right("reports/provable");
}
