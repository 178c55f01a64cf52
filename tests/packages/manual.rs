//! The manual's commands, as they are written, with the program of the unpacked archive.

use ash::vk;

use spvguard_tests::devices::generous;
use spvguard_tests::gpu::Gpu;

use crate::prelude::*;

/// Those that need a checkout, Steam, Flatpak or a compiler's project are not among them.
fn commands(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let lines =
        text.lines().filter(|it| it.starts_with("    ")).map(|it| it.split(" # ").next().unwrap().trim());
    let is_command =
        |line: &&str| ["spvguard ", "SPVGUARD_", "mkdir ", "grep "].iter().any(|it| line.starts_with(it));
    lines.filter(is_command).map(String::from).collect()
}

/// Of a tester whose game has a shader on which AMD's compiler crashes.
fn report() -> Vec<u8> {
    let code = samples::fatal_to_amd();
    let tester = Game::new().on_fake(&generous());
    tester.play(|| {
        let mut gpu = Gpu::plain();
        let binding =
            vk::DescriptorSetLayoutBinding::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
        gpu.use_layout(
            &[gpu.set_layout(&[binding.descriptor_count(1).stage_flags(vk::ShaderStageFlags::ALL)])],
            &[],
        );
        gpu.compile(&code).unwrap();
    });
    tester.spvguard("report --zip bug.zip").expect(0, &[]);
    fs::read(tester.path("bug.zip")).unwrap()
}

#[test]
fn every_command_runs_as_written() {
    let (owner, Some(archive)) = (Game::user(), machine::material("archives/over-when-specialized.foz"))
    else {
        return;
    };
    let Some(folder) = unpack(&owner, LINUX) else { return };
    let (docs, report, mut count) = (folder.join("share/doc/spvguard"), report(), 0);
    let pages = machine::files_in(&docs).into_iter().filter(|it| it.extension().is_some_and(|it| it == "md"));
    for page in pages.filter(|it| !it.ends_with("platforms.md")) {
        let path = format!("{}:{}:/usr/bin:/bin", owner.path("bin").display(), folder.join("bin").display());
        let user = on_system_stack().unset("SPVGUARD_DUMP_DIR").set("PATH", path);
        // It would play for ever.
        owner.script("bin/vkcube", "exec xvfb-run -a /usr/bin/vkcube --c 3");
        ["bug.zip", "last-week.zip", "testers/ann.zip"].iter().for_each(|it| _ = user.write(it, &report));
        user.write("game.foz", fs::read(&archive).unwrap())
            .write("shaders/good.spv", valid(1))
            .write("shaders/bad.spv", invalid(1));
        user.write("shader.spv", samples::with_shared("GLCompute", 20_000));
        let run = |command: &str| Said::by(user.command("sh").args(["-c", command]));
        run("SPVGUARD_DUMP=all spvguard run -- vkcube").expect(0, &["is done"]);
        for command in commands(&page) {
            let said = run(&command);
            let waits_for_an_answer = command.starts_with("spvguard bisect") && said.code == Some(3);
            let finds_faults =
                ["check", "replay"].iter().any(|it| command.contains(&format!("spvguard {it} ")));
            assert!(
                said.code == Some(0) || finds_faults && said.code == Some(1) || waits_for_an_answer,
                "{}: {command}\n{said:?}",
                page.display()
            );
            count += 1;
            // From here on it is the developer who reads.
            if command == "spvguard report --zip bug.zip" {
                user.write("bug.zip", &report);
            }
        }
    }
    assert!(count > 40, "{count}");
}

#[test]
fn the_archive_has_man_pages_and_completions() {
    let user = Game::user().set("PATH", "/usr/bin:/bin");
    let Some(folder) = unpack(&user, LINUX) else { return };
    let page = fs::read_to_string(folder.join("share/man/man1/spvguard-reduce.1")).unwrap();
    assert!(
        page.contains(".TH")
            && page.contains(r"\-\-keep\-names")
            && !folder.join("share/man/man1/spvguard-worker.1").exists()
    );
    let complete = r#". "$0"; COMP_WORDS=(spvguard ""); COMP_CWORD=1; _spvguard spvguard "" spvguard; echo "${COMPREPLY[*]}""#;
    let script = folder.join("share/bash-completion/completions/spvguard");
    let offered =
        Said::by(user.command("bash").args(["-c", complete]).arg(script)).expect(0, &["replay", "diff"]);
    assert!(!offered.stdout.contains("worker"));
    assert!(
        ["zsh/site-functions/_spvguard", "fish/vendor_completions.d/spvguard.fish"]
            .iter()
            .all(|it| folder.join("share").join(it).is_file())
    );
}
