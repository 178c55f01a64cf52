//! Verdicts, listings and sanitized code, kept across runs. Whatever goes wrong here only costs time.
//!
//! Each set of criteria, and so nearly each game, has files of its own, so that a small program reads little. A full
//! file becomes the older of two. A record that is found there is appended again, so what is in use stays.

mod files;

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde::de::DeserializeOwned;
use spvguard_calls::ShaderHash;
use tracing::debug;

use crate::criteria::{Criteria, Key};
use crate::item::{CheckItem, packed};
use files::{FILE_SIZE, Table};

/// New records are written once they take this much.
const MOST_UNSAVED: usize = 1 << 20;

/// Says which files a record belongs in, and under which key.
#[derive(Clone, Copy)]
pub struct Address {
    shard: ShardId,
    key: Key,
}

/// The digest of the criteria, and a subject. A run whose pipelines have all passed before reads no stage's verdict.
type ShardId = (u128, &'static str);

impl Address {
    pub fn of_item(criteria: &Criteria, item: &CheckItem, key: Key) -> Self {
        Self { shard: (criteria.digest, if item.is_module() { "modules" } else { "stages" }), key }
    }

    pub fn of_pipeline(criteria: &Criteria, key: Key) -> Self {
        Self { shard: (criteria.digest, "pipelines"), key }
    }

    pub fn of_sanitized(criteria: &Criteria, key: Key) -> Self {
        Self { shard: (criteria.digest, "sanitized"), key }
    }

    fn of_listing(criteria: &Criteria, shader: ShaderHash) -> Self {
        Self { shard: (criteria.digest, "listings"), key: shader.0.into() }
    }
}

/// The default one keeps nothing.
#[derive(Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    shards: HashMap<ShardId, Shard>,
    /// The listings that this run has added. A shader needs its listing for each of its findings.
    listed: HashSet<(u128, ShaderHash)>,
    is_trimmed: bool,
}

struct Shard {
    /// The newer and the older.
    files: [PathBuf; 2],
    tables: [Table; 2],
    unsaved: Vec<u8>,
}

impl Cache {
    pub fn open(folder: &Path) -> Self {
        Self { folder: Some(folder.into()), ..Self::default() }
    }

    fn shard(&mut self, id @ (digest, subject): ShardId) -> Option<&mut Shard> {
        let folder = self.folder.as_ref()?;
        Some(self.shards.entry(id).or_insert_with(|| {
            let files = files::paths(folder, digest as u64, subject);
            Shard { tables: files.each_ref().map(|it| Table::read(it)), files, unsaved: Vec::new() }
        }))
    }

    /// What an earlier run has put there.
    pub fn get<T: DeserializeOwned>(&mut self, Address { shard, key }: Address) -> Option<T> {
        let Shard { tables: [newer, older], unsaved, .. } = self.shard(shard)?;
        let payload =
            newer.find(key).or_else(|| older.find(key).inspect(|it| files::add_record(unsaved, key, it)))?;
        postcard::from_bytes(payload).ok()
    }

    pub fn put(&mut self, Address { shard, key }: Address, value: &impl Serialize) {
        let Some(Shard { unsaved, .. }) = self.shard(shard) else { return };
        // One record must not push all others out.
        Some(packed(value))
            .filter(|it| it.len() as u64 <= FILE_SIZE / 4)
            .inspect(|it| files::add_record(unsaved, key, it));
        if unsaved.len() > MOST_UNSAVED {
            self.save();
        }
    }

    pub fn listing(&mut self, criteria: &Criteria, shader: ShaderHash) -> Option<String> {
        self.get(Address::of_listing(criteria, shader))
    }

    pub fn put_listing(&mut self, criteria: &Criteria, shader: ShaderHash, text: &str) {
        if self.folder.is_some() && self.listed.insert((criteria.digest, shader)) {
            self.put(Address::of_listing(criteria, shader), &text);
        }
    }

    pub fn save(&mut self) {
        let Some(folder) = &self.folder else { return };
        let saved = self.shards.values_mut().filter(|it| !it.unsaved.is_empty()).try_for_each(|shard| {
            if !std::mem::replace(&mut self.is_trimmed, true) {
                files::trim(folder);
            }
            std::fs::create_dir_all(folder)?;
            files::append(&shard.files, &std::mem::take(&mut shard.unsaved))
        });
        if let Err(error) = saved {
            debug!("verdicts are not kept: {error}");
            *self = Self::default();
        }
    }
}

#[cfg(test)]
mod tests;
