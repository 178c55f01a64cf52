//! How results are printed.

use spvguard_calls::text::Printable;
use spvguard_report::outcome::Outcome;

use crate::Result;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    /// The lines of findings.jsonl
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// JUnit XML, with a test for each file
    Junit,
}

/// For a command that prints no findings.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum TextOrJson {
    #[default]
    Text,
    Json,
}

impl Format {
    /// `None` for text, which each command lays out in its own way.
    pub fn render(self, outcome: &Outcome) -> Result<Option<String>> {
        Ok(match self {
            Self::Text => None,
            Self::Json => Some(outcome.to_json()),
            Self::Sarif => Some(outcome.to_sarif()?),
            Self::Junit => Some(outcome.to_junit()?),
        })
    }
}

/// A line for people, which must stay out of the formats for programs.
pub fn tell(format: Format, line: &str) -> Result<()> {
    if format == Format::Text {
        return crate::show(&format!("{}\n", Printable(line)));
    }
    crate::say(line);
    Ok(())
}
