//! The Windows zip, under Wine.

use crate::prelude::*;
use crate::wine::Wine;

const CLIENT: &str = r"wine client.exe --through 'zip\lib\VkLayer_spvguard.dll'";

fn in_flight() -> Value {
    json!([{ "call": "vkCreateShaderModule", "shaders": [hash(&invalid(1))] }])
}

#[test]
fn the_zip_has_its_licences_and_needs_only_what_windows_has() {
    const OWN: [&str; 10] = [
        "kernel32",
        "ntdll",
        "advapi32",
        "msvcrt",
        "bcryptprimitives",
        "userenv",
        "ws2_32",
        "oleaut32",
        "ktmw32",
        "api-ms-win-core-",
    ];
    let user = Game::user();
    let Some(folder) = unpack(&user, ".zip") else { return };
    assert_has_licences(&folder, &["SPIRV-Tools: Apache-2.0", "mingw-w64", "\nwindows-sys v"]);
    let manifests = folder.join("share/vulkan/explicit_layer.d");
    let libraries = ["VkLayer_spvguard.json", "VkLayer_spvguard_32.json"].map(|name| {
        manifests.join(
            read_json(&manifests.join(name))["layer"]["library_path"].as_str().unwrap().replace('\\', "/"),
        )
    });
    for binary in
        [folder.join("bin/spvguard.exe"), folder.join("bin/spvguard.dll")].into_iter().chain(libraries)
    {
        let needed = imports(&binary);
        assert!(
            !needed.is_empty() && needed.iter().all(|name| OWN.iter().any(|it| name.starts_with(it))),
            "{needed:?}"
        );
    }
}

#[test]
fn check_finds_in_the_corpus_what_it_finds_on_linux() {
    let (Some(wine), Some(material)) = (Wine::new(), machine::material("")) else { return };
    std::os::unix::fs::symlink(material, wine.user.path("in")).unwrap();
    let words = "check in/corpus in/archives --device android-2022 --format json";
    let linux =
        wine.user.clone().set("SPVGUARD_VALIDATOR", "builtin").spvguard(words).expect(1, &[]).findings();
    let mut windows = wine.run(&format!("spvguard {words}")).expect(1, &[]).findings();
    for origin in windows.iter_mut().flat_map(|it| it["origins"].as_array_mut().unwrap()) {
        origin["file"] = origin["file"].as_str().unwrap().replace('\\', "/").into();
    }
    assert!(linux.len() > 100 && linux.len() == windows.len(), "{} and {}", linux.len(), windows.len());
    linux.iter().zip(&windows).for_each(|(linux, windows)| assert_eq!(linux, windows));
    assert!(!machine::files_in(&wine.local("spvguard-cache")).is_empty());
}

#[test]
fn a_shader_that_stalls_the_validator_stops_nothing_else() {
    let Some(wine) = Wine::new() else { return };
    wine.user.write("endless.spv", samples::endless(40));
    wine.run("spvguard check endless.spv bad.spv")
        .expect(1, &["SPVGUARD-time-limit", "1 offender, 1 unchecked"]);
}

#[test]
fn the_library_names_the_shader_of_a_killed_or_crashed_game() {
    let Some(wine) = Wine::new() else { return };
    // The 32-bit taskkill, which plain `wine` starts, sees no 64-bit process.
    let killed = format!(
        "{CLIENT} --end hang good.comp.spv bad.spv > out &
         while kill -0 $! && ! grep -q hanging out; do sleep 0.1; done; /usr/lib/wine/wine64 taskkill /f /im client.exe"
    );
    // It waits for its checker, which cannot learn the exit code of a game that died before it started.
    let crashed = format!("SPVGUARD_MODE=wait {CLIENT} --end crash good.comp.spv bad.spv; true");
    for (script, signal) in
        [(killed, Value::Null), (crashed, json!("exception 0xC0000005 (access violation)"))]
    {
        wine.run(&script).expect(0, &["process of its own", "does not match Object", "client.exe died"]);
        let run = wine.take_run();
        let summary = read_json(&run.join("summary.json"));
        assert_eq!(
            [&summary["ended"], &summary["signal"], &summary["in_flight"]],
            [&json!("died"), &signal, &in_flight()]
        );
        assert_eq!(
            fs::read(run.join(format!("shaders/{}.comp.spv", hash(&invalid(1))))).unwrap(),
            invalid(1)
        );
        assert!(!run.join("journal").exists());
    }
}

#[test]
fn a_game_ends_clean_with_or_without_closing_its_device() {
    let Some(wine) = Wine::new() else { return };
    for end in ["", "--end linger"] {
        let said = wine.run(&format!(
            "WINEDEBUG=-all,warn+seh SPVGUARD_MODE=refuse {CLIENT} {end} good.comp.spv bad.spv tiles.comp.spv"
        ));
        said.expect(
            0,
            &[
                "good.comp.spv: Ok",
                "bad.spv: Err",
                "needs 33,792 bytes",
                "client.exe is done: 3 modules, 2 stages, 2 offenders",
                "OutputDebugStringA \"spvguard: error[",
            ],
        );
        assert!(!wine.take_run().join("journal").exists());
    }
    wine.run(CLIENT).expect(0, &["made no shader"]);
    assert_eq!(fs::read_dir(wine.local("spvguard")).unwrap().count(), 0);
}

#[test]
fn a_32_bit_game_has_the_64_bit_checker_and_the_same_verdicts() {
    let Some(wine) = Wine::new() else { return };
    let narrow = r"wine x86/client.exe --through 'zip\lib\x86\VkLayer_spvguard.dll'";
    let [of_narrow, of_wide] = [narrow, CLIENT].map(|client| {
        wine.run(&format!("SPVGUARD_MODE=refuse {client} good.comp.spv bad.spv tiles.comp.spv"))
            .expect(0, &["process of its own", "bad.spv: Err", "3 modules, 2 stages, 2 offenders"]);
        let run = wine.take_run();
        (read_json(&run.join("device.json")), fs::read_to_string(run.join("findings.jsonl")).unwrap())
    });
    assert_eq!(of_narrow, of_wide);
    wine.run(&format!("SPVGUARD_MODE=wait {narrow} --end crash good.comp.spv bad.spv; true"))
        .expect(0, &["client.exe died"]);
    assert_eq!(read_json(&wine.take_run().join("summary.json"))["in_flight"], in_flight());
}

#[test]
fn the_library_alone_checks_on_threads_and_report_finishes_its_journal() {
    let Some(wine) = Wine::new() else { return };
    fs::copy(wine.user.path("zip/lib/VkLayer_spvguard.dll"), wine.user.path("alone.dll")).unwrap();
    wine.run("SPVGUARD_MODE=wait wine client.exe --through alone.dll bad.spv")
        .expect(0, &["on threads", "is done: 1 module, 0 stages, 1 offender"]);
    wine.take_run();
    wine.run("wine client.exe --through alone.dll --end crash good.comp.spv bad.spv; spvguard report --zip bug.zip")
        .expect(0, &["client.exe died: 2 modules"]);
    assert_eq!(read_json(&wine.take_run().join("summary.json"))["in_flight"], in_flight());
    wine.user.spvguard("check bug.zip --device bug.zip").expect(1, &["does not match Object"]);
}

#[test]
fn run_passes_the_exit_code_through_and_prints_the_summary() {
    let Some(wine) = Wine::new() else { return };
    wine.run("spvguard run -- cmd /c 'echo %VK_INSTANCE_LAYERS% & exit 42'")
        .expect(42, &[LAYER, "nothing was checked"]);
    let script = format!("spvguard run --fail-on error -- {} bad.spv", CLIENT.strip_prefix("wine ").unwrap());
    let said = wine.run(&script).expect(1, &["run folder C:\\"]);
    assert_eq!(said.stderr.matches("is done: 1 module, 0 stages, 1 offender").count(), 1);
}

#[test]
fn install_registers_the_layer_for_the_user_and_uninstall_takes_it_back() {
    const QUERY: &str = r"wine reg query 'HKCU\Software\Khronos\Vulkan' /s";
    let Some(wine) = Wine::new() else { return };
    let said = wine
        .run(&format!("spvguard install --prefix mine; {QUERY}; true"))
        .expect(0, &[r"reg add HKCU\Software\Khronos\Vulkan\ExplicitLayers"]);
    assert!(!said.stdout.contains("    REG_DWORD"));
    wine.run(r"spvguard install --prefix 'C:\zoë'").expect(0, &["letters outside ASCII"]);
    assert!(!wine.run(r"spvguard install --prefix 'C:\plain'").stdout.contains("ASCII"));

    let prefix = wine.local("Programs/spvguard");
    wine.run(&format!("spvguard install && spvguard install && {QUERY}")).expect(
        0,
        &[
            r"Vulkan\ExplicitLayers",
            r"explicit_layer.d\VkLayer_spvguard.json    REG_DWORD    0x0",
            r"explicit_layer.d\VkLayer_spvguard_32.json    REG_DWORD    0x0",
            r"Vulkan\ImplicitLayers",
            "_auto.json    REG_DWORD    0x0",
        ],
    );
    let manifest = read_json(&prefix.join("share/vulkan/explicit_layer.d/VkLayer_spvguard.json"));
    let library = manifest["layer"]["library_path"].as_str().unwrap();
    wine.run(&format!("wine client.exe --through '{library}' bad.spv"))
        .expect(0, &["process of its own", "1 offender"]);

    // The program removes its own file too.
    let program = library.replace(r"lib\VkLayer_spvguard.dll", r"bin\spvguard.exe");
    let said = wine.run(&format!("wine '{program}' uninstall && {QUERY}")).expect(0, &["removed"]);
    assert!(!said.stdout.contains("REG_DWORD") && !prefix.exists(), "{said:?}");
}

#[test]
fn the_linux_layer_names_a_run_under_wine_after_the_game() {
    let Some(wine) = Wine::new() else { return };
    wine.user.spvguard("install").expect(0, &[]);
    wine.run("cp client.exe 'My Game.EXE'; SPVGUARD=1 wine 'My Game.EXE' bad.spv")
        .expect(0, &["My Game.EXE is done: 1 module, 0 stages, 1 offender"]);
    assert!(
        only_entry(&wine.user.path(".local/state/spvguard"))
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .starts_with("My_Game.EXE-")
    );
}

#[test]
fn the_example_builds_from_the_zip() {
    let Some(wine) = Wine::new() else { return };
    let build = "x86_64-w64-mingw32-gcc zip/share/doc/spvguard/examples/check.c -Izip/include -Lzip/lib -lspvguard -o zip/bin/check.exe";
    let check =
        "wine zip/bin/check.exe good.comp.spv && echo the twin passes && wine zip/bin/check.exe bad.spv";
    wine.run(&format!("{build} && {check}")).expect(1, &["the twin passes", "OpStore %flag %true"]);
}
