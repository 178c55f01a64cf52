//! What only the built-in validator complains of is no error, and hides none.

use std::fs;
use std::process::Command;

use spvguard_check::spirv;
use spvguard_check::validator::{Library, Options, Response, Validator, Validity, Version, verdict};
use spvguard_tests::machine;
use spvguard_tests::shell::Said;

use crate::case;

const TARGET: [&str; 2] = ["--target-env", "vulkan1.3"];

struct BuiltIn;

impl Validator for BuiltIn {
    type Failure = String;

    fn version(&self) -> Option<Version> {
        Some(Version::BUILT_IN)
    }

    fn run(&mut self, words: &[u32]) -> Result<Response, String> {
        Library::built_in()
            .validate(words, &Options::default().with_arguments(&TARGET.map(String::from)).unwrap())
    }

    fn is_crash(_: &String) -> bool {
        false
    }
}

fn cases() -> Vec<case::Case> {
    case::parse(&fs::read_to_string(machine::root().join("tests/rules/withdrawn.txt")).unwrap())
}

#[test]
fn a_withdrawn_complaint_is_no_error_and_its_faulty_twin_is_one() {
    let failures = cases().into_iter().filter_map(|case| {
        let [faulty, correct] = [&case.faulty, &case.correct].map(|it| spirv::words(&it.stages[0].code));
        let is_refused = BuiltIn.run(&correct).unwrap().complaint.is_some();
        let verdicts = [faulty, correct].map(|words| verdict(&words, &mut BuiltIn).unwrap().validity);
        let is_right = match &verdicts {
            [Validity::Invalid(_), Validity::Valid] => case.ids.contains("valid"),
            [Validity::Invalid(_), Validity::TooNew(_)] => case.ids.contains("unchecked"),
            _ => false,
        };
        (!is_refused || !is_right).then(|| format!("{}\n  refused: {is_refused}, {verdicts:?}\n", case.text))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn a_current_validator_agrees_with_the_cases() {
    let Some(carried) = machine::carried_validator() else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut failures = String::new();
    for case in cases() {
        for (scene, code) in [(&case.faulty, 1), (&case.correct, 0)] {
            fs::write(&file, &scene.stages[0].code).unwrap();
            let said = Said::by(Command::new(carried.join("bin/spirv-val")).args(TARGET).arg(file.path()));
            failures.extend(
                (said.code != Some(code))
                    .then(|| format!("{}\n  wanted {code}: {}\n", case.text, said.stderr)),
            );
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
