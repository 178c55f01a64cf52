//! Hands out offsets for short-lived objects. A validation makes ten for each instruction, and frees all at its end.
//!
//! Objects are placed one after another in a block, which is used again once all of them are freed.

pub const SIZE: usize = BLOCKS * BLOCK_SIZE;
pub const ALIGNMENT: usize = 16;
const BLOCKS: usize = u128::BITS as usize;
const BLOCK_SIZE: usize = 64 << 10;
/// A larger one could leave much of a block unused.
const LARGEST_OBJECT: usize = BLOCK_SIZE / 4;

pub struct Arena {
    /// The free part of the block that is being filled. It is empty at first.
    next: usize,
    end: usize,
    live_objects: [u32; BLOCKS],
    /// A bit for each block without live objects.
    empty_blocks: u128,
}

impl Arena {
    pub const fn new() -> Self {
        Self { next: 0, end: 0, live_objects: [0; BLOCKS], empty_blocks: u128::MAX }
    }

    /// `None` for an object that is too large, and while no block is empty.
    #[inline]
    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let size = (size <= LARGEST_OBJECT).then(|| size.max(1).next_multiple_of(ALIGNMENT))?;
        if self.next + size > self.end {
            self.take_empty_block()?;
        }
        let offset = self.next;
        self.next += size;
        self.live_objects[offset / BLOCK_SIZE] += 1;
        Some(offset)
    }

    #[inline]
    pub fn free(&mut self, offset: usize) {
        let block = offset / BLOCK_SIZE;
        self.live_objects[block] -= 1;
        if self.live_objects[block] == 0 {
            self.empty_blocks |= 1 << block;
            if self.end == (block + 1) * BLOCK_SIZE {
                self.next = self.end;
            }
        }
    }

    /// The lowest, which is the likeliest to be in the processor's cache.
    #[cold]
    fn take_empty_block(&mut self) -> Option<()> {
        let block = (self.empty_blocks != 0).then(|| self.empty_blocks.trailing_zeros() as usize)?;
        self.empty_blocks &= !(1 << block);
        (self.next, self.end) = (block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_full_arena_has_room_again_once_a_block_is_freed() {
        let mut arena = Arena::new();
        let all = Vec::from_iter(std::iter::from_fn(|| arena.allocate(LARGEST_OBJECT)));
        assert_eq!(all.len(), SIZE / LARGEST_OBJECT);
        all[4..7].iter().for_each(|it| arena.free(*it));
        assert_eq!(arena.allocate(1), None);
        arena.free(all[7]);
        assert_eq!(arena.allocate(1), Some(BLOCK_SIZE));
        assert_eq!([LARGEST_OBJECT + 1, usize::MAX].map(|size| arena.allocate(size)), [None; 2]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn live_objects_never_overlap(steps in prop::collection::vec((0..=LARGEST_OBJECT, 0..12usize), 0..300)) {
            let (mut arena, mut live) = (Arena::new(), Vec::<Range<usize>>::new());
            for (size, freed) in steps {
                if freed < live.len() {
                    arena.free(live.swap_remove(freed).start);
                    continue;
                }
                let start = arena.allocate(size).unwrap();
                let new = start..start + size.max(1);
                prop_assert!(start % ALIGNMENT == 0 && new.end <= SIZE);
                prop_assert!(live.iter().all(|it| it.end <= new.start || new.end <= it.start));
                live.push(new);
            }
        }
    }
}
