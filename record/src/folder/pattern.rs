//! What is left of a message without its ids, numbers and names. One compiler bug gives one pattern.

/// Quoted text, `%ids` and numbers each become one mark. A number inside a word, as in `Int64`, stays.
pub fn pattern(message: &str) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut pattern, mut rest) = (String::new(), message);
    while let Some(first) = rest.chars().next() {
        let run = |is_part: &dyn Fn(char) -> bool| {
            first.len_utf8()
                + rest[first.len_utf8()..].find(|it| !is_part(it)).unwrap_or(rest.len() - first.len_utf8())
        };
        let (length, mark) = match first {
            '"' => (rest[1..].find('"').map_or(1, |end| end + 2), Some("\"_\"")),
            '%' => (run(&is_word), Some("%_")),
            '0'..='9' => (run(&|it| is_word(it) || ",.".contains(it)), Some("#")),
            _ if is_word(first) => (run(&is_word), None),
            _ => (first.len_utf8(), None),
        };
        // A comma or a point at a number's end belongs to the sentence.
        let length =
            if mark == Some("#") { rest[..length].trim_end_matches([',', '.']).len() } else { length };
        pattern += mark.unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    pattern
}
