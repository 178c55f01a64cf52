//! Searches any file for modules, at any alignment.

use std::io::{self, Read, Seek};

use memchr::memmem;
use spirv::{HEADER_WORDS, MAGIC, Op};
use spvguard_calls::MAX_CODE_SIZE;

use super::{number_at, read_at};

const HEADER_SIZE: usize = 4 * HEADER_WORDS;
const WINDOW: u64 = 16 << 10;
/// An opcode that is newer than our grammar must not end a module, but random words nearly all claim more.
const LONGEST_UNKNOWN: usize = 32;

#[derive(Debug, PartialEq)]
pub enum Piece {
    Module(Vec<u8>),
    /// A header, and no end of a function after it.
    CutOff,
    TooLarge,
}

pub struct Scanner<R> {
    file: R,
    position: u64,
}

impl<R: Read + Seek> Scanner<R> {
    pub fn new(file: R) -> Self {
        Self { file, position: 0 }
    }

    fn find(&mut self) -> io::Result<Option<(u64, Piece)>> {
        loop {
            let window = read_at(&mut self.file, self.position, WINDOW)?;
            match first_header(&window) {
                Some(start) => {
                    let offset = self.position + start as u64;
                    let piece = self.piece_at(offset)?;
                    let length = if let Piece::Module(code) = &piece { code.len() } else { HEADER_SIZE };
                    self.position = offset + length as u64;
                    return Ok(Some((offset, piece)));
                }
                None if (window.len() as u64) < WINDOW => return Ok(None),
                None => self.position += WINDOW - HEADER_SIZE as u64,
            }
        }
    }

    fn piece_at(&mut self, offset: u64) -> io::Result<Piece> {
        let mut size = WINDOW;
        loop {
            let mut bytes = read_at(&mut self.file, offset, size)?;
            // No module reaches past the next header, so one that is cut off cannot swallow another.
            if let Some(next) = first_header(bytes.get(HEADER_SIZE..).unwrap_or_default()) {
                bytes.truncate(HEADER_SIZE + next);
            }
            let (end, may_go_on) = last_function_end(&bytes);
            if !may_go_on || (bytes.len() as u64) < size {
                return Ok(end.map_or(Piece::CutOff, |end| Piece::Module(bytes[..end].into())));
            } else if size > MAX_CODE_SIZE {
                return Ok(Piece::TooLarge);
            }
            size = (4 * size).min(MAX_CODE_SIZE + 4);
        }
    }
}

impl<R: Read + Seek> Iterator for Scanner<R> {
    type Item = io::Result<(u64, Piece)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.find().transpose()
    }
}

/// The magic word, a version 1.x, any generator, a bound, and the reserved 0.
fn first_header(bytes: &[u8]) -> Option<usize> {
    memmem::find_iter(bytes, &MAGIC.to_le_bytes()).find(|start| {
        let [version, bound, reserved] = [1, 3, 4].map(|word| number_at::<4>(bytes, start + 4 * word));
        version.is_some_and(|it| it & 0xffff_00ff == 0x1_0000) && bound > Some(0) && reserved == Some(0)
    })
}

/// With whether the instructions ran up to the end of the bytes.
fn last_function_end(bytes: &[u8]) -> (Option<usize>, bool) {
    let (mut offset, mut end) = (HEADER_SIZE, None);
    while let Some(word) = number_at::<4>(bytes, offset) {
        let (op, count) = (Op(word as u32 & 0xffff), word as usize >> 16);
        if count == 0 || !op.is_known() && count > LONGEST_UNKNOWN {
            return (end, false);
        }
        offset += 4 * count;
        if (op, count) == (Op::FunctionEnd, 1) {
            end = Some(offset);
        }
    }
    (end, true)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// Two functions with this many `OpNop`s, and an opcode that nobody knows.
    fn module(length: usize) -> Vec<u8> {
        let function =
            [&[0x5_0036, 1, 2, 0, 3, 0x2_fff0, 7][..], &vec![0x1_0000; length], &[0x1_0038]].concat();
        [&[MAGIC, 0x1_0300, 0, 9, 0][..], &function, &function]
            .concat()
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .collect()
    }

    fn scan(bytes: &[u8]) -> Vec<(u64, Piece)> {
        Scanner::new(Cursor::new(bytes)).map(Result::unwrap).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn modules_are_found_whole_between_any_bytes(parts in vec((vec(any::<u8>(), 0..40), 0..20_000usize, 0..5000usize), 1..4)) {
            let (mut file, mut expected) = (Vec::new(), Vec::new());
            for (junk, zeros, length) in parts {
                file.extend([junk, vec![0; zeros]].concat());
                expected.push((file.len() as u64, Piece::Module(module(length))));
                file.extend(module(length));
            }
            prop_assert_eq!(scan(&file), expected);
        }

        #[test]
        fn a_cut_module_does_not_hide_the_next(cut in HEADER_SIZE..80) {
            let file = [&module(10)[..cut], &module(3)].concat();
            prop_assert_eq!(scan(&file), [(0, Piece::CutOff), (cut as u64, Piece::Module(module(3)))]);
        }
    }

    #[test]
    fn a_header_is_found_across_the_edge_of_a_window() {
        for offset in WINDOW - 24..WINDOW + 4 {
            assert_eq!(
                scan(&[vec![1; offset as usize], module(1)].concat()),
                [(offset, Piece::Module(module(1)))]
            );
        }
    }
}
