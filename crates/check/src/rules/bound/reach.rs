//! Whether an instruction runs each time that its function does, once constants have decided their branches.

use foldhash::HashMap;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use spirv::{Constants, Id, Instruction, Module, Op, Reach};

pub struct Reaches<'a> {
    module: &'a Module<'a>,
    constants: &'a Constants<'a>,
    /// For each function, the index at which each stretch of its code begins.
    stretches: HashMap<Id, Vec<(usize, Reach)>>,
    /// The functions that may end the invocation, with those that call them.
    ending: foldhash::HashSet<Id>,
}

impl<'a> Reaches<'a> {
    pub fn new(module: &'a Module<'a>, constants: &'a Constants<'a>) -> Self {
        let ends = |op: Op| {
            op.ends_block()
                && !op.is_branch()
                && ![Op::Return, Op::ReturnValue, Op::Unreachable].contains(&op)
        };
        let mut callers = HashMap::<_, Vec<_>>::default();
        module.all(Op::FunctionCall).for_each(|it| callers.entry(it.word(2)).or_default().push(it.index));
        let (mut pending, mut ending) =
            (Vec::from_iter(module.all_where(ends).map(|it| it.index)), foldhash::HashSet::default());
        while let Some(index) = pending.pop() {
            let new = module.function_around(index).filter(|it| ending.insert(*it));
            pending.extend(new.and_then(|it| callers.get(&Some(it))).into_iter().flatten());
        }
        Self { module, constants, stretches: HashMap::default(), ending }
    }

    pub fn of(&mut self, instruction: Instruction) -> Reach {
        let Some(function) = self.module.function_around(instruction.index) else { return Reach::Never };
        if !self.stretches.contains_key(&function) {
            self.stretches.insert(function, self.stretches_of(self.module.function(function)));
        }
        let stretches = &self.stretches[&function];
        stretches[..stretches.partition_point(|it| it.0 <= instruction.index)]
            .last()
            .map_or(Reach::Maybe, |it| it.1)
    }

    fn stretches_of(&self, function: &[Instruction]) -> Vec<(usize, Reach)> {
        let body =
            &function[function.iter().position(|it| it.op == Op::Label).unwrap_or(0)..function.len() - 1];
        let blocks = Vec::from_iter(body.split_inclusive(|it| it.op.ends_block()));
        let by_label =
            HashMap::from_iter(blocks.iter().enumerate().filter_map(|(at, it)| Some((it[0].result()?, at))));
        let (mut graph, exit) = (DiGraph::<(), ()>::new(), NodeIndex::new(blocks.len()));
        (0..=blocks.len()).for_each(|_| _ = graph.add_node(()));
        for (from, last) in blocks.iter().map(|it| it[it.len() - 1]).enumerate() {
            let targets = self
                .targets(last)
                .into_iter()
                .filter_map(|it| by_label.get(&it))
                .map(|it| NodeIndex::new(*it));
            let leaves = !last.op.is_branch() && last.op != Op::Unreachable;
            targets
                .chain(leaves.then_some(exit))
                .for_each(|to| _ = graph.add_edge(NodeIndex::new(from), to, ()));
        }
        let dominators = simple_fast(&graph, NodeIndex::new(0));
        let mut reaches = Vec::from_iter(
            graph.node_indices().map(|it| dominators.dominators(it).map_or(Reach::Never, |_| Reach::Maybe)),
        );
        dominators.dominators(exit).into_iter().flatten().for_each(|it| reaches[it.index()] = Reach::Always);

        let (mut stretches, mut most) = (Vec::new(), Reach::Always);
        for (block, reach) in blocks.into_iter().zip(reaches) {
            stretches.push((block[0].index, reach.min(most)));
            let may_end = |it: &&Instruction| {
                it.op == Op::FunctionCall && it.word(2).is_some_and(|it| self.ending.contains(&it))
            };
            if let Some(call) = block.iter().find(may_end).filter(|_| reach != Reach::Never) {
                most = Reach::Maybe;
                stretches.push((call.index + 1, most));
            }
        }
        stretches
    }

    /// The labels that a block's last instruction can lead to.
    fn targets(&self, last: Instruction) -> Vec<Id> {
        let selector =
            last.word(0).filter(|_| last.op != Op::Branch).and_then(|it| self.constants.unsigned(it));
        let is_narrow = || {
            last.word(0)
                .and_then(|it| self.module.as_numbers(self.module.type_of(it)?))
                .is_some_and(|it| it.0.width == 32)
        };
        match (last.op, selector, last.words) {
            (Op::BranchConditional, Some(value), &[_, yes, no, ..]) => {
                vec![if value != 0 { yes } else { no }]
            }
            (Op::Switch, Some(value), [_, default, cases @ ..]) if is_narrow() => {
                vec![
                    cases
                        .as_chunks()
                        .0
                        .iter()
                        .find(|[case, _]| u64::from(*case) == value)
                        .map_or(*default, |it| it[1]),
                ]
            }
            _ => self.module.ids_used_by(&last).map(|it| it.0).collect(),
        }
    }
}
