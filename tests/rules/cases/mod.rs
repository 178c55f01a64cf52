//! A case for each rule: a faulty reading with all that it must give, and a correct twin that gives nothing.
//! `spvguard_tests::case` describes how they are written.

mod attachments;
mod features;
mod floats;
mod fragment_state;
mod geometry_state;
mod graphs;
mod hazards;
mod heaps;
mod layouts;
mod linking;
mod mobile;
mod nvidia;
mod paths;
mod rays;
mod setup;
mod stage_limits;
mod subgroups;
mod transform_feedback;
mod workgroups;

use spvguard_tests::case::{Case, Expected, error, unchecked, warning};
use spvguard_tests::cases;

pub type RuleCase = Case<&'static [Expected]>;

pub const TOPICS: [&[RuleCase]; 19] = [
    attachments::CASES,
    features::CASES,
    floats::CASES,
    fragment_state::CASES,
    geometry_state::CASES,
    graphs::CASES,
    hazards::CASES,
    heaps::CASES,
    layouts::CASES,
    linking::CASES,
    mobile::CASES,
    nvidia::CASES,
    paths::CASES,
    rays::CASES,
    setup::CASES,
    stage_limits::CASES,
    subgroups::CASES,
    transform_feedback::CASES,
    workgroups::CASES,
];

pub fn all() -> impl Iterator<Item = &'static RuleCase> {
    TOPICS.into_iter().flatten()
}
