//! The page for a job.

mod effects;
mod scaling;
mod time_and_cost;

use super::page::{Figure, Page, Section, Table};
use super::profile::Measured;
use crate::advice::{Effect, Row, Tried};
use crate::job::Goal;
use crate::space::Candidate;
use crate::units::Seconds;

/// An answer of `recommend`, with the words and tables that the terminal shows for it.
pub struct JobReport<'a> {
    pub name: &'a str,
    pub summary: String,
    pub remarks: Vec<(String, String)>,
    pub goal: Goal,
    pub candidates: &'a [Candidate<'a>],
    /// Every candidate, best first; none before a run has finished.
    pub ranked: &'a [Row],
    /// With nothing within the limits, the nearest miss.
    pub shortlist: &'a [Row],
    pub shortlist_table: Table,
    pub effects: &'a [Effect],
    pub effects_table: Table,
    pub tried: &'a [Tried],
    pub next_probes: Vec<&'a Candidate<'a>>,
    /// The most telling profiled run, and a sentence that says which it is.
    pub profiled: Option<(Measured<'a>, String)>,
}

impl JobReport<'_> {
    fn candidate(&self, row: &Row) -> &Candidate<'_> {
        &self.candidates[row.candidate]
    }

    fn pick(&self) -> Option<&Row> {
        self.shortlist.first().filter(|row| row.is_within_limits)
    }

    fn tip(&self, row: &Row) -> String {
        let cost = row.cost.map_or(String::new(), |cost| format!(", {}", cost[1]));
        format!("{}: {}{cost}, {}", self.candidate(row).configuration, row.seconds[1], row.basis)
    }

    fn figures(&self) -> Vec<Figure> {
        let Some(row) = self.shortlist.first() else { return Vec::new() };
        let (own, [low, time, high]) = (&self.candidate(row).configuration, row.seconds);
        let mut figures = vec![
            (
                if row.is_within_limits { "The pick" } else { "The nearest miss" },
                format!("{} × {}", own.nodes, own.instance_type),
                format!("{} ranks {}", own.ranks, own.levels_text()),
            ),
            (
                "Time of a run",
                time.to_string(),
                format!("{}; 80% range {low} to {high}", row.basis),
            ),
        ];
        figures.extend(row.cost.map(|[low, cost, high]| {
            ("Cost of a run", cost.to_string(), format!("80% range {low} to {high}"))
        }));
        figures
    }

    fn runs(&self) -> Section {
        let mut tried: Vec<&Tried> = self.tried.iter().collect();
        tried.sort_by(|a, b| {
            a.median().unwrap_or(f64::MAX).total_cmp(&b.median().unwrap_or(f64::MAX))
        });
        let rows = tried.iter().map(|own| {
            let notes = [
                (own.failures > 0).then(|| format!("{} failed", own.failures)),
                (own.timeouts > 0).then(|| format!("{} timed out", own.timeouts)),
                (own.is_short && !own.seconds.is_empty()).then(|| "short probe".to_owned()),
                (!own.is_current()).then(|| "another version of the job".to_owned()),
            ];
            vec![
                own.configuration.to_string(),
                own.seconds.len().to_string(),
                own.median().map_or(String::new(), |median| Seconds(median).to_string()),
                match own.seconds[..] {
                    [least, .., most] => format!("{}-{}", Seconds(least), Seconds(most)),
                    _ => String::new(),
                },
                notes.into_iter().flatten().collect::<Vec<_>>().join(", "),
            ]
        });
        let table =
            Table::new(&["configuration", ">finished", ">median time", "least to most", ""], rows);
        let text = "Every forecast rests on these, fastest first.".to_owned();
        Section::of_table("runs", "The runs behind this page", text, table.shortened())
    }

    fn probes(&self) -> Section {
        let rows = self.next_probes.iter().map(|own| {
            let price =
                own.tariff.map_or("unknown".to_owned(), |tariff| tariff.hourly().to_string());
            vec![own.configuration.to_string(), price]
        });
        let text = "Timing these is expected to save more than it costs.".to_owned();
        Section::of_table(
            "probes",
            "What to probe next",
            text,
            Table::new(&["configuration", ">price"], rows),
        )
    }

    pub fn page(mut self) -> Page {
        let tables = [&mut self.shortlist_table, &mut self.effects_table].map(std::mem::take);
        let [shortlist, effects] = tables;
        let of_run = self.profiled.as_ref().map(|(run, which)| {
            run.maps().map(|own| Some(Section { text: format!("{which} {}", own.text), ..own }))
        });
        let [heat, traffic] = of_run.unwrap_or_default();
        let sections = [
            time_and_cost::section(&self, shortlist),
            scaling::section(&self),
            effects::section(self.effects, effects),
            heat,
            traffic,
            Some(self.runs()),
            Some(self.probes()),
        ];
        let (figures, sections) = (self.figures(), sections.into_iter().flatten().collect());
        Page::new("Job report", self.name.to_owned(), self.summary, figures, self.remarks, sections)
    }
}
