//! The container: a header, then records that each have a key, four numbers and a payload.

use spvguard_calls::fossilize::DEFLATE;
use std::io::{self, BufReader, Read, Seek};

use memchr::memmem;
use spvguard_calls::fossilize::MAGIC;

use super::super::{number_at, read_at};

const VERSIONS: [u8; 2] = [5, 6];
const HEAD_SIZE: usize = 56;
const RAW: u32 = 1;

/// Room for the largest code that we read, at five bytes a word.
const LARGEST_PAYLOAD: u32 = 96 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it is cut off at byte {0}, and was checked up to there")]
    CutOff(u64),
    #[error("it is damaged at byte {0}, and was checked up to there")]
    Damaged(u64),
    #[error("it is a Fossilize archive of version {0}, and we read 5 and 6")]
    Version(u8),
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    /// `None` in a driver's cache, which uses the same container with keys of its own.
    pub tag: Option<u8>,
    pub hash: u64,
    offset: u64,
    stored_size: u32,
    format: u32,
    checksum: u32,
    size: u32,
}

impl Record {
    pub fn size_in_file(&self) -> u64 {
        HEAD_SIZE as u64 + u64::from(self.stored_size)
    }

    /// Steam keeps archives that only list hashes, each with nothing, a time or a module identifier.
    /// No object's JSON is that short.
    pub fn is_marker(&self) -> bool {
        const LONGEST_IDENTIFIER: u32 = 32;
        self.format == RAW && self.stored_size == self.size && self.size <= LONGEST_IDENTIFIER
    }

    /// For a record that ends past its file: whether the file was cut, rather than this length damaged.
    fn is_cut_off(&self, file: &mut (impl Read + Seek)) -> io::Result<bool> {
        let rest = read_at(file, self.offset, u64::from(LARGEST_PAYLOAD) + 1)?;
        // A key begins with zeros, since a tag is a small number.
        let has_next = memmem::find(&rest, &[b'0'; 22]).is_some_and(|at| {
            rest[at..].get(..HEAD_SIZE - 16).is_some_and(|key| key.iter().all(u8::is_ascii_hexdigit))
        });
        let is_whole = self.checksum != 0 && crc32fast::hash(&rest) == self.checksum;
        let is_plausible = rest.len() <= LARGEST_PAYLOAD as usize
            && (self.format == DEFLATE || self.format == RAW && self.stored_size == self.size);
        Ok(is_plausible && !has_next && !is_whole)
    }

    pub fn payload(&self, file: &mut (impl Read + Seek)) -> io::Result<Vec<u8>> {
        if self.size.max(self.stored_size) > LARGEST_PAYLOAD {
            return Err(io::Error::other(format!("it unpacks to more than {} MiB", LARGEST_PAYLOAD >> 20)));
        }
        let stored = read_at(file, self.offset, self.stored_size.into())?;
        if ![0, crc32fast::hash(&stored)].contains(&self.checksum) {
            return Err(io::Error::other("it fails its checksum"));
        }
        let payload = match self.format {
            RAW => Some(stored),
            DEFLATE => {
                let (mut unpacked, most) = (Vec::new(), u64::from(self.size) + 1);
                flate2::bufread::ZlibDecoder::new(&*stored)
                    .take(most)
                    .read_to_end(&mut unpacked)
                    .ok()
                    .map(|_| unpacked)
            }
            format => return Err(io::Error::other(format!("it is packed in the unknown format {format}"))),
        };
        payload
            .filter(|it| it.len() == self.size as usize)
            .ok_or_else(|| io::Error::other("it does not unpack to its size"))
    }
}

/// Ends after a fault.
pub fn records(file: impl Read + Seek, size: u64) -> impl Iterator<Item = Result<Record, Fault>> {
    let (mut file, mut position) = (BufReader::new(file), 0);
    std::iter::from_fn(move || {
        let record = next_record(&mut file, &mut position, size).transpose()?;
        Some(record.inspect_err(|_| position = u64::MAX))
    })
}

fn next_record(
    file: &mut BufReader<impl Read + Seek>,
    position: &mut u64,
    size: u64,
) -> Result<Option<Record>, Fault> {
    if *position == 0 {
        let version = *read_at(file, 0, MAGIC.len() as u64 + 1)?.get(MAGIC.len()).ok_or(Fault::CutOff(0))?;
        *position =
            VERSIONS.contains(&version).then_some(MAGIC.len() as u64 + 1).ok_or(Fault::Version(version))?;
    }
    if *position >= size {
        return Ok(None);
    }
    let (mut head, start) = ([0; HEAD_SIZE], *position);
    file.read_exact(&mut head).map_err(|_| Fault::CutOff(start))?;
    let key = str::from_utf8(&head[..40]).ok().filter(|it| it.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let (tag, hash) = key.ok_or(Fault::Damaged(start))?.split_at(24);
    let (tag, hash) = (u8::from_str_radix(tag, 16).ok(), u64::from_str_radix(hash, 16).unwrap_or_default());
    let [stored_size, format, checksum, unpacked] =
        [40, 44, 48, 52].map(|at| number_at::<4>(&head, at).unwrap_or_default() as u32);
    let record =
        Record { tag, hash, offset: start + HEAD_SIZE as u64, stored_size, format, checksum, size: unpacked };
    *position += record.size_in_file();
    if *position > size {
        return Err(if record.is_cut_off(file)? { Fault::CutOff(start) } else { Fault::Damaged(start) });
    }
    file.seek_relative(stored_size.into())?;
    Ok(Some(record))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// With the end of each record.
    fn archive(payloads: &[Vec<u8>]) -> (Vec<u8>, Vec<usize>) {
        let mut file = [MAGIC, &[6]].concat();
        let ends = payloads.iter().enumerate().map(|(hash, payload)| {
            let mut stored = Vec::new();
            flate2::bufread::ZlibEncoder::new(&**payload, flate2::Compression::fast())
                .read_to_end(&mut stored)
                .unwrap();
            let numbers = [stored.len() as u32, 2, crc32fast::hash(&stored), payload.len() as u32]
                .map(u32::to_le_bytes);
            file.extend(
                [format!("{:024x}{hash:016x}", 4).as_bytes(), numbers.as_flattened(), &stored].concat(),
            );
            file.len()
        });
        let ends = ends.collect();
        (file, ends)
    }

    fn readable(file: &[u8]) -> Vec<Vec<u8>> {
        records(Cursor::new(file), file.len() as u64)
            .flatten()
            .flat_map(|it| it.payload(&mut Cursor::new(file)))
            .collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_cut_archive_gives_every_whole_record(payloads in vec(vec(any::<u8>(), 0..99), 0..5), cut: prop::sample::Index) {
            let (file, ends) = archive(&payloads);
            let cut = cut.index(file.len() + 1);
            prop_assert!(!records(Cursor::new(&file[..cut]), cut as u64).any(|it| matches!(it, Err(Fault::Damaged(_)))));
            prop_assert_eq!(&readable(&file[..cut]), &payloads[..ends.iter().filter(|end| **end <= cut).count()]);
        }

        #[test]
        fn a_wrong_length_is_never_taken_for_a_cut(payloads in vec(vec(any::<u8>(), 0..99), 1..5), which: prop::sample::Index, more in 1000..u32::MAX / 2) {
            let (mut file, ends) = archive(&payloads);
            let start = *which.get(&[&[MAGIC.len() + 1], &ends[..ends.len() - 1]].concat());
            file[start + 40..][..4].copy_from_slice(&more.to_le_bytes());
            let last = records(Cursor::new(&file), file.len() as u64).last();
            prop_assert!(matches!(last, Some(Err(Fault::Damaged(at))) if at == start as u64));
        }

        #[test]
        fn a_damaged_archive_gives_no_wrong_payload(payloads in vec(vec(any::<u8>(), 0..99), 1..5), at: prop::sample::Index, byte: u8) {
            let (mut file, _) = archive(&payloads);
            *at.get_mut(&mut file) = byte;
            prop_assert!(readable(&file).iter().all(|payload| payloads.contains(payload)));
        }
    }
}
