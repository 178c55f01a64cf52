//! The faults behind a module's first.

use std::time::Instant;

use spirv::Module;
use spvguard_calls::Route;
use spvguard_check::validator::{Complaint, Excision, Next};
use spvguard_check::{Finding, Listing, Source};

use crate::worker::TIME_LIMIT;

/// The validator is asked for at most this many faults of one module.
const MOST_FAULTS: usize = 8;
const MOST_ROUNDS: usize = 3 * MOST_FAULTS;

/// `validate` gives `None` for a valid module, and where it fails: the module is an offender either way.
pub fn faults_after(
    first: &Complaint,
    module: &Module,
    listing: &Listing,
    route: Route,
    mut validate: impl FnMut(&[u32]) -> Option<Complaint>,
) -> Vec<Finding> {
    let (started, mut findings) = (Instant::now(), Vec::<Finding>::new());
    let mut search = || {
        let mut excision = Excision::new(module)?;
        excision.cut(first)?;
        for _ in (0..MOST_ROUNDS).take_while(|_| started.elapsed() < TIME_LIMIT) {
            let remainder = excision.remainder();
            let complaint = validate(&remainder.words).filter(|it| !it.is_about_unknown_number())?;
            let Next::Fault(fault) = excision.classify(&complaint, &remainder)? else { continue };
            if findings.len() + 1 == MOST_FAULTS {
                let last = findings.last_mut()?;
                let help = last.help.take().map(|help| help + "; ").unwrap_or_default();
                last.help =
                    Some(format!("{help}the module has more faults than the {MOST_FAULTS} that are shown"));
                break;
            }
            findings.push(Finding {
                source: Source::ValidatorAfterOthers,
                ..fault.clone().with_names(module, listing).into_finding(module, route)
            });
            excision.cut(&fault)?;
        }
        Some(())
    };
    search();
    findings
}
