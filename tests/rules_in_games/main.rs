//! The rule cases as games, through the real loader.

/// The cases have their own tests in `rules`.
macro_rules! test_of {
    ($($case:tt)*) => {};
}

#[path = "../rules/cases/mod.rs"]
mod cases;
mod differential;
mod samples;

/// Runs `test` for each item on two threads, and gathers what it returns.
fn in_parallel<T: Sync, R: Send>(items: &[T], test: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let halves = items
            .chunks(items.len().div_ceil(2))
            .map(|half| scope.spawn(|| half.iter().map(&test).collect::<Vec<_>>()));
        halves.collect::<Vec<_>>().into_iter().flat_map(|half| half.join().unwrap()).collect()
    })
}
