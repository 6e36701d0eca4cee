//! Where each rank's time went.

use super::ranks::{self, Groups};
use super::{MOST_LISTED, Measured};
use crate::figures::bytes;
use crate::profile::RankTotal;
use crate::report::chart::{Area, Axis, BLUE, Chart, INK, ORANGE, Plot, YELLOW};
use crate::report::page::{Section, Table};
use crate::units::Seconds;

/// From the foot of a column up. They differ in lightness, for grey print.
const PARTS: [(&str, &str); 4] =
    [("compute", BLUE), ("communication", ORANGE), ("waiting", YELLOW), ("MPI-IO", INK)];
const MOST_COLUMNS: u32 = 64;

fn chart(run: &Measured, columns: Groups) -> Chart {
    let quarters = (0..=4).map(|own| (f64::from(own) / 4.0, format!("{}%", 25 * own)));
    let y = Axis::named("share of the run", [0.0, 1.0], quarters.collect());
    let mut plot = Plot::new(ranks::across("rank", run.ranks), y, Area::wide(70.0, 200.0));
    for (column, recorded) in columns.split(&run.profile.by_rank).enumerate() {
        let whose = match recorded {
            [] => continue,
            [only] => format!("rank {} on {}", only.rank, only.host),
            [first, .., last] => format!("ranks {} to {}", first.rank, last.rank),
        };
        let ([left, right], mut foot) = (columns.span(column..column + 1), 0.0);
        for (part, (name, colour)) in PARTS.into_iter().enumerate() {
            let all: f64 = recorded.iter().map(|own| RankTotal::seconds(own)[part]).sum();
            let mean = all / recorded.len() as f64;
            let (top, tip) =
                (foot + mean / run.seconds, format!("{whose}: {} {name}", Seconds(mean)));
            plot.block(colour, name, [[left, foot], [right, top]], &tip);
            foot = top;
        }
    }
    Chart::new("Each rank's time in compute, communication, waiting and MPI-IO", vec![plot])
}

fn table(by_rank: &[RankTotal]) -> Table {
    let mut busiest: Vec<_> = by_rank.iter().collect();
    busiest.sort_by(|a, b| b.compute_seconds.total_cmp(&a.compute_seconds));
    let rows = busiest.into_iter().map(|own| {
        let times = RankTotal::seconds(own).map(|seconds| Seconds(seconds).to_string());
        let sizes = [own.sent_bytes, own.peak_memory_bytes].map(|size| bytes(size as f64));
        [&[own.rank.to_string(), own.host.clone()][..], &times, &sizes].concat()
    });
    let parts = PARTS.map(|(name, _)| format!(">{name}"));
    let parts = parts.each_ref().map(String::as_str);
    let headings = [&[">rank", "host"][..], &parts, &[">sent", ">peak memory"]].concat();
    Table::new(&headings, rows).first(MOST_LISTED)
}

pub fn section(run: &Measured) -> Section {
    let columns = Groups::at_most(MOST_COLUMNS, run.ranks);
    Section {
        name: "time-by-rank",
        heading: "Where each rank's time went",
        text: format!(
            "Waiting is time in MPI that was spent on busier ranks.{} The table starts with the \
             ranks that computed longest.",
            columns.explained("A column is the mean of")
        ),
        chart: Some(chart(run, columns)),
        table: table(&run.profile.by_rank),
    }
}
