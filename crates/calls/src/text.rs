//! Text that comes from a shader or a program stays text.

use std::fmt::{self, Write};

/// The log's file in a run folder.
pub const LOG: &str = "spvguard.log";
/// The `tracing` target of lines that would flood a terminal. They go only to files.
pub const REPEATS: &str = "repeats";

/// Shows a value on one line, with whatever could steer a terminal spelled out.
pub struct Printable<T>(pub T);

impl<T: fmt::Display> fmt::Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = self.0.to_string();
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return f.write_str(&text);
        }
        text.chars().try_for_each(|letter| match letter {
            '"' | '\'' | '\\' => f.write_char(letter),
            _ if letter.is_alphanumeric() => f.write_char(letter),
            _ => write!(f, "{}", letter.escape_debug()),
        })
    }
}

/// A text file's content: UTF-8, or what its byte order mark says.
pub fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\0') {
        Err("it is not text, or is UTF-16 without a byte order mark")
    } else {
        Ok(text.into())
    }
}

/// Cuts the text after `limit` letters, and marks the cut.
pub fn clipped(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or(text.into(), |(end, _)| format!("{}...", &text[..end]))
}

pub fn read(file: &std::path::Path) -> std::io::Result<String> {
    decode(&std::fs::read(file)?).map_err(std::io::Error::other)
}

/// Shows a number with commas between its thousands.
#[derive(Clone, Copy)]
pub struct Count(pub u64);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            u64::MAX => f.write_str("2^64 or more"),
            0..1000 => write!(f, "{}", self.0),
            _ => write!(f, "{},{:03}", Self(self.0 / 1000), self.0 % 1000),
        }
    }
}

/// "1 shader", "1,200 shaders".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", Count(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_ends_are_spelled_out() {
        let shown = Printable("é \"a\"\x1b[2J\r\n\u{202e}\u{9b}").to_string();
        assert_eq!(shown, r#"é "a"\u{1b}[2J\r\n\u{202e}\u{9b}"#);
    }

    #[test]
    fn clipping_keeps_whole_letters() {
        assert_eq!([clipped("ééé", 2), clipped("ééé", 3)], ["éé...", "ééé"]);
    }
}
