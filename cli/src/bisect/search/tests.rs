//! Simulated games of 3,000 shaders.

use super::*;

fn shader(number: u32) -> ShaderHash {
    ShaderHash::of(&number.to_le_bytes())
}

fn all() -> BTreeSet<ShaderHash> {
    (0..3000).map(shader).collect()
}

/// `play` gets the run's number, and tells whether a shader has a rewrite. Gives the number of runs too.
fn simulate(
    with: &[Rewrite],
    play: impl Fn(usize, &dyn Fn(u32, Rewrite) -> bool) -> Reply<ShaderHash>,
) -> (Conclusion, usize) {
    let mut trials = Vec::new();
    loop {
        let step = match next(&with.iter().copied().collect(), &trials) {
            Ok(conclusion) => return (conclusion, trials.len()),
            Err(step) => step,
        };
        let setting = step.rewrites.to_string();
        let read = Rewrites::parse(&setting).0;
        let (effect, seen) =
            play(trials.len(), &|number, rewrite| read.of(shader(number), &[]).contains(&rewrite));
        assert!(setting.len() < 4000 && trials.len() < 100, "{} runs: {setting}", trials.len());
        trials.push(Trial { setting, seen, effect });
    }
}

fn helped_if(has_helped: bool) -> Effect {
    if has_helped { Effect::Helped } else { Effect::None }
}

fn found(rewrites: &[Rewrite], numbers: &[u32]) -> Conclusion {
    Conclusion::Found(rewrites.iter().copied().collect(), numbers.iter().copied().map(shader).collect())
}

#[test]
fn the_runs_for_3000_shaders() {
    let most_runs = |with: &[Rewrite], cure: &dyn Fn(u32) -> Rewrite| {
        let runs = (0..10).map(|faulty| {
            let (conclusion, runs) = simulate(with, |_, has| (helped_if(has(faulty, cure(faulty))), all()));
            assert_eq!(conclusion, found(&[cure(faulty)], &[faulty]));
            runs
        });
        runs.max().unwrap()
    };
    // One without a rewrite, one with it everywhere, 12 to halve, and one to confirm.
    assert_eq!(most_runs(&[Rewrite::Hide], &|_| Rewrite::Hide), 15);
    assert_eq!(most_runs(&[], &|_| Rewrite::Hide), 16);
    let repairs = Vec::from_iter(Rewrite::all().filter(|it| it.is_repair()));
    assert_eq!(most_runs(&[], &|faulty| repairs[faulty as usize]), 20);
}

#[test]
fn a_glitch_that_needs_two_shaders_or_two_rewrites() {
    for cure in [Rewrite::ZeroInit, Rewrite::Hide] {
        let (conclusion, runs) = simulate(&[cure], |_, has| (helped_if(has(7, cure) && has(8, cure)), all()));
        assert_eq!(conclusion, found(&[cure], &[7, 8]));
        assert!(runs <= if cure.is_repair() { 29 } else { 42 }, "{runs}");
    }
    let either = simulate(&[], |_, has| (helped_if(has(7, Rewrite::Hide) || has(8, Rewrite::Hide)), all())).0;
    assert!([7, 8].iter().any(|it| either == found(&[Rewrite::Hide], &[*it])), "{either:?}");
    let both = [Rewrite::ZeroInit, Rewrite::Precise];
    assert_eq!(
        simulate(&[], |_, has| (helped_if(both.iter().all(|it| has(7, *it))), all())).0,
        found(&both, &[7])
    );
}

#[test]
fn shaders_that_only_some_runs_have_and_the_faulty_one_among_them() {
    for faulty in 0..10 {
        let (conclusion, _) = simulate(&[Rewrite::Hide], |run, has| {
            let is_made = |number: u32| {
                run < 2 || number % 2 == 1 && number != faulty || !(number as usize + run).is_multiple_of(3)
            };
            let own = (0..100).map(|it| 3000 + 100 * run as u32 + it);
            let seen = (0..3000).filter(|it| is_made(*it)).chain(own).map(shader).collect();
            (helped_if(!is_made(faulty) || has(faulty, Rewrite::Hide)), seen)
        });
        assert_eq!(conclusion, found(&[Rewrite::Hide], &[faulty]));
    }
}

#[test]
fn a_shader_without_which_the_screen_is_black() {
    for faulty in 1..10 {
        let (conclusion, runs) = simulate(&[], |_, has| match has(0, Rewrite::Hide) {
            true => (Effect::Unknown, all()),
            false => (helped_if(has(faulty, Rewrite::Hide)), all()),
        });
        assert_eq!((conclusion, runs < 28), (found(&[Rewrite::Hide], &[faulty]), true), "{runs}");
    }
}

#[test]
fn a_wrong_answer_that_is_not_taken_back_only_costs_runs() {
    for wrong in 2..14 {
        let (conclusion, _) = simulate(&[Rewrite::ZeroInit], |run, has| {
            (helped_if(has(5, Rewrite::ZeroInit) != (run == wrong)), all())
        });
        assert_eq!(conclusion, found(&[Rewrite::ZeroInit], &[5]), "{wrong}");
    }
}

#[test]
fn the_ends_without_a_shader() {
    assert_eq!(simulate(&[], |_, _| (Effect::Helped, all())), (Conclusion::NeverShowed, 1));
    assert_eq!(simulate(&[], |_, _| (Effect::None, all())), (Conclusion::NothingHelps, 3));
    let unsure = simulate(&[], |run, _| (if run == 0 { Effect::None } else { Effect::Unknown }, all()));
    assert_eq!(unsure, (Conclusion::Undecided, 3 + MOST_UNDECIDED));
}
