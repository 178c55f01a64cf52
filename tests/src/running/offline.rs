//! The sanitizer with no layer and no worker around it.

use spirv::Module;
use spvguard_calls::sanitizer::{Kind, Options, Sanitized};
use spvguard_calls::{Device, ShaderHash, Stage};
use spvguard_check::stage::stage_of;
use spvguard_rewrite::sanitize::{Recipe, Surroundings, sanitize};

/// For the first entry point of a valid module. `kinds` is one word of `SPVGUARD_SANITIZE`.
pub fn sanitized(words: &[u32], device: &Device, kinds: &str) -> Result<Sanitized, String> {
    let module = Module::read(words);
    let entry = module.entry_points().next().ok_or("it has no entry point")?;
    let stage = Stage { kind: stage_of(entry.model), entry: Some(entry.name), ..Stage::default() };
    let options = Options { kinds: Kind::named(kinds)?.into_iter().collect(), ..Options::default() };
    let around =
        Surroundings { device, flags: Default::default(), layout: None, lacks_alpha_to_coverage: true };
    Ok(sanitize(&module, &Recipe::new(ShaderHash(1), &module, &stage, &around, &options)?))
}
