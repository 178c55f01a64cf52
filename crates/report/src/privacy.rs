//! Takes people's names out of a report: home folders of any user, and this user's names wherever they stand.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use regex::bytes::{Captures, Regex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use spvguard_os as os;

use crate::Result;

const MARK: u8 = b'~';
/// A disassembly doubles its backslashes, and Wine spells Linux's paths with them.
const SEPARATOR: &str = r"[/\\]+";
/// One word of a folder's name.
const WORD: &str = r#"[^/\\"\x00-\x20]+"#;
/// As a user's name, such a word is masked only in paths. Anywhere else it is the shader's own.
const COMMON_WORDS: [&str; 3] = ["main", "root", "user"];
const SHORTEST_NAME: usize = 4;
/// Members of JSON that hold our own words, or base64, where a match is chance and a change would be damage.
const NO_FREE_TEXT: [&str; 14] = [
    "capabilities",
    "command",
    "data",
    "device",
    "ended",
    "id",
    "identifier",
    "outcome",
    "route",
    "severity",
    "stage",
    "verdict",
    "via",
    "what",
];

#[derive(Clone)]
pub struct Mask {
    /// Each match may end in a separator, which stays.
    homes: Regex,
    names: Option<Regex>,
    quoted: Regex,
}

/// Whether a name in this code may have been masked.
pub(crate) fn is_masked(code: &[u8]) -> bool {
    memchr::memmem::find(code, &[MARK; SHORTEST_NAME]).is_some()
}

impl Mask {
    pub fn of_this_user() -> Result<Self> {
        Self::of_user(std::env::home_dir(), os::user_names())
    }

    pub fn of_user(home: Option<PathBuf>, names: Vec<String>) -> Result<Self> {
        let homes = Vec::from_iter(home.iter().flat_map(|it| it.canonicalize()).chain(home.clone()));
        Self::new(&homes, names)
    }

    fn new(homes: &[PathBuf], mut names: Vec<String>) -> Result<Self> {
        names.retain(|it| !it.trim().is_empty());
        // The longest goes first, since a full name may begin with the login name.
        names.sort_by_key(|it| std::cmp::Reverse(it.len()));
        let names = Vec::from_iter(names.iter().map(|it| regex::escape(it.trim())));
        let own = homes.iter().filter_map(|it| spelled(it)).map(|it| format!(r"(?u:{it})(?:[/\\]|\b|$)"));
        let homes = Vec::from_iter(own.chain(any_home())).join("|");
        Ok(Self {
            homes: Regex::new(&format!(r"(?-u)(?:\b[A-Za-z]:)?(?:{homes})"))?,
            names: (!names.is_empty())
                .then(|| Regex::new(&format!("(?i){}", names.join("|"))))
                .transpose()?,
            quoted: Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*""#)?,
        })
    }

    pub fn text(&self, text: &[u8]) -> Vec<u8> {
        self.without_names(self.without_homes(text, |_| 1))
    }

    /// Keeps every length, so that the module stays whole.
    pub fn code(&self, code: &[u8]) -> Vec<u8> {
        self.without_names(self.without_homes(code, |length| length))
    }

    /// Only its strings are changed, so that it still assembles.
    pub fn assembly(&self, text: &[u8]) -> Vec<u8> {
        self.quoted.replace_all(text, |found: &Captures| self.text(&found[0])).into()
    }

    pub fn data<T: Serialize + DeserializeOwned>(&self, data: &T) -> Result<T> {
        Ok(serde_json::from_value(self.json(data)?)?)
    }

    pub fn json(&self, data: &impl Serialize) -> Result<Value> {
        let mut value = serde_json::to_value(data)?;
        self.mask_value(&mut value, true);
        Ok(value)
    }

    fn mask_value(&self, value: &mut Value, is_free_text: bool) {
        match value {
            // The first is one of Vulkan's constants, and the second a dump.
            Value::String(text)
                if !is_free_text || text.starts_with("VK_") || crate::layout::is_run_file(text) => {}
            Value::String(text) => *text = String::from_utf8_lossy(&self.text(text.as_bytes())).into(),
            Value::Array(items) => items.iter_mut().for_each(|it| self.mask_value(it, is_free_text)),
            Value::Object(fields) => {
                fields
                    .iter_mut()
                    .for_each(|(key, it)| self.mask_value(it, !NO_FREE_TEXT.contains(&key.as_str())));
            }
            _ => {}
        }
    }

    fn without_homes(&self, text: &[u8], marks_for: fn(usize) -> usize) -> Vec<u8> {
        let masked = self.homes.replace_all(text, |found: &Captures| {
            let (path, end) =
                found[0].split_at(found[0].len() - usize::from(found[0].last().is_some_and(is_separator)));
            [&vec![MARK; marks_for(path.len())], end].concat()
        });
        masked.into()
    }

    /// At the same length everywhere, so that an entry point and its stage still agree on their name.
    fn without_names(&self, mut text: Vec<u8>) -> Vec<u8> {
        let found = self.names.iter().flat_map(|it| it.find_iter(&text)).map(|it| it.range());
        Vec::from_iter(found.filter(|it| is_name(&text, it))).into_iter().for_each(|it| text[it].fill(MARK));
        text
    }
}

/// False inside a longer word, and for a common word outside a path.
fn is_name(text: &[u8], place: &Range<usize>) -> bool {
    let (before, word, after) = (text[..place.start].last(), &text[place.clone()], text.get(place.end));
    let is_common =
        word.len() < SHORTEST_NAME || COMMON_WORDS.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()));
    match is_common {
        true => before.is_some_and(is_separator) && after.is_some_and(is_separator),
        false => ![before, after].into_iter().flatten().any(u8::is_ascii_alphabetic),
    }
}

fn is_separator(byte: &u8) -> bool {
    b"/\\".contains(byte)
}

/// With any separators. `None` for the root.
fn spelled(home: &Path) -> Option<String> {
    let names = home.components().filter(|it| matches!(it, Component::Normal(_)));
    let names = names.map(|it| format!("{SEPARATOR}{}", regex::escape(&it.as_os_str().to_string_lossy())));
    names.reduce(|path, name| path + &name)
}

/// A run or a shader may come from another user or system.
fn any_home() -> [String; 4] {
    let with_spaces = format!(r"{WORD}(?: {WORD})*");
    [
        // Samba and SSSD put the domain first, in capitals or with dots.
        format!(
            r"{SEPARATOR}home{SEPARATOR}(?:[A-Z][A-Z0-9_-]+|[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|edu|local|lan)){SEPARATOR}{WORD}[/\\]"
        ),
        // Windows names often have spaces, so with no separator after one, the rest of its string goes.
        format!(r"{SEPARATOR}(?i:users){SEPARATOR}{with_spaces}[/\\]?"),
        format!(r"{SEPARATOR}(?i:home){SEPARATOR}(?:{WORD}(?: {WORD}){{1,2}}[/\\]|{WORD}[/\\]?)"),
        // Only at the start of a path, since a project may have a folder `media` of its own.
        format!(r"(?:\B|\b[A-Za-z]:)(?:{SEPARATOR}run)?{SEPARATOR}media{SEPARATOR}{WORD}[/\\]"),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_masks(mask: &Mask, cases: &[(&str, &str)]) {
        for (text, left) in cases {
            assert_eq!(String::from_utf8_lossy(&mask.text(text.as_bytes())), *left);
            assert_eq!(mask.code(text.as_bytes()).len(), text.len());
        }
    }

    #[test]
    fn any_home_goes_and_the_rest_of_its_path_stays() {
        let mask = Mask::new(&["/srv/zoë k".into(), "/".into()], Vec::new()).unwrap();
        assert_masks(
            &mask,
            &[
                ("in /srv/zoë k/a.spv, /srv/zoë kay", "in ~/a.spv, /srv/zoë kay"),
                ("/home/ann/src/a.glsl:3 and /home/ann", "~/src/a.glsl:3 and ~"),
                (r#""C:\\Users\\Ann Lee\\a.hlsl" Z:\home\ann\b"#, r#""~\\a.hlsl" ~\b"#),
                (r#"C:\Users\Ana Maria de la Cruz\a.hlsl, "C:\Users\Ann Lee""#, r#"~\a.hlsl, "~""#),
                ("/run/media/ann/card/a in /media/ann/usb/b", "~/card/a in ~/usb/b"),
                (r"Z:\run\media\ann\card", r"~\card"),
                ("/home/CORP/ann/a /home/ad.corp.com/ann/b", "~/a ~/b"),
                ("/usr/share/homes/a game/media/shaders/b", "/usr/share/homes/a game/media/shaders/b"),
            ],
        );
        assert_eq!(mask.code(b"\xff/home/ann/a\0\0"), b"\xff~~~~~~~~~/a\0\0");
    }

    #[test]
    fn the_users_names_go_wherever_they_stand() {
        let mask = Mask::new(&[], ["mark", "Mark Twain", "max", "main"].map(String::from).into()).unwrap();
        assert_masks(
            &mask,
            &[
                ("/mnt/mark/a by MARK, mark@box, build_mark2", "/mnt/~~~~/a by ~~~~, ~~~~@box, build_~~~~2"),
                ("(c) Mark Twain; benchmark marker", "(c) ~~~~~~~~~~; benchmark marker"),
                ("x/max(a, b) in main, /data/max/a", "x/max(a, b) in main, /data/~~~/a"),
            ],
        );
        assert_eq!(mask.assembly(br#"OpName %mark "\"mark\"""#), br#"OpName %mark "\"~~~~\"""#);
        let json = serde_json::json!({"stage": "mark", "label": "mark", "device": {"label": ["mark"]}});
        assert_eq!(
            mask.json(&json).unwrap(),
            serde_json::json!({"stage": "mark", "label": "~~~~", "device": {"label": ["~~~~"]}})
        );
    }
}
