//! Joins source files into a few translation units. Most of a file's time goes to the headers that all share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::{fs, io};

/// In bytes of source. It bounds the compiler's memory, and leaves work for several cores.
const LARGEST_UNIT: usize = 450_000;

#[derive(Default)]
struct Unit {
    files: Vec<PathBuf>,
    names: HashSet<String>,
    size: usize,
}

/// Files share a unit only if they are of one folder and declare no name in common.
pub fn of_folders(folders: &[PathBuf], left_out: &[&str]) -> io::Result<Vec<Vec<PathBuf>>> {
    let mut all = Vec::new();
    for folder in folders {
        let mut files = fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|it| {
            it.extension().is_some_and(|it| it == "cpp") && !left_out.iter().any(|name| it.ends_with(name))
        });
        files.sort();
        let mut units: Vec<Unit> = Vec::new();
        for file in files {
            let text = fs::read_to_string(&file)?;
            let names: HashSet<_> = text.lines().filter_map(declared_name).map(String::from).collect();
            let fits = |unit: &Unit| unit.size + text.len() <= LARGEST_UNIT && unit.names.is_disjoint(&names);
            let index = units.iter().position(fits).unwrap_or(units.len());
            units.resize_with(units.len().max(index + 1), Unit::default);
            units[index].files.push(file);
            units[index].names.extend(names);
            units[index].size += text.len();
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
        .filter(|_| is_declaration && head.len() < line.len())
}
