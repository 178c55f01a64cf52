//! The rewrites that are passes of our own.

mod decorations;
mod finite_outputs;
mod hide;
mod non_uniform;
mod outputs;
mod tint;
mod zero_init;

use spvguard_calls::rewrites::Rewrite;
use spvguard_calls::sanitizer::Kind;

use crate::pass::Pass;
use crate::{Recipe, sanitize};

pub fn apply(rewrite: Rewrite, pass: &mut Pass, recipe: &Recipe) {
    match rewrite {
        Rewrite::ZeroInit => zero_init::apply(pass, recipe),
        Rewrite::NonUniform => non_uniform::apply(pass),
        Rewrite::ClampIndexes => sanitize::guard(Kind::Bounds, pass, recipe),
        Rewrite::BoundLoops => sanitize::guard(Kind::Loops, pass, recipe),
        Rewrite::FiniteOutputs => finite_outputs::apply(pass),
        Rewrite::Precise => decorations::forbid_contraction(pass),
        Rewrite::InvariantPosition => decorations::make_position_invariant(pass),
        Rewrite::FullPrecision => decorations::remove_relaxed_precision(pass),
        Rewrite::Tint => tint::apply(pass),
        Rewrite::Hide => hide::apply(pass),
        // These take the finished module, with the sanitizer's checks in it.
        Rewrite::Inline | Rewrite::DriverWorkarounds => {}
    }
}
