//! Puts one module before the validator: as it is, for the targets, and as a stage specializes it.

use spirv::Module;
use spvguard_calls::Route;
use spvguard_check::Finding;
use spvguard_check::rules::limits_of_checking::{TOO_NEW, UNKNOWN_VALUE};
use spvguard_check::validator::{
    self, Complaint, Novelty, Options, Response, Tool, Validity, Verdict, Version,
};

use crate::validators::Validator;
use crate::worker::{Failure, Isolation, Step, Worker, spirv_val};

/// A validator together with the options that it runs with.
pub struct Validation<'a> {
    pub worker: &'a mut Worker,
    pub validator: Validator,
    pub options: &'a Options,
    pub route: Route,
}

impl validator::Validator for Validation<'_> {
    type Failure = Failure;

    fn version(&self) -> Option<Version> {
        self.validator.info.version
    }

    fn run(&mut self, words: &[u32]) -> Result<Response, Failure> {
        match &self.validator.tool {
            Tool::Program(program) => spirv_val::validate(program, &spirv::bytes(words), self.options)
                .inspect_err(|_| self.worker.failures += 1),
            _ => self
                .worker
                .run(Step::Validate(self.validator.library(), self.options.clone()), &spirv::bytes(words)),
        }
    }

    /// On Windows, an exception that SPIRV-Tools does not catch reads like one for lack of memory.
    fn is_crash(failure: &Failure) -> bool {
        matches!(failure, Failure::Crashed(_) | Failure::OutOfMemory)
    }
}

impl Validation<'_> {
    /// The built-in validator stands in where another crashes, or is too old to read the module.
    /// This validation then goes on with the built-in one.
    pub fn verdict(&mut self, words: &[u32]) -> Result<Verdict, Failure> {
        let verdict = validator::verdict(words, self);
        if self.validator.tool == Tool::BuiltIn {
            return verdict;
        }
        match &verdict {
            // On threads such a module could crash the game. A pass would be no substitute for the newer one's.
            Err(Failure::Crashed(_)) if self.worker.isolation.has_workers() => {
                match self.ask_built_in(words) {
                    Some(second @ Verdict { validity: Validity::Invalid(_), .. }) => {
                        self.validator = Validator::built_in();
                        Ok(second)
                    }
                    _ => verdict,
                }
            }
            Ok(Verdict { validity: Validity::Invalid(complaint), .. })
                if complaint.is_about_unknown_number() && self.passes_built_in(words) =>
            {
                let what = format!("something ({})", complaint.text);
                Ok(Validity::TooNew(Novelty { what, instruction: complaint.instruction }).into())
            }
            _ => verdict,
        }
    }

    fn ask_built_in(&mut self, words: &[u32]) -> Option<Verdict> {
        let mut built_in = Validation {
            worker: self.worker,
            validator: Validator::built_in(),
            options: self.options,
            route: self.route,
        };
        validator::verdict(words, &mut built_in).ok()
    }

    fn passes_built_in(&mut self, words: &[u32]) -> bool {
        self.ask_built_in(words).is_some_and(|it| it.validity == Validity::Valid)
    }

    /// False where a crash of the validator would take a game along.
    pub fn may_crash(&self) -> bool {
        self.worker.isolation != Isolation::InGame || matches!(self.validator.tool, Tool::Program(_))
    }

    /// `None` for a valid module.
    pub fn finding(&self, validity: Result<Validity, Failure>, module: &Module) -> Option<Finding> {
        match validity {
            Ok(Validity::Valid) => None,
            Ok(Validity::Invalid(complaint)) => Some(complaint.into_finding(module, self.route)),
            Ok(Validity::TooNew(Novelty { what, instruction })) => {
                let message = format!("the module uses {what}, which {} does not know", self.name());
                let mut finding = TOO_NEW.finding(self.route, message);
                instruction.and_then(|index| module.instructions.get(index)).map(|it| finding.at(*it));
                Some(finding)
            }
            Err(failure) => Some(failure.finding("the validator", self.route)),
        }
    }

    fn name(&self) -> String {
        let Version(year, number) = Version::BUILT_IN;
        match self.validator.tool {
            Tool::BuiltIn => format!("the built-in validator (v{year}.{number})"),
            _ => self.validator.release(),
        }
    }

    /// `words` are those of a valid module, with a stage's values as its defaults. `None` if it stays valid.
    pub fn specialized_finding(&mut self, words: Vec<u32>, module: &Module) -> Option<Finding> {
        const OPTIMIZER: &str = "the optimizer that applies specialization values";
        let route = self.route;
        let unchecked =
            |why| Some(UNKNOWN_VALUE.finding(route, format!("not validated as specialized: {why}")));
        // Debug info may be faulty, and the optimizer crashes on what its own validator would refuse.
        let words = validator::without_debug_info(&Module::read(&words)).unwrap_or(words);
        let has_optimizer = self.validator.info.has_optimizer;
        if !has_optimizer && !self.passes_built_in(module.words) {
            return unchecked(
                "the module is too new for the built-in optimizer, and the validator comes without one",
            );
        }
        let step = Step::Freeze(self.validator.library().filter(|_| has_optimizer), self.options.clone());
        let frozen = match self.worker.run::<Option<Vec<u32>>>(step, &spirv::bytes(&words)) {
            Ok(Some(frozen)) => frozen,
            Ok(None) => return unchecked("the optimizer could not fold its constants"),
            Err(failure) => return Some(failure.finding(OPTIMIZER, route)),
        };
        match self.verdict(&frozen).map(|it| it.validity) {
            Ok(Validity::Invalid(complaint)) => {
                let frozen = Module::read(&frozen);
                let complaint = complaint
                    .with_names(&frozen, &self.worker.listing(self.validator.library(), frozen.words));
                // Folding moves instructions, but keeps their ids.
                let id = complaint.instruction.and_then(|it| frozen.instructions.get(it)?.result());
                let instruction = id.and_then(|id| Some(module.definition(id)?.index));
                Some(Complaint { instruction, ..complaint }.into_specialized_finding(module, route))
            }
            Ok(Validity::TooNew(novelty)) => {
                self.finding(Ok(Validity::TooNew(Novelty { instruction: None, ..novelty })), module)
            }
            other => self.finding(other, module),
        }
    }
}
