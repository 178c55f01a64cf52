//! Writers of the caches and archives that `spvguard check` reads.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

fn numbers(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|it| it.to_le_bytes()).collect()
}

/// A Hookshot program cache with its shader store.
pub struct Hookshot {
    pub cache: Vec<u8>,
    pub store: Vec<u8>,
}

impl Hookshot {
    pub const MESH_AS_COMPUTE: u32 = 4;

    pub fn new(store_id: u64) -> Self {
        Self {
            cache: numbers(&[store_id << 32 | 0x3150_5348, 99]),
            store: numbers(&[1 << 32 | 0x4B50_534C, store_id]),
        }
    }

    pub fn inline(code: &[u8]) -> Vec<u8> {
        [&numbers(&[0x20 << 32 | 3, code.len() as u64 / 4]), code].concat()
    }

    pub fn stored(&mut self, code: &[u8]) -> Vec<u8> {
        let (words, hash) = (code.len() as u64 / 4, xxhash_rust::xxh3::xxh3_64(code));
        self.store.extend(numbers(&[hash, !hash, words]));
        let stage = numbers(&[0x20 << 32, 1 << 63 | words, self.store.len() as u64, hash, !hash]);
        self.store.extend(code);
        stage
    }

    pub fn program(&mut self, key: u64, kind: u32, stages: &[Vec<u8>]) {
        let record = [&kind.to_le_bytes()[..], b"odd", &stages.join(&b"\x01\0\0\0\0"[..]), b"end"].concat();
        self.cache.extend([numbers(&[key, record.len() as u64]), record].concat());
    }
}

/// A Fossilize archive with raw payloads, no checksums, and code in base64.
pub struct Fossilize(pub Vec<u8>);

impl Default for Fossilize {
    fn default() -> Self {
        Self(b"\x81FOSSILIZEDB\0\0\0\x06".into())
    }
}

impl Fossilize {
    pub fn hash(number: u64) -> String {
        format!("{number:016x}")
    }

    pub fn add(&mut self, kind: &str, hash: u64, object: Value) -> &mut Self {
        let kinds = [
            "",
            "",
            "setLayouts",
            "pipelineLayouts",
            "shaderModules",
            "",
            "graphicsPipelines",
            "computePipelines",
            "",
            "raytracingPipelines",
        ];
        let tag = kinds.iter().position(|it| *it == kind).unwrap();
        let payload = json!({ "version": 6, kind: { Self::hash(hash): object } }).to_string();
        let size = payload.len() as u64;
        self.0.extend(
            [
                format!("{tag:024x}{hash:016x}").as_bytes(),
                &numbers(&[1 << 32 | size, size << 32]),
                payload.as_bytes(),
            ]
            .concat(),
        );
        self
    }

    pub fn module(&mut self, hash: u64, code: &[u8]) -> &mut Self {
        self.add(
            "shaderModules",
            hash,
            json!({ "codeSize": code.len(), "code": BASE64_STANDARD.encode(code) }),
        )
    }

    /// `values` are those of the constants from 0 on.
    pub fn stage(kind: u32, module: u64, values: &[u32]) -> Value {
        let data: Vec<_> = values.iter().flat_map(|it| it.to_le_bytes()).collect();
        let entries: Value =
            (0..values.len()).map(|id| json!({ "constantID": id, "offset": 4 * id, "size": 4 })).collect();
        let specialization =
            json!({ "dataSize": data.len(), "data": BASE64_STANDARD.encode(data), "mapEntries": entries });
        json!({ "stage": kind, "module": Self::hash(module), "name": "main", "specializationInfo": specialization })
    }
}
