//! Changes of a shader's code that the user asks for, to see whether a glitch goes away.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ShaderHash;
use crate::Shaders;
use crate::sanitizer::Outcome;

/// They are applied in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rewrite {
    ZeroInit,
    NonUniform,
    ClampIndexes,
    BoundLoops,
    FiniteOutputs,
    Precise,
    InvariantPosition,
    FullPrecision,
    Tint,
    Hide,
    Inline,
    DriverWorkarounds,
}

impl Rewrite {
    /// Each with its name, and with what it says of a glitch that it ends.
    #[rustfmt::skip]
    const ALL: [(Self, &str, &str); 12] = [
        (Self::ZeroInit, "zero-init", "The shader uses a variable or leaves an output that it has not written. --sanitize=uninitialized names the line."),
        (Self::NonUniform, "non-uniform", "An index of descriptors differs between invocations, and lacks NonUniform. --sanitize=uniformity names the line."),
        (Self::ClampIndexes, "clamp-indexes", "An index passes the end of its array or buffer. --sanitize=bounds names the line."),
        (Self::BoundLoops, "bound-loops", "A loop does not end. --sanitize=loops names the line."),
        (Self::FiniteOutputs, "finite-outputs", "A NaN or an infinity leaves the shader. --sanitize=math names the line where it is born."),
        (Self::Precise, "precise", "The shader needs its arithmetic done as it is written, and this driver fuses or reorders it."),
        (Self::InvariantPosition, "invariant-position", "Two shaders must compute the same position, and do not declare it Invariant."),
        (Self::FullPrecision, "full-precision", "A value with RelaxedPrecision needs more bits than this GPU gives it."),
        (Self::Tint, "tint", "This shader draws those pixels. Their fault may lie in it, or in what it is given."),
        (Self::Hide, "hide", "This shader draws the glitch, or computes what does. Look at its translation, at what it is given, and at the driver."),
        (Self::Inline, "inline", "The driver mishandles a call, debug info or an unused entry point. That is a bug of the driver."),
        (Self::DriverWorkarounds, "driver-workarounds", "The shader meets a known bug of this driver."),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().map(|it| it.0)
    }

    pub fn named(word: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|it| it.1.eq_ignore_ascii_case(&word.trim().replace('_', "-")));
        found.map(|it| it.0).ok_or_else(|| {
            format!(
                "there is no rewrite \"{}\"; there are {}",
                word.trim(),
                Self::ALL.map(|it| it.1).join(", ")
            )
        })
    }

    /// A repair leaves a correct program's results as they are.
    pub fn is_repair(self) -> bool {
        !matches!(self, Self::Tint | Self::Hide)
    }

    pub fn cause(self) -> &'static str {
        Self::ALL[self as usize].2
    }
}

impl fmt::Display for Rewrite {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(Self::ALL[*self as usize].1)
    }
}

/// The value of `SPVGUARD_REWRITE`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rewrites(pub BTreeMap<Rewrite, Shaders>);

impl Rewrites {
    /// Gives what is understood of the list, and what is wrong with the rest.
    pub fn parse(list: &str) -> (Self, Vec<String>) {
        let (mut all, mut complaints) = (Self::default(), Vec::new());
        for word in
            list.split(',').map(str::trim).filter(|it| !it.is_empty() && !it.eq_ignore_ascii_case("off"))
        {
            let (name, shader) = word.split_once(':').map_or((word, None), |it| (it.0, Some(it.1.trim())));
            match (Rewrite::named(name), shader) {
                (Err(why), _) => complaints.push(why),
                (_, Some("")) => complaints.push(format!("\"{word}\" names no shader")),
                (Ok(rewrite), None) => _ = all.0.insert(rewrite, Shaders::default()),
                (Ok(rewrite), Some(_)) if all.0.get(&rewrite).is_some_and(|it| it.0.is_empty()) => {}
                (Ok(rewrite), Some(shader)) => all.0.entry(rewrite).or_default().0.push(shader.into()),
            }
        }
        (all, complaints)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, shader: ShaderHash, names: &[&str]) -> BTreeSet<Rewrite> {
        self.0.iter().filter(|it| it.1.has(shader, names)).map(|it| *it.0).collect()
    }
}

impl fmt::Display for Rewrites {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let words = self.0.iter().flat_map(|(rewrite, Shaders(shaders))| {
            let for_all = shaders.is_empty().then(|| rewrite.to_string());
            shaders.iter().map(move |it| format!("{rewrite}:{it}")).chain(for_all)
        });
        formatter.write_str(&Vec::from_iter(words).join(","))
    }
}

/// Counts stages. Part of the journal's format, and of `summary.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rewriting {
    /// As `SPVGUARD_REWRITE` has them.
    pub rewrites: String,
    /// Those whose code was changed.
    pub rewritten: u64,
    /// By the reason.
    pub not_rewritten: BTreeMap<String, u64>,
}

impl Rewriting {
    pub fn count(&mut self, outcome: &Outcome) {
        let reasons = match outcome {
            Outcome::Made(code) => {
                self.rewritten += u64::from(code.is_rewritten);
                code.not_rewritten.as_ref()
            }
            Outcome::LeftOut => None,
            Outcome::Unchanged(why) => Some(why),
        };
        reasons.inspect(|why| *self.not_rewritten.entry((*why).clone()).or_default() += 1);
    }

    pub fn add(&mut self, other: Self) {
        self.rewrites += if self.rewrites.is_empty() { &other.rewrites } else { "" };
        self.rewritten += other.rewritten;
        other
            .not_rewritten
            .into_iter()
            .for_each(|(why, count)| *self.not_rewritten.entry(why).or_default() += count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rewrite_is_found_by_its_name() {
        for rewrite in Rewrite::all() {
            assert_eq!(Rewrite::named(&rewrite.to_string()), Ok(rewrite));
            assert_eq!(serde_json::json!(rewrite), rewrite.to_string());
        }
    }

    #[test]
    fn a_list_as_people_type_it() {
        let (all, complaints) =
            Rewrites::parse(" Zero_Init , hide : ab12,,hide:sky: far,precise,precise:ab,tint:,hid");
        assert_eq!(all.to_string(), "zero-init,precise,hide:ab12,hide:sky: far");
        assert_eq!(Rewrites::parse(&all.to_string()), (all.clone(), Vec::new()));
        assert_eq!(complaints[0], "\"tint:\" names no shader");
        assert!(complaints[1].starts_with("there is no rewrite \"hid\"; there are zero-init, "));
        let is_hidden = |hash, names: &[&str]| all.of(ShaderHash(hash), names).contains(&Rewrite::Hide);
        assert!(is_hidden(0xab12 << 48, &[]) && is_hidden(1, &["sky: far"]) && !is_hidden(1, &["sky"]));
    }
}
