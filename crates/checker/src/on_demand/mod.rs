//! Work that a game is waiting for. It has threads of its own, so that it never stands behind the checking.

mod changing;
mod reflecting;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use spvguard_calls::{CodeReader, ResolvedPipeline, ResolvedStage, ShaderHash};
use spvguard_os as os;
use spvguard_os::sync::Mutex;

use crate::job::Shared;
use crate::worker::{Isolation, Worker};
pub use changing::Changes;

pub type Task = Box<dyn FnOnce(&mut Thread) + Send>;

/// A stage that is to be worked on.
pub struct Wanted {
    pub shader: ShaderHash,
    pub code: CodeReader,
    pub stage: ResolvedStage,
    pub pipeline: Arc<ResolvedPipeline>,
}

pub struct Thread {
    worker: Worker,
    shared: Arc<Shared>,
    /// Many pipelines share a stage.
    changed: Arc<Mutex<changing::Recent>>,
    reflected: Arc<Mutex<reflecting::Recent>>,
}

/// The threads end once the sender is dropped.
pub fn start(threads: usize, isolation: &Isolation, shared: &Arc<Shared>) -> io::Result<Sender<Task>> {
    let (sender, tasks) = channel::<Task>();
    let (tasks, changed, reflected) = (Arc::new(Mutex::new(tasks)), Arc::default(), Arc::default());
    for _ in 0..threads {
        let (worker, tasks) = (Worker::new(isolation.clone()), tasks.clone());
        let mut thread = Thread {
            worker,
            shared: shared.clone(),
            changed: Arc::clone(&changed),
            reflected: Arc::clone(&reflected),
        };
        os::spawn_deep_thread("spvguard-demand", move || {
            std::iter::from_fn(|| tasks.lock().recv().ok()).for_each(|task| task(&mut thread));
        })?;
    }
    Ok(sender)
}
