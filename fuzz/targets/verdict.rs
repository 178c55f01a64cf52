//! Any module and any withdrawn complaint, through the edits that set such a complaint aside.
#![no_main]

use spvguard_check::validator::{self, Complaint, Response, Validator, Version};

/// Makes its complaint once, and passes every copy.
struct Scripted(Option<Complaint>);

impl Validator for Scripted {
    type Failure = ();

    fn version(&self) -> Option<Version> {
        Some(Version::BUILT_IN)
    }

    fn run(&mut self, words: &[u32]) -> Result<Response, ()> {
        assert!(spirv::is_whole(words), "an edit broke the module");
        Ok(self.0.take().map_or(Response::valid(""), Response::from))
    }

    fn is_crash((): &()) -> bool {
        false
    }
}

libfuzzer_sys::fuzz_target!(|code: &[u8]| {
    let words = spirv::words(code);
    if !spirv::is_whole(&words) {
        return;
    }
    // No check reads the header's generator, so it is free to pick the place.
    let instruction = Some(words[2] as usize % (spirv::Module::read(&words).instructions.len() + 1));
    for phrase in validator::withdrawn_phrases().chain(["Invalid opcode: 1"]) {
        let complaint = Complaint { text: format!("{phrase} '2[%a]'"), instruction };
        _ = validator::verdict(&words, &mut Scripted(Some(complaint)));
    }
});
