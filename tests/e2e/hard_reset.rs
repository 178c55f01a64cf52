//! A hard reset leaves only what was synced, and files that the disk took in part.

use std::path::{Path, PathBuf};
use std::process::Command;

use spvguard_tests::shell::Said;

use crate::prelude::*;

fn hanging() -> Vec<u8> {
    compute("OpEntryPoint GLCompute %main \"hang\"")
}

/// Gives the run folder as the disk has it, once an offender and the call that hangs are there.
fn freeze() -> Option<(Run, PathBuf)> {
    let game = fake().on_threads();
    let (shim, disk) = (game.path("synced_disk.so"), game.path("disk"));
    let source = machine::root().join("tests/programs/synced_disk.c");
    Said::by(Command::new(machine::program("cc")?).args(["-shared", "-fPIC", "-o"]).args([&shim, &source]))
        .expect(0, &[]);
    // The checker gets none of the game's variables, so a script on `PATH` stands before it.
    let (home, program) = (game.home().display(), machine::built().join("spvguard"));
    game.script(
        "bin/spvguard",
        &format!(
            "DISK='{}' LD_LIBRARY_PATH='{home}' LD_PRELOAD=synced_disk.so exec '{}' \"$@\"",
            disk.display(),
            program.display()
        ),
    );
    let playing = game.start(|| {
        let gpu = Gpu::for_inline_code();
        gpu.module(&invalid(1)).unwrap();
        _ = gpu.compute(&Stage::inline(Kind::COMPUTE, &hanging()).entry(c"hang"));
    });
    let synced = |ending: &str, content: &[u8]| {
        let has_it =
            |file: &Path| fs::read(file).is_ok_and(|it| it.windows(content.len()).any(|it| it == content));
        wait_for(ending, || {
            machine::files_in(&disk)
                .into_iter()
                .find(|it| it.to_string_lossy().ends_with(ending) && has_it(it))
        })
    };
    // A finding whose dump is there must also be in the list of our files.
    for (ending, content) in [
        (".segment", hanging()),
        (".spv", invalid(1)),
        (".spvasm", "OpReturn".into()),
        ("files.jsonl", "comp.txt".into()),
    ] {
        synced(ending, &content);
    }
    let folder = synced("findings.jsonl", b"08737").parent()?.to_owned();
    [checkers(&game.path("stderr"))[0], playing.pid].into_iter().for_each(|pid| signal(pid, libc::SIGSTOP));
    [checkers(&game.path("stderr"))[0], playing.pid].into_iter().for_each(|pid| signal(pid, libc::SIGKILL));
    Some((playing.wait(), folder))
}

fn assert_opens_whole(mut run: Run, folder: PathBuf) {
    Said::by(Game::user().spvguard_command("report").arg(&folder))
        .expect(0, &["died", "2 modules, 1 stage, 1 offender"]);
    run.folders = vec![folder];
    assert_eq!([invalid(1), hanging()].map(|it| run.ids(&it)), [["08737"], ["in-flight"]]);
    assert_eq!(fs::read(run.dump(&invalid(1), "spv").unwrap()).unwrap(), invalid(1));
    assert!(run.reasons(&invalid(1)).contains("does not match Object"));
    Said::by(Game::user().spvguard_command("check").arg(run.folder())).expect(1, &["Generous GPU"]);
}

#[test]
fn the_journal_the_findings_and_the_dumps_reach_the_disk_while_the_game_hangs() {
    let Some((run, folder)) = freeze() else { return };
    assert_opens_whole(run, folder);
}

#[test]
fn files_that_the_disk_took_as_empty_or_as_zeros_are_written_again() {
    for keeps_length in [false, true] {
        let Some((run, folder)) = freeze() else { return };
        for file in machine::files_in(&folder).iter().filter(|it| !it.starts_with(folder.join("journal"))) {
            fs::write(file, vec![0; if keeps_length { file.metadata().unwrap().len() as usize } else { 0 }])
                .unwrap();
        }
        assert_opens_whole(run, folder);
    }
}
