//! What an offline run was handed, kept for a command that goes on to work with it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;

use spvguard_calls::{
    BorrowedCode, Code, CodeReader, CodeStore, DeviceId, DeviceSetup, Handle, Route, ShaderHash, Stage,
    WholeCall,
};
use spvguard_check::diagnostic::Origin;
use spvguard_os as os;

pub struct Collection {
    pub devices: BTreeMap<DeviceId, DeviceSetup>,
    /// Each entry stands once, in the order of the input.
    pub entries: Vec<Entry>,
    pub code: HashMap<ShaderHash, CodeReader>,
    /// The place where each shader was first found.
    pub origins: HashMap<ShaderHash, Origin>,
    /// Holds the code of modules, which comes from nowhere that it could be read again.
    spool: Arc<File>,
    seen_calls: HashSet<(DeviceId, Vec<Handle>)>,
    seen_modules: HashSet<(DeviceId, Code, Option<Stage>)>,
}

#[derive(Clone)]
pub struct Entry {
    pub device: DeviceId,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    /// The text is the key that the call's archive files it under.
    Call(WholeCall, Option<String>),
    /// Code with no call, and one stage of it where any is known.
    Module(Code, Option<(Route, Stage)>),
}

impl Collection {
    /// `spool` is an empty file that nobody else uses.
    pub fn new(spool: File) -> Self {
        let (devices, entries, code, origins, seen_calls, seen_modules) = Default::default();
        Self { devices, entries, code, origins, spool: spool.into(), seen_calls, seen_modules }
    }

    pub(crate) fn add_module(
        &mut self,
        device: DeviceId,
        code: Code,
        bytes: BorrowedCode,
        stages: &[(Route, Stage)],
    ) -> io::Result<()> {
        if !self.code.contains_key(&code.hash) {
            let (file, length) = (self.spool.clone(), bytes.bytes.len());
            let offset = (&*file).seek(SeekFrom::End(0))?;
            (&*file).write_all(bytes.bytes)?;
            let read = move || {
                let mut bytes = vec![0; length];
                os::read_at(&file, offset, &mut bytes).map(|()| bytes)
            };
            self.code.insert(code.hash, Arc::new(read));
        }
        for stage in stages.iter().cloned().map(Some).chain(stages.is_empty().then_some(None)) {
            if self.seen_modules.insert((device, code, stage.clone().map(|it| it.1))) {
                self.entries.push(Entry { device, content: Content::Module(code, stage) });
            }
        }
        Ok(())
    }

    pub(crate) fn add_call(
        &mut self,
        device: DeviceId,
        call: &WholeCall,
        name: Option<&str>,
        store: &dyn CodeStore,
    ) {
        if self.seen_calls.insert((device, call.keys().objects)) {
            self.code.extend(call.all_code().filter_map(|it| Some((it.hash, store.reader(it.hash)?))));
            self.entries.push(Entry { device, content: Content::Call(call.clone(), name.map(String::from)) });
        }
    }

    pub fn read(&self, hash: ShaderHash) -> io::Result<Vec<u8>> {
        self.code.get(&hash).ok_or(io::ErrorKind::NotFound)?()
    }
}
