//! No game outlives its test by long, so a hang fails one test and does not stop the rest.

use std::collections::HashMap;
use std::sync::Once;
use std::time::{Duration, Instant};
use std::{fs, process, thread};

const LIMIT: Duration = Duration::from_secs(240);

/// Begins the name of each home folder of this process's games. Whatever works in such a folder is killed in time.
///
/// An alarm would not do, since a game's forks and the programs that it starts do not inherit one.
pub fn watched_prefix() -> String {
    static WATCH: Once = Once::new();
    let prefix = format!("spvguard é {} ", process::id());
    let watched = prefix.clone();
    WATCH.call_once(|| {
        thread::spawn(move || {
            let mut first_seen = HashMap::new();
            loop {
                thread::sleep(Duration::from_secs(5));
                kill_overdue(&watched, LIMIT, &mut first_seen);
            }
        });
    });
    prefix
}

fn kill_overdue(prefix: &str, limit: Duration, first_seen: &mut HashMap<libc::pid_t, Instant>) {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let games = processes.filter(|it| {
        fs::read_link(it.path().join("cwd")).is_ok_and(|folder| folder.to_string_lossy().contains(prefix))
    });
    let pids = games.filter_map(|it| it.file_name().to_str()?.parse().ok());
    *first_seen = pids.map(|pid| (pid, first_seen.get(&pid).copied().unwrap_or_else(Instant::now))).collect();
    for (pid, _) in first_seen.iter().filter(|it| it.1.elapsed() >= limit) {
        // SAFETY: it takes only numbers.
        unsafe { libc::kill(*pid, libc::SIGKILL) };
    }
}

#[test]
fn only_an_overdue_process_in_a_watched_folder_is_killed() {
    let sleep_in = |prefix| {
        let folder = tempfile::Builder::new().prefix(prefix).tempdir().unwrap();
        (process::Command::new("sleep").arg("60").current_dir(&folder).spawn().unwrap(), folder)
    };
    let ([(mut watched, _first), (mut other, _second)], mut seen) =
        (["overdue-game", "other"].map(sleep_in), HashMap::new());
    kill_overdue("overdue-game", LIMIT, &mut seen);
    assert_eq!(watched.try_wait().unwrap(), None);
    kill_overdue("overdue-game", Duration::ZERO, &mut seen);
    assert_eq!((watched.wait().unwrap().code(), other.try_wait().unwrap()), (None, None));
    other.kill().and_then(|()| other.wait()).unwrap();
}
