//! A value that nothing writes, and that matters. Drivers differ in whether it starts as 0.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use spvguard_calls::StageKind;

use super::Analysis;
use super::outputs::Gap;
use crate::flow::{Action, BlockId, Event, Kind, NodeId, Plan, Port, RETURN, Span, TooLarge};
use crate::rules::{Findings, rules};
use spirv::Op;

rules! {
    VARIABLE is Warning: ["SPVGUARD-never-written"],
        "A value that nothing has written on any path, or in the first turn of a loop, reaches an output, an address or a branch. It is 0 on some drivers, and whatever was there on others.",
        "give the variable a value where it is declared; SPVGUARD_SANITIZE=uninitialized confirms it, and SPVGUARD_REWRITE=zero-init starts it as 0";
    INPUT is Warning: ["SPVGUARD-input-never-written"],
        "An input reaches an output, an address or a branch, and the stage before never writes that component, or not for each vertex that it emits.",
        "write the whole output in the stage before; SPVGUARD_REWRITE=zero-init shows whether it matters";
}

/// What a first turn leaves undefined is followed to the loop's end, unless the loop takes more.
const MOST_TURNS: u32 = 256;

pub(super) struct Unwritten<'a> {
    analysis: &'a Analysis<'a>,
    /// For each node, its undefined bits.
    bits: Vec<u64>,
    /// Whether it is the inputs that are asked about, or all else.
    is_of_inputs: bool,
    /// What each variable was called when it was first reported, so that it makes one finding.
    names: RefCell<HashMap<u32, String>>,
}

impl<'a> Unwritten<'a> {
    /// `is_unwritten` is asked of each input.
    pub fn of(analysis: &'a Analysis<'a>, is_unwritten: impl Fn(Port) -> bool) -> Result<Self, TooLarge> {
        let is_of_inputs =
            analysis.flow.nodes().any(|it| matches!(it.1.kind, Kind::Input(port) if is_unwritten(port)));
        Ok(Self {
            analysis,
            bits: analysis.flow.undefined_bits(is_unwritten)?,
            is_of_inputs,
            names: RefCell::default(),
        })
    }

    pub fn has_unwritten_input(&self) -> bool {
        self.is_of_inputs
    }

    pub fn is_undefined(&self, node: NodeId) -> bool {
        self.bits[node as usize] != 0
    }

    pub fn check(&self, findings: &mut Findings) {
        let (analysis, graph) = (self.analysis, &self.analysis.flow.graph);
        analysis.events().for_each(|event| self.check_event(event, findings));
        for &block in &analysis.flow.dominators.order {
            if analysis.flow.folded.can_run(block) && !analysis.is_doubtful[block as usize] {
                self.check_branch(block, findings);
            }
        }
        // Which components of a vector the next stage or the attachment takes is for the pipeline to tell.
        for (port, stored, is_whole) in self.stored_outputs() {
            let is_passed_on = self.is_of_inputs && analysis.kind != StageKind::FRAGMENT;
            let is_needed = matches!(port, Port::BuiltIn(..))
                || !is_passed_on && (is_whole && !self.is_left_open(stored) || !self.is_moved(stored));
            if is_needed {
                self.report(stored, graph.node(stored).instruction, "an output", findings);
            }
        }
    }

    fn check_event(&self, event: &Event, findings: &mut Findings) {
        match event.action {
            Action::Indexes(index, _) => self.report(index, event.instruction, "an address", findings),
            Action::Writes(nodes) => {
                let all = self.analysis.flow.graph.list(nodes).iter().copied();
                let used =
                    all.filter(|it| self.is_wholly(nodes) && !self.is_left_open(*it) || !self.is_moved(*it));
                used.for_each(|node| self.report(node, event.instruction, "memory", findings));
            }
            _ => {}
        }
    }

    fn check_branch(&self, block: BlockId, findings: &mut Findings) {
        if let Some(choice) = &self.analysis.flow.graph.block(block).choice {
            self.report(choice.selector, choice.instruction, "a branch", findings);
        }
    }

    /// What a loop writes only after its first turn has used it.
    pub fn check_first_turns(&self, findings: &mut Findings) -> Result<(), TooLarge> {
        if !self.analysis.flow.has_undefined_first_turn(&self.bits) {
            return Ok(());
        }
        let events = self.analysis.events_by_block(|it| {
            matches!(it.action, Action::Indexes(..) | Action::Writes(_) | Action::HandsOn(_))
        });
        self.turn_by_turn(|now, block| {
            for event in events.get(&block).into_iter().flatten() {
                match event.action {
                    Action::HandsOn(nodes) => now.check_computed_outputs(nodes, findings),
                    _ => now.check_event(event, findings),
                }
            }
            now.check_branch(block, findings);
        })
    }

    fn check_computed_outputs(&self, handed_on: Span, findings: &mut Findings) {
        let (flow, graph) = (&self.analysis.flow, &self.analysis.flow.graph);
        for stored in graph.list(handed_on).iter().map(|it| flow.source_of(*it)) {
            if graph.node(stored).kind == Kind::Stored && !self.is_moved(stored) {
                self.report(stored, graph.node(stored).instruction, "an output", findings);
            }
        }
    }

    /// Calls `visit` at each block that an invocation is certain to come to, with what is undefined at that moment.
    fn turn_by_turn(&self, mut visit: impl FnMut(&Self, BlockId)) -> Result<(), TooLarge> {
        let (flow, mut now) =
            (&self.analysis.flow, Self { bits: self.bits.clone(), names: self.names.clone(), ..*self });
        let plan = Plan { workgroup: None, asked: None, is_watched: &|_| true, most_turns: MOST_TURNS };
        flow.run(plan, &mut |run, pass| {
            flow.follow_undefined_bits(run, pass, &self.bits, &mut now.bits);
            if !pass.certain.is_empty() {
                visit(&now, pass.block);
            }
            Ok(())
        })
    }

    /// For each of the graph's outputs.
    pub fn gaps(&self) -> Result<Vec<Option<Gap>>, TooLarge> {
        let (analysis, handed_on) = (self.analysis, self.handed_on());
        let is_never_written = |at: usize| {
            !handed_on.is_empty()
                && handed_on.iter().all(|it| it.get(at).is_some_and(|it| self.is_left_alone(*it)))
        };
        let outputs = 0..analysis.flow.graph.outputs.len();
        let mut gaps = Vec::from_iter(outputs.map(|at| is_never_written(at).then_some(Gap::Everywhere)));
        if analysis.kind == StageKind::GEOMETRY {
            let mut note = |now: &Self, event: &Event| {
                let Action::HandsOn(nodes) = event.action else { return };
                for (gap, node) in gaps.iter_mut().zip(analysis.flow.graph.list(nodes)) {
                    *gap =
                        gap.or_else(|| now.is_left_alone(*node).then_some(Gap::AtVertex(event.instruction)));
                }
            };
            let is_emit = |it: &Event| matches!(it.action, Action::HandsOn(_)) && it.block != RETURN;
            analysis.events().filter(|it| is_emit(it)).for_each(|it| note(self, it));
            let emits = analysis.events_by_block(is_emit);
            self.turn_by_turn(|now, block| {
                emits.get(&block).into_iter().flatten().for_each(|it| note(now, it))
            })?;
        }
        Ok(gaps)
    }

    /// Whether it is what an output holds before any store.
    fn is_left_alone(&self, node: NodeId) -> bool {
        let kind = |id| self.analysis.flow.graph.node(id).kind;
        let is_source = |id| kind(id) == Kind::UnwrittenOutput;
        let passes = |id| {
            self.is_undefined(id)
                && (is_source(id) || matches!(kind(id), Kind::Copy | Kind::Phi | Kind::Element))
        };
        passes(node)
            && (is_source(self.analysis.flow.source_of(node))
                || self.analysis.trace(node, passes, is_source).is_some())
    }

    /// The components that `check` leaves out. `is_taken` is asked of each, and told whether the store only puts
    /// back what the output held, as older compilers do for `color.rgb = ...`.
    pub fn check_fragment_outputs(&self, is_taken: impl Fn(Port, bool) -> bool, findings: &mut Findings) {
        let graph = &self.analysis.flow.graph;
        for (port, stored, is_whole) in
            self.stored_outputs().into_iter().filter(|_| self.analysis.kind == StageKind::FRAGMENT)
        {
            if let (Port::Location { .. }, false, Some(source)) = (port, is_whole, self.moved_from(stored))
                && is_taken(port, graph.node(source).kind == Kind::UnwrittenOutput)
                && !self.is_left_open(stored)
            {
                self.report(stored, graph.node(stored).instruction, "an output", findings);
            }
        }
    }

    /// Those that are undefined wherever they are handed on, each with the index of its declaration.
    pub fn outputs(&self) -> HashMap<Port, u32> {
        let (handed_on, all) = (self.handed_on(), &self.analysis.flow.graph.outputs);
        let is_unwritten = |at: &usize| {
            !handed_on.is_empty()
                && handed_on.iter().all(|it| it.get(*at).is_some_and(|it| self.is_undefined(*it)))
        };
        (0..all.len()).filter(is_unwritten).map(|at| all[at]).collect()
    }

    /// The nodes of all outputs, for each place where the next stage gets them.
    pub fn handed_on(&self) -> Vec<&'a [NodeId]> {
        let (flow, is_geometry) = (&self.analysis.flow, self.analysis.kind == StageKind::GEOMETRY);
        let events = flow.events().filter(|it| (it.block != RETURN) == is_geometry);
        events
            .filter_map(|it| {
                if let Action::HandsOn(nodes) = it.action { Some(flow.graph.list(nodes)) } else { None }
            })
            .collect()
    }

    /// Each undefined store to an output that no later one may replace, and whether all that it stores is undefined.
    fn stored_outputs(&self) -> Vec<(Port, NodeId, bool)> {
        let (flow, graph) = (&self.analysis.flow, &self.analysis.flow.graph);
        let stores = self
            .analysis
            .events()
            .filter_map(|it| if let Action::StoresOutput(nodes) = it.action { Some(nodes) } else { None });
        let undefined = stores.flat_map(|nodes| {
            graph
                .list(nodes)
                .iter()
                .filter(|it| self.is_undefined(**it))
                .map(move |it| (*it, self.is_wholly(nodes)))
        });
        let (undefined, mut found, mut seen): (HashMap<_, _>, _, _) =
            (undefined.collect(), Vec::new(), HashSet::default());
        for (&last, &(port, _)) in self
            .handed_on()
            .into_iter()
            .filter(|_| !undefined.is_empty())
            .flat_map(|it| it.iter().zip(&graph.outputs))
        {
            let mut pending = vec![last];
            while let Some(id) = pending.pop() {
                let node = graph.node(id);
                let may_be_replaced = |input: NodeId| {
                    !self.is_undefined(id) && flow.dominators.dominates(graph.node(input).block, node.block)
                };
                match node.kind {
                    _ if !seen.insert(id) => {}
                    Kind::Stored => found.extend(undefined.get(&id).map(|is_whole| (port, id, *is_whole))),
                    Kind::Copy | Kind::Phi => pending.extend(
                        flow.inputs(id).filter(|it| node.kind == Kind::Copy || !may_be_replaced(*it)),
                    ),
                    _ => {}
                }
            }
        }
        found
    }

    fn is_wholly(&self, nodes: Span) -> bool {
        self.analysis.flow.graph.list(nodes).iter().all(|it| self.is_undefined(*it))
    }

    /// The source of a value that was only moved about, as padding is.
    fn moved_from(&self, node: NodeId) -> Option<NodeId> {
        let kind = |id| self.analysis.flow.graph.node(id).kind;
        let is_source = |id| matches!(kind(id), Kind::Unwritten | Kind::UnwrittenOutput | Kind::Input(_));
        let is_move = |id| {
            matches!(
                kind(id),
                Kind::Copy
                    | Kind::Stored
                    | Kind::Phi
                    | Kind::Element
                    | Kind::Scalar(Op::Bitcast | Op::FConvert | Op::UConvert | Op::SConvert)
            )
        };
        let passes = |id| self.is_undefined(id) && (is_move(id) || is_source(id));
        passes(node).then(|| self.analysis.trace(node, passes, is_source))?.map(|way| way[0])
    }

    /// Whether it is undefined, and was not computed with.
    pub fn is_moved(&self, node: NodeId) -> bool {
        self.moved_from(node).is_some()
    }

    /// A generator says with `OpUndef` that any value will do.
    fn is_left_open(&self, node: NodeId) -> bool {
        self.moved_from(node).is_some_and(|it| {
            self.analysis.instruction(self.analysis.flow.graph.node(it).instruction).op != Op::Variable
                && !self.is_of_inputs
        })
    }

    /// The variable at the start of the way, with the undefined components that the first load takes from it.
    fn name(&self, way: &[NodeId]) -> String {
        let graph = &self.analysis.flow.graph;
        let (variable, read) = (
            graph.node(way[0]).instruction,
            way.iter().find(|it| graph.node(**it).kind != Kind::Phi && **it != way[0]),
        );
        let describe = || {
            let scalars = read.and_then(|it| graph.read_of(*it)).into_iter().flat_map(|read| {
                read.nodes.clone().zip(read.start..).filter(|it| self.is_undefined(it.0)).map(|it| it.1)
            });
            self.analysis.name_of_part(variable, &Vec::from_iter(scalars))
        };
        self.names.borrow_mut().entry(variable).or_insert_with(describe).clone()
    }

    fn report(&self, value: NodeId, user: u32, sink: &str, findings: &mut Findings) {
        let (analysis, graph) = (self.analysis, &self.analysis.flow.graph);
        let is_source = |id| match graph.node(id).kind {
            Kind::Input(_) => self.is_of_inputs,
            kind => !self.is_of_inputs && matches!(kind, Kind::Unwritten | Kind::UnwrittenOutput),
        };
        let Some(way) = self
            .is_undefined(value)
            .then(|| analysis.trace(value, |id| self.is_undefined(id), is_source))
            .flatten()
        else {
            return;
        };
        let (source, user) =
            (analysis.instruction(graph.node(way[0]).instruction), analysis.instruction(user));
        let finding = match graph.node(way[0]).kind {
            Kind::Input(Port::Location { location, component, .. }) => {
                let finding = findings.add(
                    &INPUT,
                    format!("the stage before leaves component {component} at location {location} unwritten"),
                );
                finding.label(user, format!("it reaches {sink} here")).label(source, "it is read here");
                return;
            }
            _ if source.op == Op::Variable => {
                findings.add(&VARIABLE, format!("{} is read before anything writes it", self.name(&way)))
            }
            _ => findings.add(&VARIABLE, "an undefined value is used"),
        };
        finding.label(user, format!("it reaches {sink} here"));
        let load = way
            .iter()
            .map(|it| analysis.instruction(graph.node(*it).instruction))
            .find(|it| it.op == Op::Load);
        load.into_iter().for_each(|load| _ = finding.label(load, "it is read here"));
        finding.label(
            source,
            if source.op == Op::Variable { "it has no value yet" } else { "it comes from here" },
        );
    }
}
