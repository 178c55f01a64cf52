//! Long work, on every core and with a bar on a terminal.

use std::panic::resume_unwind;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, thread};

use indicatif::{ProgressBar, ProgressStyle};
use spvguard_run::cores;

/// It shows only on a terminal.
pub fn bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}  {eta} left");
    ProgressBar::new(length).with_style(style.expect("the template is well formed"))
}

/// The results, in the order of the items. `start` makes what each thread works with.
pub fn on_all_cores<T: Sync, S: Send, R: Send>(
    items: &[T],
    mut start: impl FnMut() -> io::Result<S>,
    work: impl Fn(&mut S, &T) -> R + Sync,
) -> io::Result<Vec<R>> {
    let (next, work) = (&AtomicUsize::new(0), &work);
    let states: Vec<_> = (0..cores().min(items.len())).map(|_| start()).collect::<io::Result<_>>()?;
    let mut results: Vec<_> = thread::scope(|scope| {
        let threads = Vec::from_iter(states.into_iter().map(|mut state| {
            let indexes = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            scope.spawn(move || {
                Vec::from_iter(indexes.map_while(|index| Some((index, work(&mut state, items.get(index)?)))))
            })
        }));
        threads.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    });
    results.sort_by_key(|it| it.0);
    Ok(results.into_iter().map(|it| it.1).collect())
}
