//! Takes home folders out of a report, since their names are people's.

use std::borrow::Cow;
use std::env;
use std::path::{Component, Path};

use regex::bytes::{Captures, Regex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Result;
use crate::calls::CallLine;

/// A disassembly doubles its backslashes, and Wine spells Linux's paths with them.
const SEPARATOR: &str = r"[/\\]+";
/// A run or a shader may come from another user or system. A name with spaces ends at a separator.
const ANY_HOME: &str = r#"(?i:[/\\]+(?:home|users)[/\\]+(?:[^/\\"\x00-\x20]+(?: [^/\\"\x00-\x20]+){1,2}[/\\]|[^/\\"\x00-\x20]+[/\\]?))"#;

#[derive(Clone)]
pub struct Homes(Regex);

impl Homes {
    pub fn new() -> Result<Self> {
        let own = env::home_dir();
        let resolved = own.as_ref().and_then(|it| it.canonicalize().ok());
        Self::with(own.iter().chain(&resolved).map(|it| it.as_path()))
    }

    fn with<'p>(own: impl Iterator<Item = &'p Path>) -> Result<Self> {
        let spelled = own.filter_map(|home| {
            let names = home.components().filter(|it| matches!(it, Component::Normal(_)));
            let names =
                names.map(|it| format!("{SEPARATOR}{}", regex::escape(&it.as_os_str().to_string_lossy())));
            Some(format!(r"(?u:{})(?:[/\\]|\b|$)", names.reduce(|path, name| path + &name)?))
        });
        let any = spelled.chain([ANY_HOME.into()]).collect::<Vec<_>>().join("|");
        Ok(Self(Regex::new(&format!(r"(?-u)(?:\b[A-Za-z]:)?(?:{any})"))?))
    }

    pub fn out_of_text<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        self.0.replace_all(text, |found: &Captures| [b"~", closing(&found[0])].concat())
    }

    /// Keeps every length, so that the module stays whole.
    pub fn out_of_code<'c>(&self, code: &'c [u8]) -> Cow<'c, [u8]> {
        self.0.replace_all(code, |found: &Captures| {
            let end = closing(&found[0]);
            [&vec![b'~'; found[0].len() - end.len()], end].concat()
        })
    }

    pub fn out_of<T: Serialize + DeserializeOwned>(&self, data: &T) -> Result<T> {
        let mut value = serde_json::to_value(data)?;
        self.out_of_value(&mut value);
        Ok(serde_json::from_value(value)?)
    }

    /// Specialization data is base64, where a match is chance and a change would be damage.
    pub(crate) fn out_of_call(&self, line: &CallLine) -> Result<Value> {
        fn names(value: &mut Value, mask: &impl Fn(&mut Value)) {
            match value {
                Value::Array(items) => items.iter_mut().for_each(|it| names(it, mask)),
                Value::Object(fields) => fields
                    .iter_mut()
                    .filter(|it| !["data", "identifier"].contains(&it.0.as_str()))
                    .for_each(|it| names(it.1, mask)),
                other => mask(other),
            }
        }
        let mut value = serde_json::to_value(line)?;
        names(&mut value, &|it| self.out_of_value(it));
        Ok(value)
    }

    fn out_of_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(changed) = self.out_of_text(text.as_bytes()) {
                    *text = String::from_utf8_lossy(&changed).into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|it| self.out_of_value(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.out_of_value(it)),
            _ => {}
        }
    }
}

/// The separator at the end of a match, if it has one.
fn closing(found: &[u8]) -> &[u8] {
    &found[found.len() - usize::from(found.ends_with(b"/") || found.ends_with(b"\\"))..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_home_goes_and_the_rest_of_its_path_stays() {
        let homes = Homes::with(["/srv/zoë k", "/"].into_iter().map(Path::new)).unwrap();
        for (text, left) in [
            ("in /srv/zoë k/a.spv, /srv/zoë kay", "in ~/a.spv, /srv/zoë kay"),
            ("/home/ann/src/a.glsl:3 and /home/ann", "~/src/a.glsl:3 and ~"),
            (r#""C:\\Users\\Ann Lee\\a.hlsl" Z:\home\ann\b"#, r#""~\\a.hlsl" ~\b"#),
            ("/usr/share/homes/a", "/usr/share/homes/a"),
        ] {
            assert_eq!(String::from_utf8_lossy(&homes.out_of_text(text.as_bytes())), left);
        }
        assert_eq!(*homes.out_of_code(b"\xff/home/ann/a\0\0"), *b"\xff~~~~~~~~~/a\0\0");
    }
}
