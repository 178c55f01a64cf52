//! A shader with a fault, and its correct twin, in one text.
//!
//! `{faulty|correct}` marks where the two differ, and `$NAME` stands for a `const` of the same `cases!`.
//! Statements are assembly, or start with `@` and set the scene: see `assembly` and `scene`.

use serde_json::Value;
use spvguard_check::Severity;

use crate::assembly::twins;
use crate::scene::Scene;

pub struct Case<T> {
    pub name: &'static str,
    pub text: &'static str,
    pub snippets: &'static [(&'static str, &'static str)],
    pub expected: T,
}

impl<T> Case<T> {
    /// The faulty one first.
    pub fn twins(&self) -> [Scene; 2] {
        let mut text = self.text.to_owned();
        while let Some((before, after)) = text.split_once('$') {
            let fitting = self.snippets.iter().filter(|it| after.starts_with(it.0));
            let (name, snippet) =
                fitting.max_by_key(|it| it.0.len()).unwrap_or_else(|| panic!("no ${after}"));
            text = [before, snippet, &after[name.len()..]].concat();
        }
        twins(&text).map(|text| Scene::parse(&text))
    }
}

/// One finding of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Expected<Text = &'static str> {
    pub severity: Severity,
    pub id: Text,
    pub stage: Text,
    /// Its first instruction. Empty for a finding about the call.
    pub place: Text,
}

const fn finding(severity: Severity, id: &'static str) -> Expected {
    Expected { severity, id, stage: "compute", place: "" }
}

pub const fn error(id: &'static str) -> Expected {
    finding(Severity::Error, id)
}

pub const fn warning(id: &'static str) -> Expected {
    finding(Severity::Warning, id)
}

pub const fn unchecked(id: &'static str) -> Expected {
    finding(Severity::Unchecked, id)
}

impl Expected {
    /// Where it is not compute.
    pub const fn stage(self, stage: &'static str) -> Self {
        Self { stage, ..self }
    }

    pub const fn at(self, place: &'static str) -> Self {
        Self { place, ..self }
    }
}

/// Fails unless these are the expected findings, in any order. What only a newer validator could judge is left out.
#[track_caller]
pub fn assert_same(found: &[Value], expected: &[Expected], context: &str) {
    fn text(value: &Value) -> &str {
        value.as_str().unwrap_or_default()
    }
    let read = |it| {
        let it: &Value = it;
        let severity = serde_json::from_value(it["severity"].clone()).unwrap();
        Expected {
            severity,
            id: text(&it["id"]),
            stage: text(&it["stage"]),
            place: text(&it["locations"][0]["text"]),
        }
    };
    let mut found: Vec<_> =
        found.iter().map(read).filter(|it| it.id != "SPVGUARD-newer-than-validator").collect();
    let mut expected: Vec<Expected<&str>> = expected.into();
    found.sort();
    expected.sort();
    assert_eq!(found, expected, "{context}");
}

/// Declares `CASES`. The calling crate's `test_of!` may make a test of each, which hands it to the named function.
#[macro_export]
macro_rules! cases {
    (
        expect $type:ty, by $assert:path;
        $($(const $snippet:ident = $definition:literal;)* test $name:ident: $text:literal => $expected:expr;)+
    ) => {
        const SNIPPETS: &[(&str, &str)] = &[$($((stringify!($snippet), $definition),)*)+];
        pub const CASES: &[Case<$type>] =
            &[$(Case { name: stringify!($name), text: $text, snippets: SNIPPETS, expected: $expected }),+];
        $(test_of!($name, $assert);)+
    };
}
