//! `calls.jsonl` and `code/`: whole calls, each with all that it refers to.

pub(crate) mod read;

use std::collections::HashSet;
use std::fs;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use spvguard_calls::{CodeStore, Command, Handle, Object, ShaderHash, WholeCall, with_all_they_use};
use xxhash_rust::xxh3::xxh3_128;

use crate::dump::Dumps;
use crate::files::Files;
use crate::layout::{CALLS, CODE, code_file, json_line};

pub use read::KeptCalls;
pub(crate) use read::read_code;

pub struct KeptCall {
    /// The file of its device.
    pub device: String,
    pub call: WholeCall,
    pub in_flight: bool,
}

impl KeptCall {
    pub(crate) fn line(&self) -> CallLine {
        let objects = self.call.objects.iter().map(|it| ShaderHash(it.key)).collect();
        CallLine::Call {
            command: self.call.command,
            device: self.device.clone(),
            objects,
            in_flight: self.in_flight,
        }
    }
}

/// An object stands before the lines that name its key. Keys are spelled as a shader's hash is.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum CallLine {
    Object { key: ShaderHash, info: Value },
    Call { command: Command, device: String, objects: Vec<ShaderHash>, in_flight: bool },
}

impl CallLine {
    pub fn of_object(object: &Object) -> Option<Self> {
        Some(Self::Object { key: ShaderHash(object.key), info: object.structure()?.to_json() })
    }
}

#[derive(Default)]
pub(crate) struct CallWriter {
    objects: HashSet<Handle>,
    /// The hashes of their lines.
    calls: HashSet<u128>,
}

impl CallWriter {
    pub fn resume(files: &mut Files) -> Self {
        let mut this = Self::default();
        let lines = if files.folder.join(CALLS).exists() { files.resume_lines(CALLS) } else { Vec::new() };
        for line in lines.iter().flat_map(|line| serde_json::from_str(line)) {
            match line {
                CallLine::Object { key, .. } => this.objects.insert(key.0),
                call => this.calls.insert(xxh3_128(json_line(&call).as_bytes())),
            };
        }
        this
    }

    /// Does nothing for a call of which only a digest was recorded.
    pub fn add(&mut self, files: &mut Files, dumps: &Dumps, kept: &KeptCall, store: &dyn CodeStore) {
        let (line, objects) = (json_line(&kept.line()), &kept.call.objects);
        let is_whole = !objects.is_empty() && objects.iter().all(|it| it.info.is_some());
        if !is_whole || !self.calls.insert(xxh3_128(line.as_bytes())) {
            return;
        }
        let mut text = String::new();
        for object in with_all_they_use(objects, &mut self.objects) {
            for hash in object.code.iter().map(|it| it.hash).filter(|hash| !dumps.has(*hash)) {
                if !files.folder.join(code_file(hash)).exists()
                    && let Some(Ok(code)) = store.reader(hash).map(|read| read())
                {
                    _ = fs::create_dir(files.folder.join(CODE));
                    files.replace(&code_file(hash), code);
                }
            }
            text.extend(CallLine::of_object(object).map(|it| json_line(&it)));
        }
        files.append(CALLS, &(text + &line));
    }
}
