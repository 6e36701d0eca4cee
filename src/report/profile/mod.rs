//! The page for a profile, and the maps that a job's page borrows from it.

mod heat;
mod ranks;
mod sizes;
mod time_by_rank;
mod traffic;

use super::page::{Figure, Page, Section, Table};
use crate::figures::{bytes, grouped, whole_percent};
use crate::profile::Profile;
use crate::units::Seconds;

/// Of the ranks, or pairs of them, under a chart that has them all.
const MOST_LISTED: usize = 12;

/// A profile that has ranks' figures.
pub struct Measured<'a> {
    profile: &'a Profile,
    ranks: u32,
    seconds: f64,
}

/// With the words and the table that the terminal shows for it.
pub struct ProfileReport<'a> {
    pub name: String,
    pub summary: String,
    pub remarks: Vec<(String, String)>,
    pub measured: Option<Measured<'a>>,
    pub calls_table: Table,
}

impl<'a> Measured<'a> {
    /// `None` for a run that was only timed.
    pub fn of(profile: &'a Profile) -> Option<Self> {
        let size = profile.ranks.zip(profile.digest.profiled_seconds);
        size.map(|(ranks, seconds)| Self { profile, ranks, seconds })
    }

    pub(super) fn maps(&self) -> [Section; 2] {
        [heat::section(self), traffic::section(self)]
    }

    fn figures(&self) -> Vec<Figure> {
        let digest = &self.profile.digest;
        let waiting = whole_percent(digest.wait_fraction.unwrap_or(0.0));
        let noise = match self.profile.noisy_host() {
            Some(host) => format!("most on {host}"),
            None if self.profile.noise.is_empty() => "none was found".to_owned(),
            None => "on all ranks alike".to_owned(),
        };
        let size = digest.message_bytes.map(|size| format!(", of {} on average", bytes(size)));
        let messages = format!("from each rank{}", size.unwrap_or_default());
        let figures = [
            ("Time", Some(Seconds(self.seconds).to_string()), "after MPI_Init".to_owned()),
            (
                "In MPI",
                digest.mpi_fraction.map(whole_percent),
                format!("waiting is {waiting} of the time"),
            ),
            ("Lost to noise", digest.noise_fraction.map(whole_percent), noise),
            ("Messages a second", digest.messages_per_second.map(grouped), messages),
        ];
        figures
            .into_iter()
            .filter_map(|(label, value, detail)| Some((label, value?, detail)))
            .collect()
    }
}

impl ProfileReport<'_> {
    pub fn page(self) -> Page {
        let parts = self.measured.map(|run| {
            let text = "Of all ranks together. A call's time is a share of theirs.".to_owned();
            let calls = Section::of_table("calls", "MPI calls", text, self.calls_table.shortened());
            let rest =
                [Some(time_by_rank::section(&run)), sizes::section(run.profile), Some(calls)];
            (run.figures(), run.maps().into_iter().chain(rest.into_iter().flatten()).collect())
        });
        let (figures, sections) = parts.unwrap_or_default();
        Page::new("Profile", self.name, self.summary, figures, self.remarks, sections)
            .without_money()
    }
}
