//! The calls of a run folder, read back.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spvguard_calls::model::{Structure, Value};
use spvguard_calls::{CodeReader, CodeStore, MAX_CODE_SIZE, Object, ShaderHash, WholeCall};

use super::{CallLine, KeptCall};
use crate::layout::CALLS;
use crate::own_files::{OwnFiles, named_hash};
use crate::{Result, layout};

/// Code that a user has repaired goes by the hash that it has now.
#[derive(Default)]
pub struct KeptCalls {
    pub calls: Vec<KeptCall>,
    /// The file of each shader that a call has.
    pub code: BTreeMap<ShaderHash, PathBuf>,
    /// A report has masked a name in some of that code.
    pub has_masked_code: bool,
}

/// The code in a run folder, by the hash in its file's name.
pub(crate) fn code_files(run: &Path, left_out: &[String]) -> BTreeMap<ShaderHash, String> {
    let names =
        layout::files_in(run).into_iter().filter(|it| layout::is_data_file(it) && !left_out.contains(it));
    names.filter_map(|it| Some((named_hash(&it)?, it))).collect()
}

pub(crate) fn read_code(path: &Path) -> io::Result<Vec<u8>> {
    let mut code = Vec::new();
    File::open(path)?.take(MAX_CODE_SIZE + 1).read_to_end(&mut code)?;
    if code.len() as u64 > MAX_CODE_SIZE { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(code) }
}

impl KeptCalls {
    pub fn read(run: &Path, has_ended: bool) -> Result<Self> {
        Self::read_without(run, has_ended, &[])
    }

    /// The code in those files counts as not kept.
    pub(crate) fn read_without(run: &Path, has_ended: bool, left_out: &[String]) -> Result<Self> {
        let (mut this, files, own) = (Self::default(), code_files(run, left_out), OwnFiles::read(run));
        let (mut objects, mut hashes) = (HashMap::new(), HashMap::new());
        let mut hash_now = |named: ShaderHash| {
            *hashes.entry(named).or_insert_with(|| {
                let Some((name, code)) =
                    files.get(&named).and_then(|it| Some((it, read_code(&run.join(it)).ok()?)))
                else {
                    return named;
                };
                let hash = own.hash_of_code(name, &code);
                this.has_masked_code |= hash != ShaderHash::of(&code);
                this.code.insert(hash, run.join(name));
                hash
            })
        };
        for line in layout::read_growing(run, CALLS, has_ended)? {
            match line {
                CallLine::Object { key, info } => {
                    let mut info = Structure::from_typed_json(&info)
                        .map_err(|why| format!("{CALLS}: object {key}: {why}"))?;
                    info.change_each(&mut |structure| {
                        for value in &mut structure.values {
                            if let Value::Code(code) = value {
                                code.hash = hash_now(code.hash);
                            }
                        }
                    });
                    objects.insert(key.0, Object::new(info, &mut |_, key| objects.get(&key).cloned()));
                }
                CallLine::Call { command, device, objects: keys, in_flight } => {
                    let call = WholeCall { command, objects: keys.iter().map(|it| it.0).collect() }
                        .look_up(&objects);
                    let call =
                        call.ok_or(format!("{CALLS}: a call names an object that no line before it has"))?;
                    this.calls.push(KeptCall { device, call, in_flight });
                }
            }
        }
        Ok(this)
    }
}

impl CodeStore for KeptCalls {
    fn reader(&self, hash: ShaderHash) -> Option<CodeReader> {
        let path = self.code.get(&hash)?.clone();
        Some(Arc::new(move || read_code(&path)))
    }
}
