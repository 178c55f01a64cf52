//! The calls of a run folder, read back.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spvguard_calls::model::{Structure, Value};
use spvguard_calls::{CodeReader, CodeStore, MAX_CODE_SIZE, Object, ShaderHash, WholeCall};

use super::{CallLine, KeptCall};
use crate::contents::own_files;
use crate::layout::{CALLS, CODE, SHADERS, read_lines};
use crate::{Result, dumped_shader};

/// Code goes by the hash that it has now, since a report may have masked a path in it, or a user repaired it.
#[derive(Default)]
pub struct KeptCalls {
    pub calls: Vec<KeptCall>,
    /// The file of each shader that a call has.
    pub code: BTreeMap<ShaderHash, PathBuf>,
}

/// The code in a run folder, by the hash in its file's name.
pub(crate) fn code_files(run: &Path) -> BTreeMap<ShaderHash, PathBuf> {
    let others = own_files(&run.join(CODE))
        .into_iter()
        .filter_map(|it| Some((it.file_stem()?.to_str()?.parse().ok()?, it)));
    let dumps = own_files(&run.join(SHADERS)).into_iter().filter_map(|it| Some((dumped_shader(&it)?, it)));
    others.chain(dumps).filter(|it| it.1.extension().is_some_and(|it| it == "spv")).collect()
}

pub(crate) fn read_code(path: &Path) -> io::Result<Vec<u8>> {
    let mut code = Vec::new();
    File::open(path)?.take(MAX_CODE_SIZE + 1).read_to_end(&mut code)?;
    if code.len() as u64 > MAX_CODE_SIZE { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(code) }
}

/// The checker of a run that has not ended may be in the middle of a line.
fn lines(run: &Path, has_ended: bool) -> Result<Vec<CallLine>> {
    let mut bytes = match fs::read(run.join(CALLS)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes?,
    };
    if !has_ended {
        bytes.truncate(memchr::memrchr(b'\n', &bytes).unwrap_or(0));
    }
    Ok(read_lines(&bytes).map_err(|error| format!("{CALLS}: {error}"))?)
}

impl KeptCalls {
    /// The hash that findings call this code by.
    pub(crate) fn name_of(&self, hash: ShaderHash) -> ShaderHash {
        self.code
            .get(&hash)
            .and_then(|file| file.file_name()?.to_str()?.split('.').next()?.parse().ok())
            .unwrap_or(hash)
    }

    pub fn read(run: &Path, has_ended: bool) -> Result<Self> {
        let (mut this, files) = (Self::default(), code_files(run));
        let (mut objects, mut hashes) = (HashMap::new(), HashMap::new());
        let mut hash_now = |named: ShaderHash| {
            *hashes.entry(named).or_insert_with(|| {
                let Some((path, code)) = files.get(&named).and_then(|it| Some((it, read_code(it).ok()?)))
                else {
                    return named;
                };
                this.code.insert(ShaderHash::of(&code), path.clone());
                ShaderHash::of(&code)
            })
        };
        for line in lines(run, has_ended)? {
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
