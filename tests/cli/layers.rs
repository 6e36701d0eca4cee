//! Imports run down the table in docs/architecture.md.

use regex::Regex;
use std::collections::BTreeMap;
use std::path::Path;
use walkdir::WalkDir;

/// The entry points, and what is compiled only for tests.
const ABOVE_ALL: [&str; 4] = ["main", "lib", "fuzz", "properties"];

#[test]
fn a_part_imports_only_from_rows_below_its_own() {
    let (_, table) = include_str!("../../docs/architecture.md").split_once("| Part |").unwrap();
    let rows = table.lines().skip(2).map_while(|line| line.split('|').nth(1));
    let row_of: BTreeMap<&str, usize> = (rows.enumerate())
        .flat_map(|(row, cell)| cell.split('`').skip(1).step_by(2).map(move |part| (part, row)))
        .collect();
    let (source, import) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Regex::new(r"\bcrate::(\w+)").unwrap());
    let files = WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path());
    let mut checked = 0;
    for file in files.filter(|file| file.extension().is_some_and(|own| own == "rs")) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let part = top.to_str().unwrap().trim_end_matches(".rs");
        if ABOVE_ALL.contains(&part) || file.starts_with(source.join("profile/preload")) {
            continue;
        }
        let row = row_of.get(part).unwrap_or_else(|| panic!("the table lacks `{part}`"));
        for found in import.captures_iter(&std::fs::read_to_string(&file).unwrap()) {
            let other = &found[1];
            assert!(other == part || row_of[other] > *row, "{} imports {other}", file.display());
            checked += 1;
        }
    }
    assert!(checked > 100);
}
