//! A case for each rule: a faulty reading with all that it must give, and a correct twin that gives nothing.
//! `spvguard_tests::case` describes how they are written.

mod attachments;
mod features;
mod floats;
mod graphics;
mod graphs;
mod hazards;
mod heaps;
mod layouts;
mod mobile;
mod nvidia;
mod paths;
mod rays;
mod setup;
mod subgroups;
mod workgroups;

use spvguard_tests::case::{Case, Expected, error, unchecked, warning};
use spvguard_tests::cases;

pub type RuleCase = Case<&'static [Expected]>;

pub const TOPICS: [&[RuleCase]; 15] = [
    attachments::CASES,
    features::CASES,
    floats::CASES,
    graphics::CASES,
    graphs::CASES,
    hazards::CASES,
    heaps::CASES,
    layouts::CASES,
    mobile::CASES,
    nvidia::CASES,
    paths::CASES,
    rays::CASES,
    setup::CASES,
    subgroups::CASES,
    workgroups::CASES,
];

pub fn all() -> impl Iterator<Item = &'static RuleCase> {
    TOPICS.into_iter().flatten()
}
