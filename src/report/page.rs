//! What every page is made of, and its HTML.

use super::chart::{Chart, SVG_START};
use maud::{DOCTYPE, Markup, PreEscaped, html};

const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const HTML_START: &str = r#"<!DOCTYPE html><html lang="en" data-generator="mpick">"#;
pub(super) const MOST_ROWS: usize = 40;

/// A heading that starts with `>` is of a column that is set flush right.
#[derive(Default)]
pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
    /// The row that is set in bold, such as the pick or a total.
    stressed: Option<usize>,
    left_off: usize,
}

pub(super) struct Section {
    /// Its anchor, and the name by which its chart is asked for.
    pub name: &'static str,
    pub heading: &'static str,
    pub text: String,
    pub chart: Option<Chart>,
    pub table: Table,
}

/// A headline: its label, its value and a detail.
pub(super) type Figure = (&'static str, String, String);

pub struct Page {
    kind: &'static str,
    title: String,
    summary: String,
    figures: Vec<Figure>,
    remarks: Vec<(String, String)>,
    sections: Vec<Section>,
    has_money: bool,
}

/// Whether a file that starts with this text is a page or chart of ours.
pub fn is_mpicks(head: &str) -> bool {
    head.starts_with(HTML_START) || head.starts_with(SVG_START)
}

impl Table {
    pub fn new(headings: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let headings = headings.iter().map(|own| own.as_ref().to_owned()).collect();
        Self { headings, rows: rows.into_iter().collect(), ..Self::default() }
    }

    /// For the terminal, which shows the same cells.
    pub fn laid_out(self, layout: impl FnOnce(&[String], Vec<Vec<String>>) -> String) -> String {
        layout(&self.headings, self.rows)
    }

    pub(super) fn stressing(self, stressed: Option<usize>) -> Self {
        Self { stressed, ..self }
    }

    /// For a list that can be of any length, and has what matters most first.
    pub(super) fn shortened(self) -> Self {
        self.first(MOST_ROWS)
    }

    pub fn first(mut self, rows: usize) -> Self {
        self.left_off = self.rows.len().saturating_sub(rows);
        self.rows.truncate(rows);
        self
    }

    pub(super) fn numbered(mut self) -> Self {
        self.headings.insert(0, ">#".to_owned());
        (1..).zip(&mut self.rows).for_each(|(number, row)| row.insert(0, format!("{number}")));
        self
    }

    fn markup(&self) -> Markup {
        let class = |heading: &str| heading.starts_with('>').then_some("number");
        html! {
            div.table { table {
                thead { tr { @for heading in &self.headings {
                    th scope="col" class=[class(heading)] { (heading.strip_prefix('>').unwrap_or(heading)) }
                } } }
                tbody { @for (place, row) in self.rows.iter().enumerate() {
                    tr class=[(self.stressed == Some(place)).then_some("stressed")] {
                        @for (cell, heading) in row.iter().zip(&self.headings) {
                            td class=[class(heading).or((cell.len() > 24).then_some("long"))] { (cell) }
                        }
                    }
                } }
            } }
            @if self.left_off > 0 { p.aside { "And " (self.left_off) " more." } }
        }
    }
}

impl Section {
    pub fn of_table(name: &'static str, heading: &'static str, text: String, table: Table) -> Self {
        Self { name, heading, text, chart: None, table }
    }

    /// For saying why there is nothing to show.
    pub fn of_words(name: &'static str, heading: &'static str, text: String) -> Self {
        Self::of_table(name, heading, text, Table::default())
    }

    fn is_empty(&self) -> bool {
        let is_of_words = self.table.headings.is_empty();
        !is_of_words && self.chart.is_none() && self.table.rows.is_empty()
    }

    fn markup(&self) -> Markup {
        html! {
            section id=(self.name) {
                div.together {
                    h2 { (self.heading) }
                    p { (self.text) }
                    @if let Some(chart) = &self.chart { figure { (chart.svg()) } }
                }
                @if !self.table.rows.is_empty() { (self.table.markup()) }
            }
        }
    }
}

impl Page {
    /// Sections with nothing to show are left out.
    pub(super) fn new(
        kind: &'static str,
        title: String,
        summary: String,
        figures: Vec<Figure>,
        remarks: Vec<(String, String)>,
        mut sections: Vec<Section>,
    ) -> Self {
        sections.retain(|own| !own.is_empty());
        Self { kind, title, summary, figures, remarks, sections, has_money: true }
    }

    pub(super) fn without_money(self) -> Self {
        Self { has_money: false, ..self }
    }

    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" data-generator="mpick" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · " (self.kind) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body { main {
                    header {
                        p.kind { (self.kind) }
                        h1 { (self.title) }
                        p.summary { (self.summary) }
                        dl.figures { @for (label, value, detail) in &self.figures {
                            div { dt { (label) } dd.value { (value) } dd.aside { (detail) } }
                        } }
                        dl.remarks { @for (label, text) in &self.remarks { dt { (label) } dd { (text) } } }
                    }
                    @for section in &self.sections { (section.markup()) }
                    footer.aside {
                        "Made by mpick " (env!("CARGO_PKG_VERSION")) "."
                        @if self.has_money { " Money is in US dollars." }
                    }
                } }
            }
        };
        printable(page)
    }

    /// Each chart by its name, as an SVG file.
    pub fn charts(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.sections
            .iter()
            .filter_map(|own| Some((own.name, printable(own.chart.as_ref()?.svg()))))
    }
}

/// XML forbids control characters, and those of direction would turn the text after a name around.
fn printable(markup: Markup) -> String {
    let is_steering = |c: char| {
        c.is_control() && c != '\n'
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    markup.into_string().replace(is_steering, "\u{fffd}") + "\n"
}
