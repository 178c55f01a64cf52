//! What both the validator and our rules have to say, said once.

use spvguard_calls::Ignore;

use super::limits_of_checking::{TOO_NEW, UNKNOWN_VALUE};
use super::{Rule, code, memory_semantics, mesh, specialization};
use crate::Finding;

/// The numbers of ids that the specification has retired and the built-in validator still prints, each
/// with one that has taken its place.
const RENUMBERED: [(&str, &str); 9] = [
    ("04650", "10870"),
    ("04730", "10866"),
    ("04730", "10867"),
    ("04731", "10866"),
    ("04731", "10868"),
    ("04732", "10869"),
    ("04733", "10870"),
    ("06426", "10685"),
    ("10609", "10871"),
];

/// The numbers under which an older validator reports faults of this id.
pub fn predecessors(id: &str) -> impl Iterator<Item = &'static str> {
    RENUMBERED.iter().filter(move |row| id.ends_with(row.1)).map(|row| row.0)
}

/// A list of ignored findings that was written under an older validator still covers what it did.
pub fn is_ignored_by(ignore: &Ignore, id: &str) -> bool {
    let is_listed =
        |number| matches!(ignore, Ignore::Id(it) if it.ends_with(number)) || ignore.has_id(number);
    ignore.has_id(id) || predecessors(id).any(is_listed)
}

/// The rules of a current validator that we check too, since the built-in one lacks them.
fn repeated() -> impl Iterator<Item = &'static Rule> {
    memory_semantics::RULES.iter().chain([&mesh::OUTPUT_READ])
}

/// Where both find a fault, ours stays: it has every place, and reads the same under any validator.
pub fn merged(mut theirs: Vec<Finding>, mut ours: Vec<Finding>) -> Vec<Finding> {
    let share_a_place = |a: &Finding, b: &Finding| {
        a.places.first().is_some_and(|first| b.places.iter().any(|it| it.instruction == first.instruction))
    };
    for own in ours.iter().filter(|own| repeated().any(|rule| rule.has_id(&own.id))) {
        let is_retired = |it: &Finding| predecessors(&own.id).any(|number| it.id.ends_with(number));
        theirs.retain(|it| it.id != own.id && !(is_retired(it) && share_a_place(it, own)));
    }
    for novelty in theirs.iter().filter(|it| TOO_NEW.has_id(&it.id)) {
        ours.retain(|it| !(UNKNOWN_VALUE.has_id(&it.id) && share_a_place(novelty, it)));
    }
    [theirs, ours].concat()
}

/// Whether a finding with this id can be a validator's, so that another release may word, number or place it differently.
pub fn is_validators(id: &str) -> bool {
    is_general(id)
        || repeated().any(|rule| rule.has_id(id))
        || !super::catalogue::all().any(|rule| rule.has_id(id))
}

/// Whether this id stands for many kinds of complaint.
pub fn is_general(id: &str) -> bool {
    [code::VALID, code::DEBUG_INFO, specialization::STILL_VALID].iter().any(|rule| rule.has_id(id))
}
