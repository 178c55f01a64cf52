//! What is left of a message without its ids, numbers and names. One compiler bug gives one pattern.

/// Quoted names, `%ids` and numbers each become one mark. A number inside a word, as in `Int64`, stays.
pub fn pattern(message: &str) -> String {
    let (mut pattern, mut rest) = (String::new(), message);
    while !rest.is_empty() {
        let (length, mark) = first_token(rest, pattern.chars().next_back().is_none_or(char::is_whitespace));
        pattern += mark.unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    pattern
}

/// Its length, and the mark that replaces it.
fn first_token(text: &str, follows_space: bool) -> (usize, Option<&'static str>) {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let first = text.chars().next().unwrap_or_default();
    let tail = &text[first.len_utf8()..];
    let run = |is_part: &dyn Fn(char) -> bool| {
        first.len_utf8() + tail.find(|it| !is_part(it)).unwrap_or(tail.len())
    };
    // Punctuation at the end belongs to the sentence.
    let trimmed = |length: usize| text[..length].trim_end_matches([',', '.', ':']).len();
    let is_negative = first == '-' && follows_space && tail.starts_with(|it: char| it.is_ascii_digit());
    match first {
        '"' if tail.contains('"') => (run(&|it| it != '"') + 1, Some("\"_\"")),
        '\'' if follows_space && tail.contains('\'') => (run(&|it| it != '\'') + 1, Some("'_'")),
        '%' => (trimmed(run(&|it| !it.is_whitespace())), Some("%_")),
        _ if first.is_ascii_digit() || is_negative => {
            (trimmed(run(&|it| is_word(it) || ",.".contains(it))), Some("#"))
        }
        _ if is_word(first) => (run(&is_word), None),
        _ => (first.len_utf8(), None),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::pattern;

    #[test]
    fn ids_numbers_and_names_go_and_the_fault_stays() {
        for (message, left) in [
            ("Pointer <id> '12[%flag]'s type is not '9[%true]'s.", "Pointer <id> '_'s type is not '_'s."),
            ("needs 33,792 bytes, or 8x8x1, at -4.", "needs # bytes, or #, at #."),
            ("%type.Light(vf3; in \"é 1\" uses Int64", "%_ in \"_\" uses Int64"),
        ] {
            assert_eq!(pattern(message), left);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_numbers_in_any_text_play_no_part(before in "[ é'\"%.,a-]{0,9}", after in "[ é'\"%.,a-]{0,9}", numbers: [i32; 2]) {
            let [first, second] = numbers.map(|number| pattern(&format!("{before} {number} {after}")));
            prop_assert_eq!(first, second);
        }
    }
}
