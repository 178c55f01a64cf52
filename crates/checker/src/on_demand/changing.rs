//! Gets a stage's code with checks or rewrites in it.

use spvguard_calls::rewrites::Rewrite;
use std::collections::BTreeSet;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use spirv::Module;
use spvguard_calls::sanitizer::{NewCode, Options, Outcome};
use spvguard_check::validator::Validity;
use spvguard_rewrite::{Recipe, Surroundings};
use tracing::{debug, info};
use xxhash_rust::xxh3::xxh3_128;

use super::{Thread, Wanted};
use crate::cache::Address;
use crate::criteria::{Criteria, Key};
use crate::item::packed;
use crate::job::Validation;
use crate::worker::Step;

/// The code that is kept at hand for other pipelines is dropped when it takes more words than this.
const MOST_RECENT_WORDS: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Recent {
    outcomes: HashMap<Key, Outcome>,
    words: usize,
}

/// What is to be done to one stage.
pub struct Changes {
    pub options: Options,
    pub rewrites: BTreeSet<Rewrite>,
}

const FAILURE: &str = "spvguard failed to change it";

impl Thread {
    /// The stage is valid.
    pub fn change(&mut self, wanted: &Wanted, criteria: &Criteria, changes: &Changes) -> Outcome {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.outcome(wanted, criteria, changes)));
        outcome.unwrap_or_else(|_| Err(FAILURE.into())).unwrap_or_else(Outcome::Unchanged)
    }

    fn outcome(
        &mut self,
        wanted: &Wanted,
        criteria: &Criteria,
        Changes { options, rewrites }: &Changes,
    ) -> Result<Outcome, String> {
        let Wanted { shader, code, stage, pipeline } = wanted;
        let code = code().map_err(|_| "its code could not be read back")?;
        let around = Surroundings {
            device: &criteria.device,
            flags: stage.flags,
            layout: pipeline.layout.as_deref().filter(|_| stage.heap.is_none()),
            allows_early_tests: pipeline.state.fragment.allows_early_tests(),
        };
        let recipe = Recipe::new(
            *shader,
            &Module::read(&spirv::words(&code)),
            &stage.stage,
            &around,
            options,
            rewrites,
        )?;
        let key = xxh3_128(&packed(&(criteria.digest, &recipe)));
        let (address, recent) =
            (Address::of_sanitized(criteria, key), self.changed.lock().outcomes.get(&key).cloned());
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
            .validated(&code, recipe, criteria, stage.route)
            .inspect_err(|why| info!("shader {shader} keeps its own code: {why}"));
        let size = made.as_ref().map_or(0, |it| it.words.len());
        let outcome = made.map_or(Outcome::Unchanged(FAILURE.into()), Outcome::Made);
        (size > 0).then(|| self.shared.cache.lock().put(address, &outcome));
        let recent = &mut *self.changed.lock();
        if recent.words > MOST_RECENT_WORDS {
            *recent = Recent::default();
        }
        recent.words += size;
        Ok(recent.outcomes.entry(key).or_insert(outcome).clone())
    }

    /// No driver sees code that the validator has not passed.
    fn validated(
        &mut self,
        code: &[u8],
        recipe: Recipe,
        criteria: &Criteria,
        route: spvguard_calls::Route,
    ) -> Result<NewCode, String> {
        let sanitized: NewCode = self
            .worker
            .run(
                Step::Change(
                    recipe.into(),
                    self.shared.validator.library().filter(|_| self.shared.validator.info.has_optimizer),
                ),
                code,
            )
            .map_err(|it| it.to_string())?;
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
