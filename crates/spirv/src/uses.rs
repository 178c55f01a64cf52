//! Which instructions name which ids.

use foldhash::HashMap;

use crate::{Id, Instruction, Kind, Module, Op};

/// For each id, the instructions that name it, in their order.
pub struct Uses(HashMap<Id, Vec<Use>>);

#[derive(Clone, Copy)]
pub struct Use {
    pub index: usize,
    /// False where the instruction only describes or lists the id, as a name, a decoration and an interface do.
    pub is_needed: bool,
}

impl Uses {
    pub fn of(module: &Module) -> Self {
        let mut all = HashMap::<_, Vec<_>>::default();
        for instruction in &module.instructions {
            for (id, is_needed) in module.ids_used_by(instruction) {
                all.entry(id).or_default().push(Use { index: instruction.index, is_needed });
            }
        }
        Self(all)
    }

    /// A second call for the same id gives none, which ends a walk through ids that name each other.
    pub fn take(&mut self, id: Id) -> Vec<Use> {
        self.0.remove(&id).unwrap_or_default()
    }
}

impl Module<'_> {
    /// The places of the ids among an instruction's words, with its type and without its result.
    pub fn id_places(&self, instruction: &Instruction) -> Vec<usize> {
        let (mut places, mut at) = (Vec::new(), 0);
        for operand in instruction.operands() {
            let rest = at..instruction.words.len();
            match (operand.kind, instruction.op) {
                (Kind::Type | Kind::Id | Kind::ScopeId | Kind::SemanticsId, _) => places.push(at),
                (Kind::Rest, Op::GroupMemberDecorate) => places.extend(rest.step_by(2)),
                // Each label follows a literal as wide as the selector.
                (Kind::Rest, Op::Switch) => {
                    let selector = self.type_of(instruction.words[0]).and_then(|it| self.as_numbers(it));
                    let width = if selector.is_some_and(|it| it.0.width > 32) { 2 } else { 1 };
                    places.extend(rest.skip(width).step_by(width + 1));
                }
                _ => {}
            }
            at += operand.words.len();
        }
        places
    }

    /// The ids at `id_places`, each with whether the instruction needs it.
    pub fn ids_used_by<'a>(
        &self,
        instruction: &Instruction<'a>,
    ) -> impl Iterator<Item = (Id, bool)> + use<'a> {
        let Instruction { op, words, .. } = *instruction;
        let (is_list, has_target) =
            (matches!(op, Op::EntryPoint | Op::GroupDecorate), instruction.target().is_some());
        let ranked = self.id_places(instruction).into_iter().enumerate();
        ranked.map(move |(rank, at)| (words[at], if rank == 0 { !has_target } else { !is_list }))
    }
}
