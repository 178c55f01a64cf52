//! Runs a command as a user would, and keeps what it printed.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;

use crate::game::Game;
use crate::machine;
use crate::run::short_id;

#[derive(Debug)]
pub struct Said {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Said {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Said {
    pub fn by(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// With these words on either stream.
    #[track_caller]
    pub fn expect(self, code: i32, words: &[&str]) -> Self {
        let missing: Vec<_> =
            words.iter().filter(|it| !self.stdout.contains(*it) && !self.stderr.contains(*it)).collect();
        assert!(
            self.code == Some(code) && missing.is_empty(),
            "exit {:?}, missing {missing:?}:\n{}{}",
            self.code,
            self.stdout,
            self.stderr
        );
        self
    }

    /// Of `--format json`.
    pub fn findings(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn ids(&self) -> Vec<String> {
        self.findings().iter().map(|it| short_id(it["id"].as_str().unwrap())).collect()
    }
}

impl Game {
    /// A user who has not turned the layer on.
    pub fn user() -> Self {
        let game = Self::new().unset("VK_LAYER_PATH").unset("VK_INSTANCE_LAYERS");
        machine::loader().into_iter().fold(game, |game, loader| game.set("LD_PRELOAD", loader))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// `words` are split at spaces.
    pub fn spvguard_command(&self, words: &str) -> Command {
        let mut command = self.command(machine::built().join("spvguard"));
        command.args(words.split_whitespace());
        command
    }

    pub fn spvguard(&self, words: &str) -> Said {
        Said::by(&mut self.spvguard_command(words))
    }
}
