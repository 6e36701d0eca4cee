//! Tables that fit the line.

use super::{LINE_WIDTH, printable};
use comfy_table::{Cell, CellAlignment, ColumnConstraint, Table, Width, presets};

const WIDE_GAP: u16 = 2;
const NARROW_GAP: u16 = 1;
/// A narrower column of notes is harder to read than a wrapped name.
const LEAST_NOTES_WIDTH: usize = 8;

fn longest_word(table: &Table, column: usize) -> usize {
    let cells = table.column_cells_with_header_iter(column).flatten().map(Cell::content);
    let longest = |text: String| text.split(' ').map(|word| word.chars().count()).max();
    cells.filter_map(longest).fold(1, usize::max)
}

/// The last column gives way if that is enough. Else those do that have the most to give between
/// their words, and only then is a word of the widest broken.
fn narrowed(table: &Table, mut widths: Vec<usize>, room: usize) -> Vec<usize> {
    let (columns, last) = (0..widths.len(), widths.len() - 1);
    let words: Vec<usize> = columns.clone().map(|column| longest_word(table, column)).collect();
    let left = room.saturating_sub(widths[..last].iter().sum());
    if left >= words[last].max(LEAST_NOTES_WIDTH) {
        widths[last] = left;
    }
    widths.iter_mut().for_each(|width| *width = room.min(*width));
    while widths.iter().sum::<usize>() > room {
        let spare =
            |column: &usize| (widths[*column].saturating_sub(words[*column]), widths[*column]);
        let column = columns.clone().max_by_key(spare).expect("a table has columns");
        widths[column] -= 1;
    }
    widths
}

fn filled<H: AsRef<str>>(headings: &[H], rows: impl IntoIterator<Item = Vec<String>>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(headings.iter().map(|own| printable(own.as_ref().trim_start_matches('>'))));
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| printable(&cell))));
    table
}

fn room(columns: usize, gap: u16) -> usize {
    LINE_WIDTH.saturating_sub(usize::from(gap) * columns.saturating_sub(1))
}

fn has_room_for_words(table: &Table, columns: usize, gap: u16) -> bool {
    (0..columns).map(|column| longest_word(table, column)).sum::<usize>() <= room(columns, gap)
}

/// Whether a table can be set without breaking a word.
pub fn keeps_words_whole(headings: &[&str], rows: &[Vec<String>]) -> bool {
    has_room_for_words(&filled(headings, rows.to_vec()), headings.len(), NARROW_GAP)
}

/// A heading that starts with `>` is of a column that is set flush right.
pub fn table<H: AsRef<str>>(headings: &[H], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = filled(headings, rows);
    // An empty column is drawn one wide.
    let widths: Vec<usize> =
        table.column_max_content_widths().into_iter().map(|own| own.max(1).into()).collect();
    let (columns, needed) = (widths.len(), widths.iter().sum::<usize>());
    // The columns close up where that saves wrapping a cell, or breaking a word.
    let closes_up = needed > room(columns, WIDE_GAP)
        && (needed <= room(columns, NARROW_GAP) || !has_room_for_words(&table, columns, WIDE_GAP));
    let gap = if closes_up { NARROW_GAP } else { WIDE_GAP };
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, gap));
        if heading.as_ref().starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    if needed > room(columns, gap) {
        let fixed = |width| ColumnConstraint::Absolute(Width::Fixed(width as u16 + gap));
        table.set_constraints(narrowed(&table, widths, room(columns, gap)).into_iter().map(fixed));
    }
    table.trim_fmt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn notes_wrap_in_their_column() {
        let row = vec!["x".repeat(80), "12".to_owned(), "tie, front, 22% may fail".to_owned()];
        let text = table(&["type", ">n", ""], [row]);
        let notes: Vec<&str> = text.lines().skip(1).map(|line| &line[86..]).collect();
        assert_eq!(notes, ["tie, front,", "22% may fail"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default()
        })]

        #[test]
        fn any_table_fits_and_loses_nothing(
            rows in prop::collection::vec(prop::collection::vec("[a-z ]{0,30}|[a-z]{0,150}", 5), 1..4),
        ) {
            let text = table(&["", ">", "", ">", ""], rows.clone());
            let letters = |text: &str| text.matches(char::is_alphabetic).count();
            prop_assert!(text.lines().all(|line| line.len() <= LINE_WIDTH), "{text}");
            prop_assert_eq!(letters(&text), letters(&rows.concat().concat()));
        }
    }
}
