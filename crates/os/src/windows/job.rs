//! A program that can be killed with its children. For as long as it lives, Ctrl-C is only noted.

use std::io;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::core::BOOL;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Job {
    pub child: Child,
}

extern "system" fn note(_event: u32) -> BOOL {
    IS_INTERRUPTED.store(true, Relaxed);
    1
}

impl Job {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let child = command.spawn()?;
        // SAFETY: the handler only stores an atomic.
        unsafe { SetConsoleCtrlHandler(Some(note), 1) };
        Ok(Self { child })
    }

    pub fn is_interrupted(&self) -> bool {
        IS_INTERRUPTED.swap(false, Relaxed)
    }

    pub fn kill(&mut self) {
        let mut tree = Command::new("taskkill");
        _ = tree.args(["/F", "/T", "/PID", &self.child.id().to_string()]).stdout(Stdio::null()).status();
        _ = self.child.kill();
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // SAFETY: `start` has added this handler.
        unsafe { SetConsoleCtrlHandler(Some(note), 0) };
    }
}
