//! NonSemantic debug info, which changes nothing that runs and can be taken out of a module.

use foldhash::HashSet;

use super::Complaint;
use spirv::Edited;
use spirv::{Id, Instruction, Module, Op};

pub(super) struct DebugInfo<'m> {
    module: &'m Module<'m>,
    /// The results of its instructions, and of the imports of their sets.
    ids: HashSet<Id>,
}

impl<'m> DebugInfo<'m> {
    /// `None` where there is none, or where the rest of the module depends on it.
    pub fn of(module: &'m Module<'m>) -> Option<Self> {
        let is_debug_set = |name: String| name.starts_with("NonSemantic.") && name.contains("DebugInfo");
        let imports = module.all(Op::ExtInstImport).filter(|it| is_debug_set(it.text(1)));
        let sets: HashSet<_> = imports.filter_map(|it| it.result()).collect();
        let calls = module.all(Op::ExtInst).chain(module.all(Op::ExtInstWithForwardRefsKHR));
        let calls: Vec<_> = calls.filter(|it| it.word(2).is_some_and(|set| sets.contains(&set))).collect();
        let this = Self { module, ids: calls.iter().filter_map(Instruction::result).chain(sets).collect() };

        // An id that is taken twice, or lies past the bound, harms a driver that skips the instruction too.
        let has_sound_id =
            |it: &Instruction| it.result().is_some_and(|id| (1..module.words[3]).contains(&id));
        let results = || module.instructions.iter().filter(|it| this.has(it)).count();
        let is_separate =
            |it: &Instruction| this.has(it) || this.names(it) || !it.ids().any(|id| this.ids.contains(&id));
        let can_go = !this.ids.is_empty()
            && calls.iter().all(has_sound_id)
            && results() == this.ids.len()
            && module.instructions.iter().all(is_separate);
        can_go.then_some(this)
    }

    /// An import without its extension is a fault of the module: the device may not take NonSemantic code at all.
    pub fn is_subject_of(&self, complaint: &Complaint) -> bool {
        let place = complaint.place_in(self.module).filter(|it| self.has(it));
        place.is_some_and(|it| it.op != Op::ExtInstImport || complaint.text.contains("version"))
    }

    fn has(&self, instruction: &Instruction) -> bool {
        instruction.result().is_some_and(|id| self.ids.contains(&id))
    }

    fn names(&self, instruction: &Instruction) -> bool {
        matches!(instruction.op, Op::Name | Op::Decorate)
            && instruction.word(0).is_some_and(|id| self.ids.contains(&id))
    }

    pub fn removed(&self) -> Edited {
        self.module.edited(|editor| editor.remove_where(|it| self.has(&it)))
    }
}

/// `None` where nothing is taken out.
pub fn without_debug_info(module: &Module) -> Option<Vec<u32>> {
    Some(DebugInfo::of(module)?.removed().words)
}
