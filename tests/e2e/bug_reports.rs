//! Shaders that were written after public bug reports, each with a correct twin.

use std::path::{Path, PathBuf};

use spirv::Module;
use spvguard_check::stage::stage_of;
use spvguard_tests::assembly::assemble;

use crate::prelude::*;

/// A case is one file that begins with its keys, or a folder with its keys in `case` and its stages beside them.
pub fn keys_and_stages(case: &Path) -> (String, Vec<PathBuf>) {
    let keys = fs::read_to_string(if case.is_dir() { case.join("case") } else { case.into() }).unwrap();
    let files = if case.is_dir() { machine::files_in(case) } else { vec![case.into()] };
    (keys, files.into_iter().filter(|it| !it.ends_with("case")).collect())
}

pub fn key<'a>(keys: &'a str, name: &str) -> &'a str {
    let mut lines = keys.lines().map(|line| line.trim_start_matches([';', '/', ' ']));
    lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap_or_default().trim()
}

fn assert_gives_its_id(game: &Game, path: &Path) {
    let (keys, files) = keys_and_stages(path);
    let field = |name| key(&keys, name);
    let Some(setup) = on_lavapipe(&["api", "features", "extensions"].map(field).join(" ")) else { return };
    let sources = files.iter().map(|it| fs::read_to_string(it).unwrap());
    let codes: Vec<_> = sources.map(|it| assemble(&it, (1, field("spirv")[2..].parse().unwrap()))).collect();
    let values: Vec<u32> = field("spec").split_whitespace().map(|it| it[2..].parse().unwrap()).collect();
    let run = game.clone().mode("refuse").play(|| {
        let (mut gpu, mut stages) = (setup.create(), Vec::new());
        for code in &codes {
            let Ok(module) = gpu.module(code) else { return };
            let words = spirv::words(code);
            let kinds: Vec<_> = Module::read(&words)
                .entry_points()
                .filter(|it| it.name == "main")
                .map(|it| stage_of(it.model))
                .collect();
            stages.extend(
                kinds
                    .iter()
                    .map(|it| Stage::new(Kind::from_raw(it.0), Source::Module(module)).values(&values)),
            );
        }
        // No case has another descriptor than this one.
        let buffer =
            vk::DescriptorSetLayoutBinding::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
        gpu.use_layout(&[gpu.set_layout(&[buffer.descriptor_count(1).stage_flags(Kind::ALL)])], &[]);
        _ = if stages[0].info.stage == Kind::COMPUTE {
            gpu.compute(&stages[0])
        } else {
            gpu.graphics(&stages)
        };
    });
    let found: Vec<_> = run.findings().iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect();
    assert_eq!(
        found,
        Vec::from_iter(Some(field("expect")).filter(|it| it.starts_with("VUID-"))),
        "{}",
        path.display()
    );
}

fn assert_all_give_their_ids(name: &str, least: usize) {
    let (Some(folder), Some(carried)) = (machine::material(name), machine::carried_validator()) else {
        return;
    };
    let cases: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(cases.len() >= least);
    for (variable, value) in [("SPVGUARD_VALIDATOR", "builtin".into()), ("VULKAN_SDK", carried)] {
        cases.iter().for_each(|case| assert_gives_its_id(&Game::new().set(variable, &value), case));
    }
}

#[test]
fn cases_from_bug_reports_give_their_ids() {
    assert_all_give_their_ids("cases", 16);
}

#[test]
fn reports_of_wrong_verdicts_get_the_right_one_from_either_validator() {
    assert_all_give_their_ids("reports/verdicts", 5);
}
