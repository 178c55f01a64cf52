//! A Windows user, under Wine. Its prefix is slow to make, so tests take turns in one.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::prelude::*;

pub struct Wine {
    pub user: Game,
    /// Locked. A file, since a test runner may give each test a process.
    _turn: File,
}

fn prefix() -> PathBuf {
    machine::built().join("wine")
}

impl Wine {
    /// The working folder has `client.exe`, `x86/client.exe`, their shaders, and the unpacked zip as `zip`.
    pub fn new() -> Option<Self> {
        static IS_MADE: AtomicBool = AtomicBool::new(false);
        let user =
            on_system_stack().unset("SPVGUARD_DUMP_DIR").set("WINEPREFIX", prefix()).set("LC_ALL", "C.UTF-8");
        let user = user
            .set("WINEDEBUG", "-all,err+virtual")
            .set("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=");
        machine::program("wine")?;
        fs::rename(unpack(&user, ".zip")?, user.path("zip")).unwrap();
        fs::copy(machine::client("client.exe")?, user.path("client.exe")).unwrap();
        fs::copy(machine::client("client-32.exe")?, user.path("x86/client.exe")).unwrap();

        let turn = File::create(prefix().with_extension("lock")).unwrap();
        turn.lock().unwrap();
        let wine = Self { user, _turn: turn };
        if !IS_MADE.swap(true, Ordering::Relaxed) {
            _ = fs::remove_dir_all(prefix());
            wine.run("wine wineboot").expect(0, &[]);
            for (folder, ours) in
                [("system32", "bcryptprimitives.dll"), ("syswow64", "bcryptprimitives-32.dll")]
            {
                let library = prefix().join(format!("drive_c/windows/{folder}/bcryptprimitives.dll"));
                if !library.exists() {
                    fs::copy(machine::client(ours)?, library).unwrap();
                }
            }
        }
        _ = fs::remove_dir_all(wine.local("spvguard"));
        Some(wine)
    }

    /// A shell script, in which `spvguard` is the zip's. It returns when every Windows process has ended.
    pub fn run(&self, script: &str) -> Said {
        let script = format!(
            "spvguard() {{ wine zip/bin/spvguard.exe \"$@\"; }}; ({script}); code=$?; wineserver -w; exit $code"
        );
        // Wine needs some fixed addresses. Debian's has no preloader to reserve them, so a randomized heap may be there.
        Said::by(self.user.command("setarch").args(["-R", "xvfb-run", "-a", "sh", "-c", &script]))
    }

    /// Below `%LOCALAPPDATA%`.
    pub fn local(&self, name: &str) -> PathBuf {
        let users = fs::read_dir(prefix().join("drive_c/users")).unwrap().map(|it| it.unwrap().path());
        users.map(|it| it.join("AppData/Local")).find(|it| it.exists()).unwrap().join(name)
    }

    /// The only run so far, moved out of the next one's way.
    pub fn take_run(&self) -> PathBuf {
        let run = only_entry(&self.local("spvguard"));
        let kept = self.user.path("taken/run");
        _ = fs::remove_dir_all(&kept);
        fs::rename(run, &kept).unwrap();
        kept
    }
}
