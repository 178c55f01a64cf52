//! The frames that a dying driver's process wrote, with their symbols.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fmt, fs};

use object::{Object, ObjectSymbol, SymbolKind};
use serde::Serialize;
use spvguard_os::FRAME_MARK;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frame {
    /// Its file's name.
    pub library: String,
    /// From where the library is loaded, as `addr2line` takes it.
    pub offset: u64,
    pub symbol: Option<String>,
}

/// Each function's start, end and name.
type Symbols = Vec<(u64, u64, String)>;

impl Frame {
    /// Whether it is in the C or the C++ library.
    pub(crate) fn is_in_runtime(&self) -> bool {
        ["libc.", "libc-", "libstdc++", "libgcc"].iter().any(|it| self.library.starts_with(it))
    }

    /// `None` for a line that is no frame.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let (offset, path) = line.strip_prefix(FRAME_MARK)?.split_once(' ')?;
        let offset = u64::from_str_radix(offset, 16).ok()?;
        let symbol = symbols_of(path).iter().find(|it| (it.0..it.1).contains(&offset)).map(|it| it.2.clone());
        Some(Self { library: Path::new(path).file_name()?.to_string_lossy().into(), offset, symbol })
    }
}

/// A reduction meets the same libraries many times.
fn symbols_of(path: &str) -> Arc<Symbols> {
    static KNOWN: Mutex<BTreeMap<String, Arc<Symbols>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(|it| it.into_inner());
    known
        .entry(path.into())
        .or_insert_with(|| read_symbols(path.as_ref(), true).unwrap_or_default().into())
        .clone()
}

/// A distribution strips its drivers, and has their symbols in a package of their own, filed by build id.
fn read_symbols(path: &Path, may_follow: bool) -> Option<Symbols> {
    let bytes = fs::read(path).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    let id: String =
        file.build_id().ok().flatten().unwrap_or_default().iter().map(|it| format!("{it:02x}")).collect();
    let apart = id.split_at_checked(2).filter(|_| may_follow).and_then(|(first, rest)| {
        let name = format!("lib/debug/.build-id/{first}/{rest}.debug");
        path.ancestors().find_map(|prefix| read_symbols(&prefix.join(&name), false))
    });
    let functions = file.symbols().chain(file.dynamic_symbols()).filter(|it| it.kind() == SymbolKind::Text);
    let own =
        functions.filter_map(|it| Some((it.address(), it.address() + it.size(), it.name().ok()?.into())));
    Some(apart.unwrap_or_else(|| own.collect()))
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}+{:#x}", self.library, self.offset)?;
        self.symbol.iter().try_for_each(|symbol| write!(f, " ({symbol})"))
    }
}
