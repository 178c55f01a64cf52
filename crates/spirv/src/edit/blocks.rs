//! Splits blocks, so that new control flow can stand inside one.

use super::{Editor, New};
use crate::{Id, Instruction, Module, Op};

impl<'m> Editor<'m> {
    /// Ends a block before the instruction at `index`, with the new instructions of `between`. Those end in a branch,
    /// and may hold whole blocks. The rest of the block goes on under `label`. Before a branch, its merge goes on too.
    ///
    /// `None` where no block can begin: outside a block, before a phi or a variable, and between an `OpSampledImage`
    /// and its use, which must share a block.
    pub fn split_block(&mut self, index: usize, between: Vec<New>, label: Id) -> Option<()> {
        let block = self.module.block_around(index)?;
        let merge = block.iter().rev().take(2).find(|it| it.op.is_merge());
        let index = merge.map_or(index, |merge| index.min(merge.index));
        if !self.split_points.get_or_insert_with(|| split_points(self.module))[index] {
            return None;
        }
        let own_label = block[0].result()?;
        if let Some(merge) =
            merge.filter(|it| it.op == Op::LoopMerge && !self.last_parts.contains_key(&own_label))
        {
            self.keep_loop_header_apart(block, merge)?;
        }
        self.insertions
            .entry(index)
            .or_default()
            .extend(between.into_iter().chain([(Op::Label, vec![label])]));
        let last = self.last_parts.entry(own_label).or_insert((index, label));
        *last = if last.0 <= index { (index, label) } else { *last };
        Some(())
    }

    /// A phi names the block that branches to it, which after a split is that block's last part.
    pub(super) fn last_part_of(&self, label: Id) -> Id {
        self.last_parts.get(&label).map_or(label, |it| it.1)
    }

    /// A loop's merge must stay in the block that the back edge leads to. That block keeps only its phis beside it.
    fn keep_loop_header_apart(&mut self, block: &[Instruction], merge: &Instruction) -> Option<()> {
        let (continue_target, branch) = (merge.word(1)?, block.last()?);
        let (header, body, mut moved) = (block[0].result()?, self.new_id(), merge.words.to_vec());
        self.replace_with_all(merge.index, Vec::new());
        if continue_target == header {
            // The back edge of a loop of one block gets a block of its own, which is the new continue target.
            moved[1] = self.new_id();
            self.insertions
                .entry(branch.index)
                .or_default()
                .extend([(Op::Branch, vec![moved[1]]), (Op::Label, vec![moved[1]])]);
            self.last_parts.insert(header, (branch.index, moved[1]));
        }
        let start = block.iter().rfind(|it| it.op.opens_block())?.index + 1;
        let opening = [(Op::LoopMerge, moved), (Op::Branch, vec![body]), (Op::Label, vec![body])];
        self.insertions.entry(start).or_default().splice(..0, opening);
        Some(())
    }
}

/// For each instruction, whether a block can begin with it.
fn split_points(module: &Module) -> Vec<bool> {
    let has_sampled = module.all(Op::SampledImage).next().is_some();
    // Going backwards, this is the first instruction that must share a block with one that was passed.
    let mut tied_to = usize::MAX;
    let mut points = Vec::from_iter(module.instructions.iter().rev().map(|it| {
        let operands =
            has_sampled.then(|| it.ids()).into_iter().flatten().filter_map(|id| module.definition(id));
        let sampled = operands.filter(|it| it.op == Op::SampledImage).map(|it| it.index);
        tied_to = sampled.chain(it.op.opens_block().then_some(0)).fold(tied_to, usize::min);
        let is_free = it.index <= tied_to;
        if it.op == Op::Label {
            tied_to = usize::MAX;
        }
        is_free
    }));
    points.reverse();
    points
}
