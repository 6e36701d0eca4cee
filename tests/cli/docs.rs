//! The README's commands do what it shows.

use crate::sandbox::Sandbox;

const README: &str = include_str!("../../README.md");

fn blocks(kind: &str) -> impl Iterator<Item = &'static str> {
    README.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(kind))
}

#[test]
fn the_readme_shows_the_examples_real_shortlist() {
    let types = |text: &str| -> Vec<String> {
        let rows = text.lines().filter(|line| line.contains("xlarge ") && line.contains('$'));
        rows.map(|row| row.split_whitespace().take(3).collect::<Vec<_>>().join(" ")).collect()
    };
    let shown = types(blocks("text").next().unwrap());
    let real = types(&Sandbox::empty().text("recommend --example cmaq"));
    assert!(shown.len() > 4 && shown[0] == real[0], "{shown:?} {real:?}");
}

#[test]
fn the_readmes_walk_through_runs() {
    let sandbox = Sandbox::empty();
    let lines = blocks("sh").flat_map(str::lines).filter_map(|line| line.strip_prefix("mpick "));
    let mut last = String::new();
    for line in lines {
        let line = line.split(" #").next().unwrap().trim();
        match line.split_once(" > ") {
            Some((command, file)) => {
                sandbox.write(file, &sandbox.text(command).replace(",,,aws,", ",600,,aws,"))
            }
            None => last = sandbox.text(line),
        }
    }
    assert!(last.contains("measured"), "{last}");
}
