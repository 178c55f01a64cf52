//! Reads on to the end of a journal while its [`Reader`] lags behind.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use spvguard_calls::{CodeReader, CodeStore, ShaderHash};

use super::frame::{Source, Stored};
use super::paths::segment_name;
use super::{ReadError, Reader, Record};

/// It keeps no file open for the code that it has passed, and releases nothing.
pub struct Lookahead {
    reader: Reader,
    /// A segment's number, an offset and a length.
    places: HashMap<ShaderHash, [u64; 3]>,
}

impl Lookahead {
    pub fn from(reader: &Reader) -> Self {
        Self { reader: reader.copy(), places: HashMap::new() }
    }

    pub fn read(&mut self) -> Result<Option<Record>, ReadError> {
        let record = self.reader.read();
        // A call's code is in the call's own segment.
        let number = self.reader.number;
        self.places.extend(self.reader.code.drain().map(|(hash, it)| (hash, [number, it.offset, it.length])));
        record
    }

    /// All the code up to here, of which `reader` has the earlier part.
    pub fn code_with<'a>(&'a self, reader: &'a Reader) -> impl CodeStore {
        BothStores(reader, self)
    }
}

struct BothStores<'a>(&'a Reader, &'a Lookahead);

impl CodeStore for BothStores<'_> {
    fn reader(&self, hash: ShaderHash) -> Option<CodeReader> {
        let Self(behind, Lookahead { reader, places }) = self;
        behind.reader(hash).or_else(|| {
            let ([number, offset, length], paths) = (*places.get(&hash)?, reader.paths.clone());
            // The segment stays until no call that was read ahead is unfinished.
            Some(Arc::new(move || {
                let file = paths.folders().find_map(|it| File::open(it.join(segment_name(number))).ok());
                Stored { source: Source::new(file.ok_or(std::io::ErrorKind::NotFound)?), offset, length }
                    .read()
            }))
        })
    }
}
