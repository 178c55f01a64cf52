//! Plays a closure as a game of its own, under the real loader, in a new home folder.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;

use serde_json::{Value, json};
use spvguard_calls::Device;
use tempfile::TempDir;

use crate::machine::{self, built};
use crate::run::Run;
use crate::time_limit;

pub const LIBRARY: &str = "libVkLayer_spvguard.so";
const LAYER: &str = "VK_LAYER_SPVGUARD_validation";
const KHRONOS_MANIFEST: &str = "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json";

/// Plays in one home folder share their cache.
#[derive(Clone)]
pub struct Game {
    home: Arc<TempDir>,
    variables: BTreeMap<OsString, OsString>,
}

impl Default for Game {
    fn default() -> Self {
        Self::new()
    }
}

impl Game {
    /// On lavapipe, with the checker process.
    pub fn new() -> Self {
        let home = Arc::new(TempDir::with_prefix_in(time_limit::watched_prefix(), built()).unwrap());
        let path = home.path().to_owned();
        Self { home, variables: BTreeMap::new() }
            .set("HOME", &path)
            .set("XDG_CACHE_HOME", &path)
            // Two lavapipes race to make a folder of their own without it.
            .set("XDG_RUNTIME_DIR", &path)
            .set("PATH", path.join("bin"))
            .set("VK_DRIVER_FILES", machine::lavapipe())
            .set("VK_LAYER_PATH", path.join("layers"))
            .set("VK_INSTANCE_LAYERS", LAYER)
            .set("MESA_SHADER_CACHE_DISABLE", "true")
            .set("NODEVICE_SELECT", "1")
            .set("SPVGUARD_DUMP_DIR", path.join("runs"))
            .with_library(&built().join(LIBRARY))
    }

    pub fn set(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset(mut self, name: &str) -> Self {
        self.variables.remove(OsStr::new(name));
        self
    }

    pub fn mode(self, mode: &str) -> Self {
        self.set("SPVGUARD_MODE", mode)
    }

    pub fn without_layer(self) -> Self {
        self.set("VK_INSTANCE_LAYERS", "")
    }

    /// In place of ours.
    pub fn with_khronos_layer(self) -> Self {
        let manifest =
            machine::in_stack(KHRONOS_MANIFEST).expect("the Khronos validation layer is not installed");
        self.set("VK_LAYER_PATH", manifest).set("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
    }

    /// Between ours and the driver, so that it judges what we pass down.
    pub fn with_khronos_layer_below(self) -> Self {
        let manifest =
            machine::in_stack(KHRONOS_MANIFEST).expect("the Khronos validation layer is not installed");
        let manifests = std::env::join_paths([self.home().join("layers"), manifest]).unwrap();
        self.set("VK_LAYER_PATH", manifests)
            .set("VK_INSTANCE_LAYERS", format!("{LAYER}:VK_LAYER_KHRONOS_validation"))
    }

    /// On lavapipe behind the fake driver, which brings some failures of its own.
    pub fn on_forwarding_driver(self) -> Self {
        let manifest: Value = serde_json::from_slice(&fs::read(machine::lavapipe()).unwrap()).unwrap();
        self.on_fake(&Device::default())
            .set("FAKE_FORWARD", manifest["ICD"]["library_path"].as_str().unwrap())
    }

    /// Its cheapest set-up that still checks shaders.
    pub fn with_lean_khronos_layer(self) -> Self {
        const OFF: &str = "UNIQUE_HANDLES OBJECT_LIFETIME THREAD_SAFETY CHECK_IMAGE_LAYOUT CHECK_COMMAND_BUFFER CHECK_OBJECT_IN_USE CHECK_QUERY";
        OFF.split(' ')
            .fold(self.with_khronos_layer(), |game, name| game.set(&format!("VK_LAYER_{name}"), "0"))
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// A path in the home folder, whose parent exists.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.home().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn with_library(self, library: &Path) -> Self {
        let manifest = fs::read(machine::root().join("manifest/VkLayer_spvguard.json")).unwrap();
        let mut manifest: Value = serde_json::from_slice(&manifest).unwrap();
        manifest["layer"]["library_path"] = json!(library);
        fs::write(self.path("layers/spvguard.json"), manifest.to_string()).unwrap();
        self
    }

    /// With the library alone in `prefix/lib`.
    pub fn on_threads(self) -> Self {
        let library = self.path("prefix/lib").join(LIBRARY);
        fs::create_dir(library.parent().unwrap())
            .and_then(|()| fs::hard_link(built().join(LIBRARY), &library))
            .unwrap();
        self.with_library(&library)
    }

    /// Once with the checker process, and once on threads.
    pub fn both_ways() -> [Self; 2] {
        [Self::new(), Self::new().on_threads()]
    }

    pub fn on_fake(self, device: &Device) -> Self {
        let driver =
            json!({ "library_path": built().join("libspvguard_fake_driver.so"), "api_version": "1.4.0" });
        let (manifest, profile) = (self.path("fake.json"), self.path("profile.json"));
        fs::write(&manifest, json!({ "file_format_version": "1.0.0", "ICD": driver }).to_string()).unwrap();
        fs::write(&profile, device.to_profile()).unwrap();
        let seen = self.path("seen");
        self.set("VK_DRIVER_FILES", manifest).set("FAKE_PROFILE", profile).set("FAKE_SEEN", seen)
    }

    /// Writes a shell script.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        // Written by another process: a fork of this one could hold it open, and keep it from running.
        let path = self.path(name);
        let write = "printf '#!/bin/sh\\nPATH=/usr/bin:/bin\\n%s\\n' \"$1\" > \"$0\" && chmod +x \"$0\"";
        assert!(Command::new("sh").args(["-c", write]).arg(&path).arg(body).status().unwrap().success());
        path
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(self.home());
        // SAFETY: `signal` is safe after a fork. Tests that a script runs in the background would ignore Ctrl-C.
        unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGINT, libc::SIG_DFL))) };
        command
    }

    /// For a game that must exit with success.
    pub fn play(&self, game: impl FnOnce()) -> Run {
        let run = self.start(game).wait();
        assert!(run.status.success(), "the game ended with {}:\n{}", run.status, run.stderr());
        run
    }

    /// `game` must not borrow from another thread's stack, which a fork reuses for its own threads.
    pub fn start(&self, game: impl FnOnce()) -> Playing {
        let runs = self.home().join("runs");
        let earlier = fs::read_dir(runs).into_iter().flatten().flatten().map(|it| it.path()).collect();
        let outputs = ["stdout", "stderr"].map(|name| File::create(self.path(name)).unwrap());
        // SAFETY: no other thread changes the environment or holds a lock that the child needs.
        match unsafe { libc::fork() } {
            0 => self.be_the_game(&outputs, game),
            pid => Playing { pid, game: self.clone(), earlier },
        }
    }

    fn be_the_game(&self, outputs: &[File; 2], game: impl FnOnce()) -> ! {
        let c_string = |text: &OsStr| CString::new(text.as_bytes()).unwrap();
        let loader = machine::loader();
        // SAFETY: this process has one thread, and never returns to the owners of the files that it closes.
        unsafe {
            libc::dup2(outputs[0].as_raw_fd(), 1);
            libc::dup2(outputs[1].as_raw_fd(), 2);
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::setpgid(0, 0);
            // As in a C program.
            for signal in [libc::SIGPIPE, libc::SIGSEGV, libc::SIGBUS, libc::SIGINT] {
                libc::signal(signal, libc::SIG_DFL);
            }
            libc::clearenv();
            for (name, value) in &self.variables {
                libc::setenv(c_string(name).as_ptr(), c_string(value).as_ptr(), 1);
            }
            // A later request by name then gets this one.
            loader.map(|path| libc::dlopen(c_string(path.as_ref()).as_ptr(), libc::RTLD_NOW));
        }
        std::env::set_current_dir(self.home()).unwrap();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(game));
        if let Err(panic) = &outcome {
            let message =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            _ = fs::OpenOptions::new()
                .append(true)
                .open("stderr")
                .map(|mut file| std::io::Write::write_all(&mut file, message.unwrap_or_default().as_bytes()));
        }
        // SAFETY: it runs the exit handlers, as a return from `main` would.
        unsafe { libc::exit(outcome.map_or(101, |()| 0)) }
    }

    /// Runs another program as the game.
    pub fn launch(&self, command: &mut Command) -> Run {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| File::create(self.path(name)).unwrap());
        Run::new(self.clone(), command.stdout(stdout).stderr(stderr).status().unwrap(), &[])
    }
}

pub struct Playing {
    pub pid: libc::pid_t,
    pub game: Game,
    earlier: Vec<PathBuf>,
}

impl Playing {
    pub fn wait(self) -> Run {
        let mut status = 0;
        // SAFETY: the pointer is to a local.
        unsafe { libc::waitpid(self.pid, &mut status, 0) };
        Run::new(self.game, ExitStatus::from_raw(status), &self.earlier)
    }
}

/// A pid of 0 is the caller's process group.
pub fn signal(pid: libc::pid_t, signal: libc::c_int) {
    // SAFETY: it takes only numbers.
    assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
}

/// Runs `child` in a fork, which then exits as a program does.
pub fn forked(child: impl FnOnce()) {
    // SAFETY: the child calls the layer and the C library, which are made for that, and then exits.
    unsafe {
        match libc::fork() {
            0 => libc::exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(child)).map_or(1, |()| 0)),
            pid => {
                let mut status = 0;
                assert_eq!((libc::wait(&mut status), status), (pid, 0));
            }
        }
    }
}
