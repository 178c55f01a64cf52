//! `spvguard bisect` on a real program, one of whose shaders makes a NaN.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};

use spvguard_tests::shell::Said;

use crate::prelude::*;
use crate::programs::python_words;

fn bisect(user: &Game, options: &str, behaviour: &str) -> Option<Command> {
    let mut command = user.spvguard_command(&format!("bisect {options} --"));
    command.args(python_words("wgpu_glitch.py")?).arg(behaviour);
    Some(command)
}

/// The setting that it gives must cure the program, in just one shader.
fn assert_cures(user: &Game, said: &str) -> String {
    let setting = said.split("SPVGUARD_REWRITE=").nth(1).expect(said).split_whitespace().next().unwrap();
    let mut run = user.spvguard_command(&format!("run --rewrite {setting} --"));
    Said::by(run.args(python_words("wgpu_glitch.py").unwrap()).arg("nan"))
        .expect(0, &["result: fine", "rewrote 1 stage"]);
    setting.split_once(':').unwrap().1.into()
}

#[test]
fn the_exit_status_leads_to_the_shader_and_its_repair() {
    let user = Game::user();
    let Some(mut command) = bisect(&user, "--auto --zip found.zip", "nan") else { return };
    let said = Said::by(&mut command)
        .expect(0, &["compute \"main\"", "finite-outputs: A NaN", "to go", "wrote found.zip"]);
    assert_eq!(user.spvguard("runs").stdout.matches("python").count(), 1, "only the last run stays");
    let shader = assert_cures(&user, &said.stdout);
    user.spvguard("report found.zip").expect(0, &[&format!("bisect: shader {shader}")]);
    let replayed = user.spvguard("replay --format json found.zip").expect(0, &[]);
    assert!(replayed.findings().len() == 1 && replayed.stdout.contains(&shader), "{replayed:?}");
}

#[test]
fn a_hang_counts_as_the_glitch_and_the_other_exit_statuses() {
    let user = Game::user();
    let Some(mut sound) = bisect(&user, "--auto", "sound") else { return };
    Said::by(&mut sound).expect(2, &["did not show"]);
    Said::by(&mut bisect(&user, "--auto --with precise --time-limit 15", "hang").unwrap())
        .expect(1, &["time limit", "No rewrite helps"]);
    user.spvguard("bisect --auto -- /bin/true").expect(2, &["made no shader"]);
}

#[test]
fn one_launch_at_a_time() {
    let user = Game::user();
    let Some(mut launch) = bisect(&user, "--once --with hide", "nan") else { return };
    let end = (0..10).find_map(|_| {
        let has_glitch = Said::by(&mut launch).expect(3, &["--answer"]).stdout.contains("glitch");
        user.spvguard("bisect -- another").expect(2, &["another search is under way"]);
        Some(user.spvguard(if has_glitch { "bisect --answer yes" } else { "bisect --answer no" }))
            .filter(|it| it.code != Some(3))
    });
    let shader = assert_cures(&user, &end.unwrap().expect(0, &["hide: "]).stdout);
    assert!(user.path(&format!("bisect-{shader}.zip")).exists());
}

#[test]
fn a_search_that_this_release_saved_goes_on() {
    let user = Game::user();
    fs::create_dir_all(user.path("runs")).unwrap();
    user.write("runs/bisect.json", fs::read(machine::root().join("tests/released/bisect-1.json")).unwrap());
    user.spvguard("bisect --answer no").expect(3, &["run 4 has hide in 1 of 4 shaders"]);
}

struct Terminal {
    master: File,
    child: Child,
}

impl Terminal {
    fn start(mut command: Command) -> Self {
        let (mut master, mut slave) = (0, 0);
        // SAFETY: the pointers are to locals, and each descriptor gets one owner. The child makes only calls that are safe after a fork.
        unsafe {
            assert_eq!(libc::openpty(&mut master, &mut slave, null_mut(), null(), null()), 0);
            [master, slave].iter().for_each(|it| _ = libc::fcntl(*it, libc::F_SETFD, libc::FD_CLOEXEC));
            let slave = OwnedFd::from_raw_fd(slave);
            command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY, 0);
                Ok(())
            });
            Self { master: File::from_raw_fd(master), child: command.spawn().unwrap() }
        }
    }

    /// Up to the first of these words.
    fn read_until(&mut self, words: &[&str]) -> String {
        let mut text = String::new();
        while !words.iter().any(|it| text.ends_with(it)) {
            let mut byte = [0];
            self.master.read_exact(&mut byte).expect(&text);
            text.push(byte[0].into());
        }
        text
    }

    fn type_in(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }
}

#[test]
fn questions_at_a_terminal_with_a_wrong_answer_and_an_interruption() {
    const PROMPT: &str = "[b]ack: ";
    let user = Game::user();
    let start = || Some(Terminal::start(bisect(&user, "--with finite-outputs", "nan")?));
    let Some(mut terminal) = start() else { return };
    for (question, answer) in
        [("Did the glitch show?", "maybe\n"), ("Did the glitch show?", " Y \n"), ("still there?", "no\n")]
    {
        assert!(terminal.read_until(&[PROMPT]).contains(question));
        terminal.type_in(answer);
    }
    let [right, wrong] = if terminal.read_until(&[PROMPT]).contains("result: glitch") {
        ["y\n", "n\n"]
    } else {
        ["n\n", "y\n"]
    };
    terminal.type_in(wrong);
    terminal.read_until(&["result: "]);
    terminal.type_in("\x03");
    terminal.child.wait().unwrap();

    let mut terminal = start().unwrap();
    for (number, answer) in [("run 4 had", "back\n"), ("run 3 had", right)] {
        assert!(terminal.read_until(&[PROMPT]).contains(number));
        terminal.type_in(answer);
    }
    let end = loop {
        let said = terminal.read_until(&[PROMPT, ".zip"]);
        match said.ends_with(PROMPT) {
            true => terminal.type_in(if said.contains("result: glitch") { "y\n" } else { "n\n" }),
            false => break said,
        }
    };
    assert!(terminal.child.wait().unwrap().success(), "{end}");
    assert_cures(&user, &end);
}

#[test]
fn a_restart_forgets_a_search_that_cannot_be_read() {
    let user = Game::user();
    user.write("runs/bisect.json", "x").spvguard("bisect").expect(2, &["bisect.json"]);
    user.spvguard("bisect --restart").expect(0, &[]);
    assert!(!user.path("runs/bisect.json").exists());
}
