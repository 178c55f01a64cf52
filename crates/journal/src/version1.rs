//! Reads the records of the journal's version 1, which held a digest in the place of each create info.

use serde::Deserialize;
use spvguard_calls::version1::{DeviceSetup, Digest};
use spvguard_calls::{Call, CreateInfo};

use crate::Record;

fn take<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

/// Four variants differ from today's. A variant's number is its first byte.
pub fn decode(bytes: &[u8]) -> Option<Record> {
    let created = |id, digest| Record::Created(id, CreateInfo::Digest(digest));
    match bytes.split_first()? {
        (1, rest) => take(rest).map(|(id, setup): (_, DeviceSetup)| Record::Device(id, setup.into())),
        (3, rest) => {
            let (id, device, thread, command, digests): (_, _, _, _, Vec<_>) = take(rest)?;
            let infos = digests.into_iter().map(CreateInfo::Digest).collect();
            Some(Record::Call(id, Call { device, thread, command, infos }))
        }
        (8, rest) => take(rest).map(|(id, bindings)| created(id, Digest::SetLayout(bindings))),
        (9, rest) => take(rest).map(|(id, info)| created(id, Digest::PipelineLayout(info))),
        _ => take(bytes),
    }
}
