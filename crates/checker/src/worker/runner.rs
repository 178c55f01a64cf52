//! A worker's own side: it takes one step after another, and keeps the libraries that it has loaded.

use spvguard_check::rules::bound::Needs;
use spvguard_check::validator::Library;

use super::protocol::{LibraryPath, Reply, Step, Task, ValidatorInfo};
use super::rules::RuleRunner;
use crate::item::packed;

#[derive(Default)]
pub struct Runner {
    libraries: Vec<(LibraryPath, Library)>,
    rules: RuleRunner,
}

impl Runner {
    pub fn take(&mut self, (step, code): Task) -> Reply {
        let words = spirv::words(&code);
        let output = match step {
            Step::Rules { set, route, hazards, gpus } => {
                gpus.inspect(|it| self.rules.use_gpus(it));
                packed(&self.rules.apply(&set, &code, &words, route, hazards))
            }
            Step::Change(recipe, path) => {
                let inline = |words: &[u32]| self.library(path).ok()?.inline(words);
                packed(&spvguard_rewrite::change(&spirv::Module::read(&words), &recipe, inline))
            }
            Step::Reflect(shader, stage, are_robust) => {
                packed(&Needs::of(shader, &spirv::Module::read(&words), &stage, are_robust))
            }
            Step::Describe(path) => {
                let library = self.library(path)?;
                let (version, has_optimizer) = (library.version(), library.has_optimizer());
                packed(&ValidatorInfo {
                    version,
                    has_optimizer,
                    takes_descriptor_layouts: library.takes_descriptor_layouts(),
                })
            }
            Step::Validate(path, options) => packed(&self.library(path)?.validate(&words, &options)?),
            Step::Freeze(path, options) => packed(&self.library(path)?.freeze(&words, &options)),
            // The built-in one goes first, since every later release can assemble its names.
            Step::Disassemble(path) => match self.library(None)?.disassemble(&words) {
                None if path.is_some() => packed(&self.library(path)?.disassemble(&words)),
                text => packed(&text),
            },
            Step::Assemble(path, target_env) => {
                packed(&self.library(path)?.assemble(&String::from_utf8_lossy(&code), &target_env)?)
            }
        };
        Ok(output.into())
    }

    fn library(&mut self, path: LibraryPath) -> Result<&Library, String> {
        let index = self.libraries.iter().position(|it| it.0 == path).unwrap_or(self.libraries.len());
        if index == self.libraries.len() {
            let library =
                path.as_ref().map_or_else(|| Ok(Library::built_in()), |it| Library::load(it.as_ref()))?;
            self.libraries.push((path, library));
        }
        Ok(&self.libraries[index].1)
    }
}
