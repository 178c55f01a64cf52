//! Which run comes next, given the answers so far. It knows no file and no process.
//!
//! The search is written as if it could run the program. It replays the earlier trials, and stops at the first that is
//! missing. So taking an answer back is only forgetting it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spvguard_calls::ShaderHash;
use spvguard_calls::Shaders;
use spvguard_calls::rewrites::{Rewrite, Rewrites};

/// After so many runs in a row that tell nothing, more are not asked for.
const MOST_UNDECIDED: usize = 15;
/// A glitch may need a few shaders, and a wrong answer takes a search too.
const MOST_SEARCHES: usize = 4;

/// Part of the format of `bisect.json`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// The glitch is gone, or magenta.
    Helped,
    /// It is there as before.
    None,
    Unknown,
}

/// One run of the program. Part of the format of `bisect.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    /// The value of `SPVGUARD_REWRITE`.
    pub setting: String,
    /// The shaders that the program made.
    pub seen: BTreeSet<ShaderHash>,
    pub effect: Effect,
}

#[derive(Debug)]
pub struct Step {
    pub rewrites: Rewrites,
    /// What is rewritten, in words.
    pub purpose: String,
    /// With this one, where all goes well. `None` until the shaders are known.
    pub runs_left: Option<u32>,
}

#[derive(Debug, PartialEq)]
pub enum Conclusion {
    Found(BTreeSet<Rewrite>, BTreeSet<ShaderHash>),
    NothingHelps,
    /// The answers do not agree, or too many were "cannot tell".
    Undecided,
    NeverShowed,
}

/// `with` are the rewrites to try. Without any, those are the repairs and then `hide`.
pub fn next(with: &BTreeSet<Rewrite>, trials: &[Trial]) -> Result<Conclusion, Step> {
    Search { trials, used: 0, known: BTreeSet::new() }.conclude(with)
}

struct Search<'t> {
    trials: &'t [Trial],
    used: usize,
    /// The shaders of all runs so far.
    known: BTreeSet<ShaderHash>,
}

/// The effect of rewriting some items, and those that the run had.
type Reply<T> = (Effect, BTreeSet<T>);

impl<'t> Search<'t> {
    fn conclude(&mut self, with: &BTreeSet<Rewrite>) -> Result<Conclusion, Step> {
        let glitchy =
            self.ask(Step { rewrites: Rewrites::default(), purpose: "no rewrite".into(), runs_left: None })?;
        match glitchy.effect {
            Effect::None => {}
            Effect::Helped => return Ok(Conclusion::NeverShowed),
            Effect::Unknown => return Ok(Conclusion::Undecided),
        }
        let for_shaders = runs_for(glitchy.seen.len());
        let defaults = [Rewrite::all().filter(|it| it.is_repair()).collect(), [Rewrite::Hide].into()];
        for together in if with.is_empty() { &defaults } else { std::slice::from_ref(with) } {
            let mut try_everywhere = |rewrites: &BTreeSet<Rewrite>, runs_left: u32| {
                let rewrites = Rewrites(rewrites.iter().map(|it| (*it, Shaders::default())).collect());
                let purpose = format!("{} in all shaders", rewrites.to_string().replace(',', ", "));
                let trial = self.ask(Step { rewrites, purpose, runs_left: Some(runs_left + for_shaders) })?;
                Ok((trial.effect, together.clone()))
            };
            let are_repairs = together.iter().all(|it| it.is_repair());
            let rewrites = match try_everywhere(together, runs_for(together.len()) + 1)?.0 {
                Effect::None => continue,
                // With everything hidden or magenta, it is hard to tell.
                Effect::Unknown if are_repairs => continue,
                _ if together.len() == 1 => Some(together.clone()),
                _ => needed(together.clone(), are_repairs, &mut try_everywhere)?,
            };
            let Some(rewrites) = rewrites else { return Ok(Conclusion::Undecided) };
            let are_repairs = rewrites.iter().all(|it| it.is_repair());
            let shaders = needed(glitchy.seen.clone(), are_repairs, &mut |shaders, runs_left| {
                self.try_in(&rewrites, shaders, runs_left)
            })?;
            return Ok(shaders.map_or(Conclusion::Undecided, |it| Conclusion::Found(rewrites, it)));
        }
        Ok(Conclusion::NothingHelps)
    }

    fn try_in(
        &mut self,
        rewrites: &BTreeSet<Rewrite>,
        shaders: &BTreeSet<ShaderHash>,
        runs_left: u32,
    ) -> Result<Reply<ShaderHash>, Step> {
        let named = self.ranges(shaders);
        let names = Vec::from_iter(rewrites.iter().map(Rewrite::to_string)).join(", ");
        let trial = self.ask(Step {
            rewrites: Rewrites(rewrites.iter().map(|it| (*it, named.clone())).collect()),
            purpose: format!("{names} in {} of {} shaders", shaders.len(), self.known.len()),
            runs_left: Some(runs_left),
        })?;
        Ok((trial.effect, trial.seen.clone()))
    }

    /// A variable must stay short. Shaders that only some runs had leave many small gaps, and those are bridged.
    fn ranges(&self, shaders: &BTreeSet<ShaderHash>) -> Shaders {
        const MOST_GAPS: usize = 30;
        let ranked = Vec::from_iter(self.known.iter().enumerate().filter(|it| shaders.contains(it.1)));
        let mut steps = Vec::from_iter(ranked.windows(2).map(|it| it[1].0 - it[0].0));
        steps.sort_unstable();
        let bridged = steps.iter().nth_back(MOST_GAPS).copied().unwrap_or(1);
        let words = ranked.chunk_by(|one, next| next.0 - one.0 <= bridged).map(|span| match span {
            [first, .., last] => format!("{}..{}", first.1, last.1),
            _ => span[0].1.to_string(),
        });
        Shaders(words.collect())
    }

    fn ask(&mut self, step: Step) -> Result<&'t Trial, Step> {
        let setting = step.rewrites.to_string();
        // The last halving may have tried what is now to be confirmed.
        let last = self.trials[..self.used].last();
        if let Some(last) =
            last.filter(|it| it.setting == setting && it.effect == Effect::Helped && step.is_within(&it.seen))
        {
            return Ok(last);
        }
        let Some(trial) = self.trials.get(self.used) else { return Err(step) };
        self.used += 1;
        self.known.extend(&trial.seen);
        Ok(trial)
    }
}

impl Step {
    fn is_within(&self, seen: &BTreeSet<ShaderHash>) -> bool {
        self.rewrites
            .0
            .values()
            .flat_map(|it| &it.0)
            .all(|word| seen.iter().any(|it| it.to_string() == *word))
    }
}

/// To halve so many items, and to confirm the last.
fn runs_for(count: usize) -> u32 {
    if count > 1 { count.next_power_of_two().ilog2() + 1 } else { 0 }
}

/// The fewest items whose rewriting helps, where that of all the `candidates` does. `ask` also gets the runs that are left.
///
/// With `holds`, items stay rewritten once they are cleared, which finds a glitch that needs two. That suits a repair.
/// Hiding so much makes a picture hard to judge, so it is done only after the simple way has failed.
fn needed<T: Copy + Ord>(
    mut candidates: BTreeSet<T>,
    mut holds: bool,
    ask: &mut impl FnMut(&BTreeSet<T>, u32) -> Result<Reply<T>, Step>,
) -> Result<Option<BTreeSet<T>>, Step> {
    let mut found = BTreeSet::new();
    for _ in 0..MOST_SEARCHES {
        let Some(one) = halve(&candidates - &found, found.clone(), holds, ask)? else { return Ok(None) };
        // What was found before may come from a wrong answer, so the new item is tried alone first.
        let alone = BTreeSet::from([one]);
        let with_others = (!found.is_empty()).then(|| &found | &alone);
        for items in [alone].into_iter().chain(with_others) {
            match confirm(&items, ask)? {
                (Effect::Helped, _) => return Ok(Some(items)),
                (Effect::None, seen) => candidates.extend(seen),
                (Effect::Unknown, _) => return Ok(None),
            }
        }
        found.extend(holds.then_some(one));
        holds = true;
    }
    Ok(None)
}

/// A run without the item proves nothing of it.
fn confirm<T: Copy + Ord>(
    items: &BTreeSet<T>,
    ask: &mut impl FnMut(&BTreeSet<T>, u32) -> Result<Reply<T>, Step>,
) -> Result<Reply<T>, Step> {
    for _ in 0..MOST_UNDECIDED {
        let (effect, seen) = ask(items, 1)?;
        if effect == Effect::None || effect == Effect::Helped && items.is_subset(&seen) {
            return Ok((effect, seen));
        }
    }
    Ok((Effect::Unknown, BTreeSet::new()))
}

fn halve<T: Copy + Ord>(
    mut suspects: BTreeSet<T>,
    mut held: BTreeSet<T>,
    holds: bool,
    ask: &mut impl FnMut(&BTreeSet<T>, u32) -> Result<Reply<T>, Step>,
) -> Result<Option<T>, Step> {
    let mut undecided = 0;
    while suspects.len() > 1 && undecided < MOST_UNDECIDED {
        let (before, tried) = (suspects.len(), part(&suspects, undecided));
        match ask(&(&held | &tried), runs_for(before))? {
            // The glitch is also gone from a run that lacked its shader.
            (Effect::Helped, seen) => suspects.retain(|it| tried.contains(it) || !seen.contains(it)),
            (Effect::None, seen) => {
                suspects.retain(|it| !tried.contains(it));
                // A run that has crashed of something else lacks the glitch's shader too.
                if !suspects.is_disjoint(&seen) {
                    suspects.retain(|it| seen.contains(it));
                }
                held.extend(tried.into_iter().filter(|_| holds));
            }
            (Effect::Unknown, _) => {}
        }
        undecided = if suspects.len() < before { 0 } else { undecided + 1 };
    }
    Ok(suspects.first().copied().filter(|_| suspects.len() == 1))
}

/// The first half. After runs that told nothing it is the second, then each quarter, and so on.
fn part<T: Copy + Ord>(items: &BTreeSet<T>, undecided: usize) -> BTreeSet<T> {
    let parts = (1 << (undecided + 2).ilog2()).min(items.len());
    let rank = (undecided + 2) % parts;
    let [start, end] = [rank, rank + 1].map(|it| it * items.len() / parts);
    items.iter().copied().take(end).skip(start).collect()
}

#[cfg(test)]
mod tests;
