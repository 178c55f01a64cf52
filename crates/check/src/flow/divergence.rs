//! Between which invocations a value differs. Only evidence counts: what is merely unknown does not differ.

use std::ops::BitOr;

use crate::stage::stage_of;
use spvguard_calls::StageKind;

use super::graph::*;
use super::{Flow, Program, TooLarge};
use spirv::BuiltIn;

/// A set of facts about a value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Varies(u8);

impl Varies {
    pub const NOT: Self = Self(0);
    pub const IN_WORKGROUP: Self = Self(1);
    /// Among the invocations that may share a subgroup.
    pub const IN_SUBGROUP: Self = Self(2);
    pub const IN_QUAD: Self = Self(4);
    /// It is not proved to be the same for a whole subgroup.
    pub const POSSIBLY: Self = Self(8);
    /// It comes from something that is decorated NonUniform.
    pub const AS_DECLARED: Self = Self(16);
    /// It comes from an input of a stage that may pass one value on for a whole draw.
    pub const WITH_INPUT: Self = Self(32);
    /// It depends on a constant whose value is not known here.
    pub const WITH_SETTING: Self = Self(64);
    /// It comes from a subgroup operation, as the condition of a waterfall loop does.
    pub const WITH_SUBGROUP: Self = Self(128);
    const EVERYWHERE: Self = Self(1 | 2 | 4 | 8);

    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Varies {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Flow {
    /// For each node. `may_vary` is asked of each input that comes from another stage.
    pub fn divergence(
        &self,
        program: Program,
        may_vary: impl Fn(Port) -> bool,
    ) -> Result<Vec<Varies>, TooLarge> {
        let deciders: Vec<_> =
            (0..self.graph.blocks.len() as BlockId).map(|block| self.deciders(block)).collect();
        let mut all = vec![Varies::NOT; self.graph.nodes.len()];
        self.settle(|id, node| {
            let of = |nodes: &mut dyn Iterator<Item = NodeId>| {
                nodes.fold(Varies::NOT, |sum, it| sum | all[it as usize])
            };
            let given = of(&mut self.inputs(id));
            let own = match node.kind {
                _ if self.folded.value(id).is_some() => Varies::NOT,
                Kind::Setting => Varies::WITH_SETTING,
                _ if self.folded.is_fixed(id) && node.width == 1 => Varies::WITH_SETTING,
                // The vertices that an index chooses between may all have one value.
                Kind::Input(port @ Port::Location { .. }) => of_input(program, port, &may_vary),
                Kind::Input(port) => given | of_input(program, port, &may_vary),
                Kind::Distinct => Varies::EVERYWHERE,
                Kind::Opaque | Kind::Element => given | Varies::POSSIBLY,
                Kind::NonUniform => given | Varies::AS_DECLARED,
                Kind::OfQuad => given.without(Varies::IN_QUAD),
                Kind::OfSubgroup => {
                    given.without(
                        Varies::IN_SUBGROUP
                            | Varies::IN_QUAD
                            | Varies::POSSIBLY
                            | Varies::AS_DECLARED
                            | Varies::WITH_INPUT,
                    ) | Varies::WITH_SUBGROUP
                }
                Kind::Phi if self.is_choice(id) => {
                    given
                        | of(&mut deciders[node.block as usize].iter().copied()).without(Varies::AS_DECLARED)
                }
                _ => given,
            };
            let old = all[id as usize];
            all[id as usize] = old | own;
            all[id as usize] != old
        })?;
        Ok(all)
    }

    /// For each block: whether some values of the constants that are not known may keep it from running.
    pub fn doubtful_blocks(&self, varies: &[Varies]) -> Vec<bool> {
        let governors = self.branches_that(Varies::WITH_SETTING, varies);
        (0..)
            .zip(governors)
            .map(|(block, governor)| governor.is_some() || self.control.is_dead_end(block))
            .collect()
    }

    /// For each block: the nearest branch that decides whether it runs, by a condition with one of these facts.
    pub fn branches_that(&self, wanted: Varies, varies: &[Varies]) -> Vec<Option<BlockId>> {
        self.control.governed_by(|branch| {
            self.graph.selector(branch).is_some_and(|it| varies[it as usize].has(wanted))
        })
    }

    /// For each block: whether it is reached only by one way out of a branch whose condition has one of these facts.
    /// Unlike control dependence, that holds for the way out of a loop, which all take in the end.
    pub fn behind_branches_that(&self, wanted: Varies, varies: &[Varies]) -> Vec<bool> {
        let mut is_behind = vec![false; self.graph.blocks.len()];
        for &block in &self.dominators.order {
            let Some(parent) = self.dominators.parents[block as usize] else { continue };
            let choice = self.graph.block(parent).choice.as_ref();
            is_behind[block as usize] = is_behind[parent as usize]
                || self.graph.block(block).predecessors == [parent]
                    && choice.is_some_and(|it| varies[it.selector as usize].has(wanted));
        }
        is_behind
    }

    /// Whether a phi has two written values to choose from.
    pub fn is_choice(&self, phi: NodeId) -> bool {
        let mut written = self
            .inputs(phi)
            .filter(|it| !matches!(self.graph.node(*it).kind, Kind::Unwritten | Kind::UnwrittenOutput));
        written.next().is_some_and(|first| written.any(|other| other != first))
    }

    /// The conditions that decide by which edge a join is reached. Those in a loop go round it together.
    pub fn deciders(&self, join: BlockId) -> Vec<NodeId> {
        let predecessors = &self.graph.block(join).predecessors;
        let is_join = predecessors.len() > 1 && self.dominators.latch(&self.graph, join).is_none();
        let Some(fork) = self.dominators.parents[join as usize].filter(|_| is_join) else {
            return Vec::new();
        };
        let taken = predecessors.iter().filter(|it| self.folded.can_take(**it, join));
        let branches = taken.flat_map(|it| self.control.controllers(*it).iter().chain([it])).chain([&fork]);
        // A branch that also decides whether the join runs at all, as a loop's exit does, chooses no edge into it.
        let inside = branches
            .filter(|it| self.dominators.dominates(fork, **it) && !self.dominators.dominates(join, **it));
        inside.filter_map(|it| self.graph.selector(*it)).collect()
    }
}

fn of_input(program: Program, port: Port, may_vary: impl Fn(Port) -> bool) -> Varies {
    let (stage, size) = (stage_of(program.entry.model), program.workgroup_size);
    let in_subgroup = Varies::IN_SUBGROUP | Varies::POSSIBLY;
    let unless_single = |is_single: bool| if is_single { Varies::POSSIBLY } else { Varies::EVERYWHERE };
    match port {
        Port::Location { .. } if stage == StageKind::VERTEX => in_subgroup,
        Port::Location { is_flat, .. } => {
            let in_quad = if is_flat { Varies::NOT } else { Varies::IN_QUAD };
            if may_vary(port) { Varies::WITH_INPUT | Varies::POSSIBLY | in_quad } else { Varies::NOT }
        }
        Port::Other => Varies::POSSIBLY,
        Port::BuiltIn(built_in, axis) => match built_in {
            BuiltIn::DrawIndex
            | BuiltIn::BaseVertex
            | BuiltIn::BaseInstance
            | BuiltIn::WorkgroupId
            | BuiltIn::NumWorkgroups
            | BuiltIn::SubgroupSize
            | BuiltIn::NumSubgroups
            | BuiltIn::LaunchSizeKHR
            | BuiltIn::ViewIndex
            | BuiltIn::DeviceIndex => Varies::NOT,
            BuiltIn::LocalInvocationId | BuiltIn::GlobalInvocationId
                if size.get(usize::from(axis)) == Some(&Some(1)) =>
            {
                Varies::NOT
            }
            BuiltIn::LocalInvocationId | BuiltIn::GlobalInvocationId => {
                unless_single(size.get(usize::from(axis)).is_none_or(Option::is_none))
            }
            BuiltIn::LocalInvocationIndex | BuiltIn::SubgroupLocalInvocationId if stage.has_workgroups() => {
                unless_single(size.iter().all(|it| it.unwrap_or(1) == 1))
            }
            BuiltIn::SubgroupId => Varies::IN_WORKGROUP,
            BuiltIn::FragCoord
            | BuiltIn::PointCoord
            | BuiltIn::BaryCoordKHR
            | BuiltIn::BaryCoordNoPerspKHR
            | BuiltIn::HelperInvocation
            | BuiltIn::SubgroupLocalInvocationId => Varies::EVERYWHERE,
            BuiltIn::VertexIndex
            | BuiltIn::InstanceIndex
            | BuiltIn::InstanceId
            | BuiltIn::PrimitiveId
            | BuiltIn::InvocationId
            | BuiltIn::FrontFacing
            | BuiltIn::TessCoord
            | BuiltIn::LaunchIdKHR
            | BuiltIn::InstanceCustomIndexKHR
            | BuiltIn::RayGeometryIndexKHR
            | BuiltIn::SampleId => in_subgroup,
            _ => Varies::POSSIBLY,
        },
    }
}
