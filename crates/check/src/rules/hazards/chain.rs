//! The steps that prove a warning, as places of its finding.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::Analysis;
use crate::Finding;
use crate::flow::{BlockId, Kind, NodeId, Port, Varies};

impl Analysis<'_> {
    /// The shortest way back from a value, through those that `passes`, to one that `is_source`. The source comes first.
    pub(super) fn trace(
        &self,
        from: NodeId,
        passes: impl Fn(NodeId) -> bool,
        is_source: impl Fn(NodeId) -> bool,
    ) -> Option<Vec<NodeId>> {
        /// A proof that lies further back is shown without its source.
        const MOST_VISITED: usize = 4096;
        let (mut users, mut pending) = (HashMap::from_iter([(from, None)]), VecDeque::from([from]));
        while let Some(id) = pending.pop_front().filter(|_| users.len() < MOST_VISITED) {
            if is_source(id) {
                return Some(std::iter::successors(Some(id), |it| users[it]).collect());
            }
            let node = self.flow.graph.node(id);
            let deciders = if node.kind == Kind::Phi { self.flow.deciders(node.block) } else { Vec::new() };
            for input in self.flow.inputs(id).chain(deciders).filter(|it| passes(*it)) {
                users.entry(input).or_insert_with(|| {
                    pending.push_back(input);
                    Some(id)
                });
            }
        }
        None
    }

    /// Where a value starts to differ between invocations.
    pub(super) fn source_of_divergence(&self, from: NodeId, how: Varies) -> Option<NodeId> {
        let is_source = |id| matches!(self.flow.graph.node(id).kind, Kind::Input(_) | Kind::Distinct);
        self.trace(from, |id| self.varies[id as usize].has(how), is_source).map(|it| it[0])
    }

    pub(super) fn show_source(&self, finding: &mut Finding, from: NodeId, how: Varies) {
        if let Some(source) = self.source_of_divergence(from, how).map(|it| self.flow.graph.node(it)) {
            let what = match source.kind {
                Kind::Input(Port::BuiltIn(built_in, _)) => built_in.to_string(),
                Kind::Input(Port::Location { location, .. }) => format!("the input at location {location}"),
                _ => "this".into(),
            };
            finding
                .label(self.instruction(source.instruction), format!("{what} differs between invocations"));
        }
    }

    pub(super) fn show_branch(&self, finding: &mut Finding, branch: BlockId, how: Varies) {
        if let Some(choice) = &self.flow.graph.block(branch).choice {
            finding.label(self.instruction(choice.instruction), "they go different ways here");
            self.show_source(finding, choice.selector, how);
        }
    }
}
