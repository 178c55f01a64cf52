//! The sanitizer and the rewrites with no layer and no worker around it.

use spirv::Module;
use spvguard_calls::rewrites::Rewrite;
use spvguard_calls::sanitizer::{Kind, NewCode, Options};
use spvguard_calls::{Device, ShaderHash, Stage};
use spvguard_check::stage::stage_of;
use spvguard_check::validator::Library;
use spvguard_rewrite::{Recipe, Surroundings, change};
use std::collections::BTreeSet;

/// For the first entry point of a valid module. `kinds` is one word of `SPVGUARD_SANITIZE`.
pub fn sanitized(words: &[u32], device: &Device, kinds: &str) -> Result<NewCode, String> {
    changed(words, device, kinds, &BTreeSet::new())
}

pub fn changed(
    words: &[u32],
    device: &Device,
    kinds: &str,
    rewrites: &BTreeSet<Rewrite>,
) -> Result<NewCode, String> {
    let module = Module::read(words);
    let entry = module.entry_points().next().ok_or("it has no entry point")?;
    let stage = Stage { kind: stage_of(entry.model), entry: Some(entry.name), ..Stage::default() };
    let options = Options { kinds: Kind::named(kinds)?.into_iter().collect(), ..Options::default() };
    let around = Surroundings { device, flags: Default::default(), layout: None, allows_early_tests: true };
    let recipe = Recipe::new(ShaderHash(1), &module, &stage, &around, &options, rewrites)?;
    Ok(change(&module, &recipe, |words| Library::built_in().inline(words)))
}
