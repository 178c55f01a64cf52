//! A frame: kind, length and checksum, then the payload. A torn one fails its checksum.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use spvguard_os as os;
use xxhash_rust::xxh3::xxh3_64;

use super::segment::SEGMENT_SIZE;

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

/// A file of frames.
#[derive(Debug)]
pub struct Source {
    file: File,
    /// Only a mapped segment has its whole size from the start.
    is_mapped: bool,
}

impl Source {
    pub fn new(file: File) -> Arc<Self> {
        Arc::new(Self { is_mapped: file.metadata().is_ok_and(|it| it.len() == SEGMENT_SIZE), file })
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if self.is_mapped {
            os::read_mapped(&self.file, offset, buffer)
        } else {
            os::read_at(&self.file, offset, buffer)
        }
    }
}

/// A payload on disk. It can be read even after its file is deleted.
#[derive(Clone, Debug)]
pub struct Stored {
    pub source: Arc<Source>,
    pub offset: u64,
    pub length: u64,
}

impl Stored {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.length as usize];
        self.source.read(self.offset, &mut bytes).map(|()| bytes)
    }
}

pub struct Found<'a> {
    pub frame: Frame<'a>,
    source: &'a Arc<Source>,
    /// Where the payload starts in the file.
    offset: u64,
}

impl Found<'_> {
    pub fn place(&self) -> Stored {
        Stored { source: self.source.clone(), offset: self.offset, length: self.frame.payload.len() as u64 }
    }
}

pub enum Stop {
    /// Nothing is written here.
    End,
    /// Something is, or is being, but it is no whole frame.
    Torn,
}

/// Reads a file's frames one by one, while they may still be coming.
#[derive(Clone)]
pub struct Frames {
    source: Arc<Source>,
    pub offset: u64,
    known_size: u64,
    /// The file's bytes from `buffered_at` on, as they were when they were read.
    buffer: Vec<u8>,
    buffered_at: u64,
}

impl Frames {
    pub fn new(file: File) -> Self {
        Self { source: Source::new(file), offset: 0, known_size: 0, buffer: Vec::new(), buffered_at: 0 }
    }

    pub fn next(&mut self) -> Result<Found<'_>, Stop> {
        // What was no frame at the last read may be one by now.
        let (kind, checksum, length) = self.check().or_else(|_| {
            self.buffer.clear();
            self.check()
        })?;
        let offset = self.offset + HEAD_SIZE;
        self.offset = offset + length;
        let payload = &self.buffer[(offset - self.buffered_at) as usize..][..length as usize];
        Ok(Found { frame: Frame { kind, checksum, payload }, source: &self.source, offset })
    }

    /// Gives the kind, checksum and length of the next frame, which is then whole in the buffer.
    fn check(&mut self) -> Result<([u8; 4], u64, u64), Stop> {
        let head: [u8; HEAD_SIZE as usize] =
            *self.bytes(HEAD_SIZE).and_then(<[_]>::first_chunk).ok_or(Stop::End)?;
        let [k0, k1, k2, k3, l0, l1, l2, l3, checksum @ ..] = head;
        let (kind, checksum) = ([k0, k1, k2, k3], u64::from_le_bytes(checksum));
        let length = u32::from_le_bytes([l0, l1, l2, l3]).into();
        if head == [0; HEAD_SIZE as usize] {
            return Err(Stop::End);
        }
        let frame =
            [START, CODE, RECORD, STATE].contains(&kind).then(|| self.bytes(HEAD_SIZE + length)).flatten();
        frame.filter(|it| xxh3_64(&it[head.len()..]) == checksum).ok_or(Stop::Torn)?;
        Ok((kind, checksum, length))
    }

    /// From `offset` on. No allocation is sized by a length that the file only claims.
    fn bytes(&mut self, length: u64) -> Option<&[u8]> {
        const AT_ONCE: u64 = 64 << 10;
        let end = self.offset + length;
        if end > self.buffered_at + self.buffer.len() as u64 {
            if self.offset + length.max(AT_ONCE) > self.known_size {
                self.known_size = self.source.file.metadata().map_or(0, |it| it.len());
            }
            let size = self.known_size.checked_sub(end).map(|more| length + more.min(AT_ONCE))?;
            self.buffer.resize(size as usize, 0);
            self.buffered_at = self.offset;
            self.source.read(self.offset, &mut self.buffer).inspect_err(|_| self.buffer.clear()).ok()?;
        }
        self.buffer.get((self.offset - self.buffered_at) as usize..(end - self.buffered_at) as usize)
    }
}
