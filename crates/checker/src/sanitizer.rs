//! Gets a call's stages sanitized, on threads of its own, since a game is waiting for each.

use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use spirv::Module;
use spvguard_calls::sanitizer::{Options, Outcome, Sanitized};
use spvguard_calls::{CodeReader, ResolvedPipeline, ResolvedStage, ShaderHash};
use spvguard_check::validator::Validity;
use spvguard_os as os;
use spvguard_os::sync::Mutex;
use spvguard_rewrite::sanitize::{Recipe, Surroundings};
use tracing::{debug, info};
use xxhash_rust::xxh3::xxh3_128;

use crate::cache::Address;
use crate::criteria::{Criteria, Key};
use crate::item::packed;
use crate::job::{Shared, Validation};
use crate::worker::{Isolation, Step, Worker};

/// The code that is kept at hand for other pipelines is dropped when it takes more words than this.
const MOST_RECENT_WORDS: usize = 8 << 20;

/// A valid stage that is to be sanitized.
pub struct Wanted {
    pub shader: ShaderHash,
    pub code: CodeReader,
    pub stage: ResolvedStage,
    pub pipeline: Arc<ResolvedPipeline>,
}

pub struct Task {
    /// For each create info, its stages. Some have their outcome already.
    pub stages: Vec<Vec<Result<Wanted, Outcome>>>,
    pub criteria: Arc<Criteria>,
    pub options: Options,
    pub deliver: Box<dyn FnOnce(Vec<Vec<Outcome>>) + Send>,
}

#[derive(Default)]
struct Recent {
    outcomes: HashMap<Key, Outcome>,
    words: usize,
}

struct Thread {
    worker: Worker,
    shared: Arc<Shared>,
    recent: Arc<Mutex<Recent>>,
}

/// The threads end once the sender is dropped.
pub fn start(threads: usize, isolation: &Isolation, shared: &Arc<Shared>) -> io::Result<Sender<Task>> {
    let (sender, tasks) = channel::<Task>();
    let (tasks, recent) = (Arc::new(Mutex::new(tasks)), Arc::default());
    for _ in 0..threads {
        let mut thread = Thread {
            worker: Worker::new(isolation.clone()),
            shared: shared.clone(),
            recent: Arc::clone(&recent),
        };
        let tasks = tasks.clone();
        os::spawn_deep_thread("spvguard-sanitize", move || {
            std::iter::from_fn(|| tasks.lock().recv().ok()).for_each(|task| thread.take(task));
        })?;
    }
    Ok(sender)
}

impl Thread {
    fn take(&mut self, Task { stages, criteria, options, deliver }: Task) {
        let mut outcome_of = |wanted: Wanted| {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.outcome(&wanted, &criteria, &options)));
            outcome
                .unwrap_or_else(|_| Err("the sanitizer failed on it".into()))
                .unwrap_or_else(Outcome::Unchanged)
        };
        let of_info = |stages: Vec<Result<_, _>>| {
            stages.into_iter().map(|it| it.map_or_else(|known| known, &mut outcome_of)).collect()
        };
        deliver(stages.into_iter().map(of_info).collect());
    }

    fn outcome(
        &mut self,
        wanted: &Wanted,
        criteria: &Criteria,
        options: &Options,
    ) -> Result<Outcome, String> {
        let Wanted { shader, code, stage, pipeline } = wanted;
        let code = code().map_err(|_| "its code could not be read back")?;
        let around = Surroundings {
            device: &criteria.device,
            flags: stage.flags,
            layout: pipeline.layout.as_deref().filter(|_| stage.heap.is_none()),
            lacks_alpha_to_coverage: pipeline.state.fragment.lacks_alpha_to_coverage,
        };
        let recipe =
            Recipe::new(*shader, &Module::read(&spirv::words(&code)), &stage.stage, &around, options)?;
        let key = xxh3_128(&packed(&(criteria.digest, &recipe)));
        let (address, recent) =
            (Address::of_sanitized(criteria, key), self.recent.lock().outcomes.get(&key).cloned());
        if let Some(outcome) = recent.or_else(|| {
            self.shared
                .cache
                .lock()
                .get(address)
                .inspect(|_| debug!("shader {shader} was sanitized in an earlier run"))
        }) {
            return Ok(outcome);
        }
        let made = self
            .sanitize(&code, recipe, criteria, stage.route)
            .inspect_err(|why| info!("shader {shader} is not sanitized: {why}"));
        let size = made.as_ref().map_or(0, |it| it.words.len());
        let outcome =
            made.map_or(Outcome::Unchanged("the sanitizer failed on it".into()), Outcome::Sanitized);
        (size > 0).then(|| self.shared.cache.lock().put(address, &outcome));
        let recent = &mut *self.recent.lock();
        if recent.words > MOST_RECENT_WORDS {
            *recent = Recent::default();
        }
        recent.words += size;
        Ok(recent.outcomes.entry(key).or_insert(outcome).clone())
    }

    /// No driver sees code that the validator has not passed.
    fn sanitize(
        &mut self,
        code: &[u8],
        recipe: Recipe,
        criteria: &Criteria,
        route: spvguard_calls::Route,
    ) -> Result<Sanitized, String> {
        let sanitized: Sanitized =
            self.worker.run(Step::Sanitize(recipe), code).map_err(|it| it.to_string())?;
        let mut validation = Validation {
            worker: &mut self.worker,
            validator: self.shared.validator.clone(),
            options: &criteria.options,
            route,
        };
        match validation
            .verdict(&sanitized.words)
            .map_err(|it| format!("the validator failed: {it}"))?
            .validity
        {
            Validity::Valid => Ok(sanitized),
            Validity::Invalid(complaint) => {
                Err(format!("the result is not valid: {}", spvguard_calls::text::Printable(complaint.text)))
            }
            Validity::TooNew(_) => Err("the validator does not know all of it".into()),
        }
    }
}
