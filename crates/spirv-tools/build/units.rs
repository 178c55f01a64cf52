//! Joins source files into a few translation units. Most of a file's time goes to the headers that all share.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// They stand where a declaration has its name.
const KEYWORDS: [&str; 3] = ["enum", "operator", "static_assert"];

/// Files that may share a unit.
pub struct Part {
    pub folders: &'static [&'static str],
    /// In bytes of source. It bounds the compiler's memory, and leaves work for several cores.
    pub largest_unit: usize,
}

#[derive(Default)]
struct Unit {
    files: Vec<PathBuf>,
    names: HashSet<String>,
    size: usize,
}

/// Files share a unit only if they are of one part and declare no name in common.
pub fn of_parts(source: &Path, parts: &[Part], left_out: &[&str]) -> io::Result<Vec<Vec<PathBuf>>> {
    let mut all = Vec::new();
    for Part { folders, largest_unit } in parts {
        let mut files = Vec::new();
        for folder in *folders {
            for entry in fs::read_dir(source.join(folder))? {
                files.push(entry?.path());
            }
        }
        files.retain(|it| {
            it.extension().is_some_and(|it| it == "cpp") && !left_out.iter().any(|name| it.ends_with(name))
        });
        files.sort();
        let mut units: Vec<Unit> = Vec::new();
        for file in files {
            let text = fs::read_to_string(&file)?;
            let names: HashSet<_> = text.lines().filter_map(declared_name).map(String::from).collect();
            // The macros of that header would break the files after it, so such a file fills a unit.
            let size = if text.contains("<windows.h>") { *largest_unit } else { text.len() };
            let fits = |unit: &Unit| unit.size + size <= *largest_unit && unit.names.is_disjoint(&names);
            let index = units.iter().position(fits).unwrap_or(units.len());
            units.resize_with(units.len().max(index + 1), Unit::default);
            units[index].files.push(file);
            units[index].names.extend(names);
            units[index].size += size;
        }
        all.extend(units);
    }
    // The largest start first, so that no core is left with one at the end.
    all.sort_by_key(|unit| std::cmp::Reverse(unit.size));
    Ok(all.into_iter().map(|unit| unit.files).collect())
}

/// SPIRV-Tools starts each declaration outside a class or a function in the first column.
fn declared_name(line: &str) -> Option<&str> {
    if let Some(definition) = line.strip_prefix("#define ") {
        return definition.split([' ', '(']).next();
    }
    let is_declaration =
        line.starts_with(|it: char| it.is_ascii_alphabetic()) && !line.starts_with("namespace");
    let head = line.split(['(', '=', '[', '{', ';']).next()?.split(" : ").next()?;
    head.split([' ', '*', '&'])
        .rfind(|word| !word.is_empty())
        .filter(|word| is_declaration && head.len() < line.len() && !KEYWORDS.contains(word))
}
