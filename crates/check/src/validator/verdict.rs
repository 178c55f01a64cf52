//! What a validator's first complaint says about a module.
//!
//! It may be about debug info, or one that SPIRV-Tools has since withdrawn. Either would hide the
//! faults behind it, so the validator is asked again, about a copy that gives it no such cause.

use super::debug_info::DebugInfo;
use super::withdrawn::{self, Remedy};
use super::{Complaint, Novelty, Response, Version, novelty};
use spirv::Edited;
use spirv::Module;

/// One release of SPIRV-Tools with its options, wherever it runs.
pub trait Validator {
    type Failure;

    /// `None` for one that does not say.
    fn version(&self) -> Option<Version>;

    fn run(&mut self, words: &[u32]) -> Result<Response, Self::Failure>;

    fn is_crash(failure: &Self::Failure) -> bool;
}

#[derive(Debug, Default, PartialEq)]
pub struct Verdict {
    pub validity: Validity,
    /// The first complaint about debug info, which plays no part in the validity.
    pub debug_info: Option<Complaint>,
}

#[derive(Debug, Default, PartialEq)]
pub enum Validity {
    #[default]
    Valid,
    Invalid(Complaint),
    /// The validator is too old to say.
    TooNew(Novelty),
}

/// Each copy removes one kind of cause, so this is never reached unless a remedy does not work.
const MOST_COPIES_OF_COPIES: usize = 12;
const SOMETHING: &str = "something that became valid later";

/// `words` are a header and whole instructions.
pub fn verdict<V: Validator>(words: &[u32], validator: &mut V) -> Result<Verdict, V::Failure> {
    verdict_at_depth(words, validator, 0)
}

fn verdict_at_depth<V: Validator>(
    words: &[u32],
    validator: &mut V,
    depth: usize,
) -> Result<Verdict, V::Failure> {
    let complaint = match validator.run(words) {
        Ok(Response { complaint: Some(complaint), .. }) => complaint,
        Ok(_) => return Ok(Verdict::default()),
        // v2026.4 crashes where it would quote a source line that the debug info does not hold.
        Err(failure) if V::is_crash(&failure) => {
            let copy = DebugInfo::of(&Module::read(words)).map(|it| it.removed());
            return copy.map_or(Err(failure), |copy| verdict_of_copy(&copy, validator, depth));
        }
        Err(failure) => return Err(failure),
    };
    let module = Module::read(words);
    if let Some(debug_info) = DebugInfo::of(&module).filter(|it| it.is_subject_of(&complaint)) {
        let rest = verdict_of_copy(&debug_info.removed(), validator, depth)?;
        let is_withdrawn = withdrawn::may_be_wrong_about_debug_info(&complaint, validator.version());
        return Ok(Verdict { debug_info: (!is_withdrawn).then_some(complaint), ..rest });
    }
    if let Some(novelty) = novelty::find(&module, &complaint, validator)? {
        return Ok(Validity::TooNew(novelty).into());
    }
    let unchecked =
        |what: &str| Validity::TooNew(Novelty { what: what.into(), instruction: complaint.instruction });
    match withdrawn::remedy(&module, &complaint, validator.version()) {
        None => Ok(Validity::Invalid(complaint).into()),
        Some(Remedy::Unchecked(what)) => Ok(unchecked(what).into()),
        Some(Remedy::Copies(_)) if depth >= MOST_COPIES_OF_COPIES => Ok(unchecked(SOMETHING).into()),
        Some(Remedy::Copies(copies)) => {
            let mut all = Verdict::default();
            for copy in copies {
                let Verdict { validity, debug_info } = verdict_of_copy(&copy, validator, depth)?;
                all.debug_info = all.debug_info.or(debug_info);
                match validity {
                    Validity::Valid => {}
                    Validity::TooNew(_) => all.validity = validity,
                    Validity::Invalid(_) => return Ok(Verdict { validity, ..all }),
                }
            }
            Ok(all)
        }
    }
}

fn verdict_of_copy<V: Validator>(
    copy: &Edited,
    validator: &mut V,
    depth: usize,
) -> Result<Verdict, V::Failure> {
    let Verdict { validity, debug_info } = verdict_at_depth(&copy.words, validator, depth + 1)?;
    let trace =
        |it: Complaint| Complaint { instruction: it.instruction.and_then(|index| copy.origin(index)), ..it };
    let validity = match validity {
        Validity::Valid => Validity::Valid,
        // It is about an instruction of ours.
        Validity::Invalid(complaint) if complaint.instruction.is_some_and(|it| copy.origin(it).is_none()) => {
            Validity::TooNew(Novelty { what: SOMETHING.into(), instruction: None })
        }
        Validity::Invalid(complaint) => Validity::Invalid(trace(complaint)),
        Validity::TooNew(Novelty { what, instruction }) => {
            Validity::TooNew(Novelty { what, instruction: instruction.and_then(|it| copy.origin(it)) })
        }
    };
    Ok(Verdict { validity, debug_info: debug_info.map(trace) })
}

impl From<Validity> for Verdict {
    fn from(validity: Validity) -> Self {
        Self { validity, debug_info: None }
    }
}
