//! Loops that pass their budget of turns. Such a loop is left, so that the GPU does not hang.

use foldhash::{HashMap, HashSet};
use spirv::{Decoration, Id, Instruction, MemoryAccess, Op};
use spvguard_calls::sanitizer::buffer::{ENDLESS_LOOP_COUNT, ENDLESS_LOOPS};

use super::Sanitizer;
use super::site::{Check, Site};
use crate::cfg::Cfg;
use crate::loop_exits::Exits;
use crate::pass::Pass;
use crate::shapes;

/// A loop looks at its budget once in this many turns, and at whether another invocation has found it endless.
/// Without the second, every pixel of a screen would use up the whole budget.
const TURNS_BETWEEN_LOOKS: u32 = 1024;
/// Without the report buffer each pixel does use up its budget, which must therefore be small.
const BUDGET_OF_A_PIXEL: u32 = 1 << 16;
/// Four turns of an inner loop count as one of the loop around it.
const INNER_SHIFT: u32 = 2;
/// A loop that may be waiting for another workgroup is honest work, and gets this many budgets.
const BUDGETS_FOR_WAITING: u32 = 64;

/// What a loop or a function holds, with the functions that it calls.
#[derive(Clone, Copy, Default)]
struct Contents {
    has_loop: bool,
    has_barrier: bool,
    may_wait: bool,
}

struct Loops<'s, 'r> {
    sanitizer: &'s mut Sanitizer<'r>,
    of_functions: HashMap<Id, Contents>,
    /// The results that some instruction uses.
    used: HashSet<Id>,
    /// Sums up the turns of all loops that have ended, each shifted by `INNER_SHIFT`.
    ended_turns: Id,
}

pub fn check(pass: &mut Pass, sanitizer: &mut Sanitizer) {
    let module = pass.module;
    let own_loops = module.all(Op::LoopMerge).filter(|it| pass.origin(*it).is_some());
    let mut functions = Vec::from_iter(own_loops.filter_map(|it| module.function_around(it.index)));
    functions.dedup();
    if functions.is_empty() {
        return;
    }
    let has_atomics = module.all_where(Op::is_atomic).next().is_some();
    let used = pass.own_code().filter(|_| has_atomics).flat_map(|it| it.0.ids()).collect();
    let mut loops = Loops { sanitizer, of_functions: HashMap::default(), used, ended_turns: pass.counter() };
    for function in functions.into_iter().map(|it| module.function(it)) {
        let cfg = Cfg::of(module, function);
        let (contents, mut exits) = (loops.contents_of_each(pass, &cfg), Exits::new(pass, &cfg));
        for (at, contents) in contents.into_iter().enumerate() {
            loops.limit(pass, &cfg, at, contents, |pass| exits.leave(pass, at, function[0].words[0]));
        }
        exits.finish(pass);
    }
}

impl Loops<'_, '_> {
    fn contents_of_each(&mut self, pass: &Pass, cfg: &Cfg) -> Vec<Contents> {
        let mut all = vec![Contents::default(); cfg.loops.len()];
        for (at, block) in cfg.blocks.iter().enumerate().filter(|it| it.1.in_loop.is_some()) {
            let own = self.contents_of(pass, block.instructions);
            for around in cfg.outwards(block.in_loop) {
                let is_own_header = cfg.loops[around].header == at
                    && !block.instructions.iter().any(|it| it.op == Op::FunctionCall);
                all[around] = all[around].with(Contents { has_loop: own.has_loop && !is_own_header, ..own });
            }
        }
        all
    }

    fn contents_of(&mut self, pass: &Pass, instructions: &[Instruction]) -> Contents {
        let own = instructions.iter().filter(|it| pass.origin(**it).is_some());
        own.fold(Contents::default(), |all, &instruction| {
            all.with(match instruction.op {
                Op::FunctionCall => self.contents_of_function(pass, instruction.words[2]),
                op => Contents {
                    has_loop: op == Op::LoopMerge,
                    has_barrier: op == Op::ControlBarrier,
                    may_wait: op == Op::Load && is_coherent(pass, instruction)
                        || op.is_atomic() && instruction.result().is_some_and(|it| self.used.contains(&it)),
                },
            })
        })
    }

    fn contents_of_function(&mut self, pass: &Pass, function: Id) -> Contents {
        let known = self.of_functions.get(&function).copied();
        let contents = known.unwrap_or_else(|| self.contents_of(pass, pass.module.function(function)));
        *self.of_functions.entry(function).or_insert(contents)
    }

    /// `leave` ends the block that it is called in.
    fn limit(
        &mut self,
        pass: &mut Pass,
        cfg: &Cfg,
        at: usize,
        contents: Contents,
        leave: impl FnOnce(&mut Pass),
    ) {
        let Some(origin) = pass.origin(cfg.loops[at].declaration) else { return };
        let (header, site, turns) =
            (&cfg.blocks[cfg.loops[at].header], Site::new(origin, Check::Loop), pass.counter());
        // A group leaves a loop with a barrier together, so nothing that differs between its invocations may decide.
        let ended_before = (contents.has_loop && !contents.has_barrier).then(|| pass.counter());
        let heeds_others = !contents.has_barrier && !contents.may_wait;

        for &entrance in header.predecessors.iter().filter(|it| !cfg.is_in_loop(**it, at)) {
            let [last_time, ended] = [turns, self.ended_turns].map(|it| pass.load(it));
            let share = pass.binary(Op::ShiftRightLogical, last_time, INNER_SHIFT);
            let ended = pass.add(ended, share);
            pass.store(self.ended_turns, ended);
            ended_before.inspect(|it| pass.store(*it, ended));
            pass.store(turns, 0u32);
            pass.put_before(cfg.blocks[entrance].terminator().index);
        }

        let old = pass.load(turns);
        let mut new = pass.add(old, 1u32);
        if let Some(variable) = ended_before {
            let [ended, before] = [self.ended_turns, variable].map(|it| pass.load(it));
            let inner = pass.binary(Op::ISub, ended, before);
            new = pass.add(new, inner);
            pass.store(variable, ended);
        }
        pass.store(turns, new);

        let Sanitizer { recipe, faults, buffer, .. } = &mut *self.sanitizer;
        let is_alone = buffer.is_none() && pass.entry.model == spirv::ExecutionModel::Fragment;
        let budget = recipe
            .options
            .loop_budget
            .min(if is_alone { BUDGET_OF_A_PIXEL } else { u32::MAX })
            .saturating_mul(if contents.may_wait { BUDGETS_FOR_WAITING } else { 1 })
            .min(1 << 31);
        let changed = pass.binary(Op::BitwiseXor, old, new);
        let is_time = pass.compare(
            Op::UGreaterThanEqual,
            changed,
            if budget < TURNS_BETWEEN_LOOKS { 1 } else { TURNS_BETWEEN_LOOKS },
        );
        let looked = pass.begin_if(is_time);
        // The header runs once more than the body.
        let limit = pass.uint(budget + 1);
        let (mut is_endless, site_word) = (pass.compare(Op::UGreaterThan, new, limit), pass.uint(site.0));
        if let Some(buffer) = buffer.filter(|_| heeds_others) {
            let key = buffer.key(pass, site_word);
            let place = pass.binary(Op::ShiftRightLogical, key, 32 - ENDLESS_LOOP_COUNT.ilog2());
            let mark = pass.add(place, ENDLESS_LOOPS);
            pass.if_then(is_endless, |builder| buffer.store(builder, mark, key));
            let marked = buffer.load(pass, mark);
            let is_known = pass.is(marked, key);
            is_endless = pass.or(is_endless, is_known);
        }
        let stayed = pass.begin_if(is_endless);
        let budget = pass.uint(budget);
        faults.note(pass, is_endless, site, &[budget]);
        pass.store(turns, 0u32);
        leave(pass);
        pass.end_if(stayed);
        pass.end_if(looked);
        let start = pass.start_of(header.label());
        pass.put_blocks_before(start).expect("a block can begin after its phis");
    }
}

impl Contents {
    fn with(self, other: Self) -> Self {
        Self {
            has_loop: self.has_loop || other.has_loop,
            has_barrier: self.has_barrier || other.has_barrier,
            may_wait: self.may_wait || other.may_wait,
        }
    }
}

/// Whether the load is meant to see what other workgroups write meanwhile.
fn is_coherent(pass: &Pass, load: Instruction) -> bool {
    let module = pass.module;
    let variable = shapes::root_of(module, load.words[2]).and_then(|it| module.as_variable(it));
    let is_decorated = |variable: spirv::Variable| {
        let has = |member| {
            [Decoration::Coherent, Decoration::Volatile]
                .iter()
                .any(|it| module.is_part_decorated(&variable, member, *it))
        };
        module.binding(&variable).is_some() && module.parts(&variable).iter().any(|it| has(it.0))
    };
    load.word(3).is_some_and(|it| it & (MemoryAccess::Volatile.0 | MemoryAccess::MakePointerVisible.0) != 0)
        || variable.is_some_and(is_decorated)
}
