//! `spvguard.h`, from C and from C++.

use std::path::PathBuf;
use std::process::Command;

use crate::prelude::*;

fn compile(user: &Game, compiler: &[&str], source: &str) -> PathBuf {
    let (program, built) = (user.path("program"), machine::built());
    let mut command = Command::new(compiler[0]);
    command.args(&compiler[1..]).args([
        "-Wall",
        "-Wextra",
        "-Werror",
        "-pedantic",
        "-Icrates/capi/include",
        source,
    ]);
    command
        .arg("-L")
        .arg(built)
        .args(["-lspvguard", "-Xlinker", "-rpath", "-Xlinker"])
        .arg(built)
        .arg("-o")
        .arg(&program);
    Said::by(command.current_dir(machine::root())).expect(0, &[]);
    program
}

#[test]
fn each_function_gives_findings_or_says_what_is_wrong_with_its_arguments() {
    let user = Game::user();
    let uniform = "%b = struct uint, Block, 0: Offset 0; %v = var Uniform b, DescriptorSet 0, Binding 0; %x = OpLoad %b %v";
    user.write("tiles", samples::tiles())
        .write("vertex", shader("Vertex", "%i = var Input float, Location 0"))
        .write("fragment", shader("Fragment", uniform));
    let program = compile(&user, &["c++", "-std=c++11", "-xc++"], "tests/programs/library_user.c");
    let said = Said::by(user.command(program).args(["tiles", "vertex", "fragment"])).expect(0, &[]);
    assert_eq!(said.stderr, "");

    let expected = [
        ("unknown device", "2", "none of minimum-1.0"),
        ("broken profile", "2", "not JSON"),
        ("not text", "2", "device is not UTF-8"),
        ("unknown place", "2", "is 7"),
        ("setting", "0", ""),
        ("unknown setting", "2", "there are hazards, targets and ignore"),
        ("misaligned module", "0", ""),
        ("cut module", "1", "08737"),
        ("empty module", "1", "01085"),
        ("null checker", "2", "the checker is null"),
        ("null code", "2", "code is null"),
        ("huge size", "2", "the limit is 64 MiB"),
        ("null stage", "2", "stage is null"),
        ("null pipeline", "2", "pipeline is null"),
        ("null constants", "2", "constants is null"),
        ("large tiles", "1", "06530"),
        ("small tiles", "0", ""),
        ("huge count", "2", "the limit is"),
        ("pipeline", "0", ""),
        ("other binding", "1", "07988"),
        ("huge set", "2", "is over 1023"),
        ("no stage", "2", "no stage"),
    ];
    assert_eq!(said.stdout.lines().count(), expected.len());
    for (line, (name, status, words)) in said.stdout.lines().zip(expected) {
        let fields: Vec<_> = line.split('\t').collect();
        assert!(fields[..2] == [name, status] && fields[2].contains(words), "{line}");
        let findings: Vec<Value> = serde_json::from_str(fields[3]).unwrap();
        let has_that_id = findings.iter().any(|it| it["id"].as_str().unwrap().ends_with(words));
        assert_eq!(has_that_id, status == "1", "{line}");
    }
}

#[test]
fn the_example_exits_as_the_program_does() {
    let user = Game::user();
    let example = compile(&user, &["cc", "-std=c99"], "crates/capi/examples/check.c");
    let swapped = valid(1).chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    let cut = valid(1)[..50].to_vec();
    for (code, exit) in [
        (valid(1), 0),
        (invalid(1), 1),
        (too_large(), 1),
        (cut, 1),
        (swapped, 1),
        (from_the_future(), 2),
        (b"text".into(), 2),
    ] {
        let findings =
            user.write("a.spv", code).spvguard("check a.spv --format json").expect(exit, &[]).findings();
        let ids: Vec<_> = findings.iter().map(|it| it["id"].as_str().unwrap()).collect();
        Said::by(user.command(&example).arg("a.spv")).expect(exit, &ids);
    }
    Said::by(user.command(&example).arg("missing.spv")).expect(2, &["cannot be read"]);
}

#[test]
fn a_module_that_crashes_spirv_tools_does_not_crash_the_example() {
    let (user, Some(hostile), Some(carried)) =
        (Game::user(), machine::material("hostile"), machine::carried_validator())
    else {
        return;
    };
    let user = user.set("PATH", carried.join("bin"));
    let example = compile(&user, &["cc"], "crates/capi/examples/check.c");
    let mut files = machine::files_in(&hostile);
    files.retain(|it| it.extension().is_some_and(|it| it == "spv") && !it.to_string_lossy().contains("hang"));
    assert!(files.len() > 5);
    for file in files {
        let exit = Said::by(user.spvguard_command("check").arg(&file)).code.unwrap();
        Said::by(user.command(&example).arg(file)).expect(exit, &[]);
    }
}
