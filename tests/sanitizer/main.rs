//! Shaders that run under the sanitizer, through the real loader.

mod bound;
mod cases;
mod code;
mod corpus;
mod hazards;
mod mutants;
mod reports;
mod rewrites;
mod routes;
mod slang;
mod twins;

mod prelude {
    pub use std::fs;

    pub use serde_json::{Value, json};
    pub use spvguard_tests::game::Game;
    pub use spvguard_tests::gpu::Setup;
    pub use spvguard_tests::run::{Run, short_id};
    pub use spvguard_tests::running::{Data, Program, Route, Runner};
    pub use spvguard_tests::{glsl, hash, machine};

    /// It needs the current lavapipe, since older ones end every loop by themselves.
    pub fn sanitizing(kinds: &str) -> Option<Game> {
        machine::current_stack()
            .map(|_| Game::new().set("SPVGUARD_SANITIZE", kinds).set("SPVGUARD_HAZARDS", "off"))
    }

    pub fn push(value: u32) -> Data {
        Data::parse(&format!("--push {value}"))
    }

    /// The text of the source line that a finding names first.
    pub fn line_of(finding: &Value) -> &str {
        finding["locations"][0]["source"]["text"].as_str().unwrap_or_default()
    }

    /// How many stages were sanitized. It fails unless all were, and in whole.
    #[track_caller]
    pub fn sanitized_stages(run: &Run) -> u64 {
        let totals = &run.summary()["sanitizer"];
        assert!(
            totals["not_sanitized"] == json!({}) && totals["in_part"] == json!({}),
            "{totals}\n{}",
            run.stderr()
        );
        totals["sanitized"].as_u64().unwrap()
    }
}
