//! Puts the user's shaders in the place of the program's.
//!
//! A module gets its debug name after the driver has its code. So a module that is replaced by that name stays as it is,
//! and stages get a module of ours in its place.

use std::path::Path;

use foldhash::HashMap;
use spvguard_calls::capture::{Salt, StagePlace, Substitutes};
use spvguard_calls::{BorrowedCode, Handle};
use spvguard_journal::Record;
use spvguard_os::sync::Mutex;
use spvguard_run::recorder::Recorder;
use spvguard_run::replacements::{Original, Replacements};

pub struct Replacer {
    recorder: &'static Recorder,
    replacements: &'static Replacements,
    /// The live modules that have no debug name yet, where a file may be for a name.
    unnamed: Mutex<HashMap<Handle, Original>>,
    /// Our module for each of the program's that has one.
    substitutes: Mutex<HashMap<Handle, Handle>>,
}

impl Replacer {
    /// `None` where the user replaces no shader.
    pub fn new(recorder: &'static Recorder) -> Option<Self> {
        let replacements = recorder.replacements.as_ref()?;
        Some(Self { recorder, replacements, unnamed: Mutex::default(), substitutes: Mutex::default() })
    }

    pub fn salt(&self) -> Salt {
        self.replacements.salt
    }

    pub fn add_module(&self, module: Handle, code: &[u8]) {
        if self.replacements.has_names() {
            let original = Original::of(BorrowedCode::new(code));
            self.unnamed.lock().insert(module, original);
        }
    }

    /// Gives the code for a substitute. Only a module's first name counts.
    pub fn name_module(&self, module: Handle, name: &str) -> Option<&'static [u32]> {
        let original = self.unnamed.lock().remove(&module)?;
        self.replacements.find_late(&original, name, &|file| self.note_use(file))
    }

    pub fn add_substitute(&self, module: Handle, substitute: Handle) {
        self.unnamed.lock().remove(&substitute);
        self.substitutes.lock().insert(module, substitute);
    }

    pub fn substitute(&self, module: Handle) -> Option<Handle> {
        self.substitutes.lock().get(&module).copied()
    }

    /// Gives the module's substitute, for the caller to destroy.
    pub fn remove_module(&self, module: Handle) -> Option<Handle> {
        self.unnamed.lock().remove(&module);
        self.substitutes.lock().remove(&module)
    }

    fn note_use(&self, file: &Path) {
        self.recorder.record(&Record::Replaced(file.display().to_string()));
    }
}

impl Substitutes<'static> for Replacer {
    fn code(
        &self,
        _: Option<StagePlace>,
        original: BorrowedCode,
        name: Option<&str>,
    ) -> Option<&'static [u32]> {
        self.replacements.find(original, name, &|file| self.note_use(file))
    }

    fn module(&self, _: StagePlace, original: Handle) -> Option<Handle> {
        self.substitute(original)
    }
}
