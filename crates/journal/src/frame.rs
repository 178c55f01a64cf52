//! A frame: kind, length and checksum, then the payload. A torn one fails its checksum.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use spvguard_os as os;
use xxhash_rust::xxh3::xxh3_64;

pub const HEAD_SIZE: u64 = 16;

/// Opens every file, with the version as its payload.
pub const START: [u8; 4] = *b"SPVG";
/// Its checksum is the shader's hash.
pub const CODE: [u8; 4] = *b"code";
pub const RECORD: [u8; 4] = *b"recd";
/// Ends a checkpoint.
pub const STATE: [u8; 4] = *b"stat";

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub kind: [u8; 4],
    pub checksum: u64,
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    pub fn new(kind: [u8; 4], payload: &'a [u8]) -> Self {
        Self { kind, checksum: xxh3_64(payload), payload }
    }

    pub fn start() -> Self {
        const VERSION: [u8; 4] = super::VERSION.to_le_bytes();
        Self::new(START, &VERSION)
    }

    pub fn size(&self) -> u64 {
        HEAD_SIZE + self.payload.len() as u64
    }

    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let length = u32::try_from(self.payload.len()).map_err(|_| io::ErrorKind::FileTooLarge)?;
        output.write_all(&self.kind)?;
        output.write_all(&length.to_le_bytes())?;
        output.write_all(&self.checksum.to_le_bytes())?;
        output.write_all(self.payload)
    }
}

/// A payload on disk. It can be read even after its file is deleted.
#[derive(Clone, Debug)]
pub struct Stored {
    file: Arc<File>,
    offset: u64,
    pub length: u64,
}

impl Stored {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.length as usize];
        os::read_at(&self.file, self.offset, &mut bytes).map(|()| bytes)
    }
}

pub struct Found {
    pub kind: [u8; 4],
    pub checksum: u64,
    pub payload: Vec<u8>,
    pub place: Stored,
}

pub enum Stop {
    /// Nothing is written here.
    End,
    /// Something is, or is being, but it is no whole frame.
    Torn,
}

/// Reads a file's frames one by one, while they may still be coming.
pub struct Frames {
    file: Arc<File>,
    pub offset: u64,
    known_size: u64,
}

impl Frames {
    pub fn new(file: File) -> Self {
        Self { file: Arc::new(file), offset: 0, known_size: 0 }
    }

    pub fn next(&mut self) -> Result<Found, Stop> {
        let mut head = [0; HEAD_SIZE as usize];
        os::read_at(&self.file, self.offset, &mut head).map_err(|_| Stop::End)?;
        let [k0, k1, k2, k3, l0, l1, l2, l3, checksum @ ..] = head;
        let (kind, checksum) = ([k0, k1, k2, k3], u64::from_le_bytes(checksum));
        let (offset, length) = (self.offset + HEAD_SIZE, u32::from_le_bytes([l0, l1, l2, l3]).into());
        if head == [0; HEAD_SIZE as usize] {
            return Err(Stop::End);
        }
        if ![START, CODE, RECORD, STATE].contains(&kind) || !self.reaches(offset + length) {
            return Err(Stop::Torn);
        }
        let place = Stored { file: self.file.clone(), offset, length };
        let payload = place.read().ok().filter(|payload| xxh3_64(payload) == checksum).ok_or(Stop::Torn)?;
        self.offset = offset + length;
        Ok(Found { kind, checksum, payload, place })
    }

    /// No allocation is sized by a length that the file only claims.
    fn reaches(&mut self, end: u64) -> bool {
        if end > self.known_size {
            self.known_size = self.file.metadata().map_or(0, |it| it.len());
        }
        end <= self.known_size
    }
}
