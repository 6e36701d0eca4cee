//! A comparison as tables and sentences.

use super::answer::{Comparison, Summary};
use crate::cli::common::output::{self, count, labelled};
use crate::cli::common::prices;
use crate::compare::{Queue, Slowdown, Turnaround, even_run_time};
use crate::figures::{latency_and_bandwidth, three_digits};
use crate::units::Seconds;
use std::collections::BTreeSet;

const MOST_LEFT_OUT: usize = 4;

/// A row's first cells, and its figures.
type Line<'a> = (Vec<String>, Summary<'a>);

fn range(slowdown: &Slowdown) -> String {
    format!("{:.2}-{:.2}", slowdown.low, slowdown.high)
}

fn time(seconds: Seconds) -> String {
    if seconds.0 == 0.0 { "0".to_owned() } else { seconds.to_string() }
}

fn utilisation(share: f64) -> String {
    match share {
        ..0.005 => "<1%".to_owned(),
        ..=1.0 => format!("{:.0}%", 100.0 * share),
        _ => "never".to_owned(),
    }
}

fn utilisation_range([low, _, high]: [f64; 3]) -> String {
    if low > 1.0 { String::new() } else { format!("{} to {}", utilisation(low), utilisation(high)) }
}

fn table(
    first: &[&str],
    rest: &[&str],
    lines: &[Line],
    cells: impl Fn(&Summary) -> Vec<String>,
) -> String {
    let rows = lines.iter().map(|(label, summary)| [label.clone(), cells(summary)].concat());
    output::table(&[first, rest].concat(), rows)
}

impl Comparison {
    fn names(&self) -> [&str; 2] {
        self.platforms.each_ref().map(|platform| platform.name.as_str())
    }

    fn basis(&self, summary: &Summary) -> String {
        let interpolated = |side: usize| {
            let [fewer, more] = summary.pairs[0].timings[side].between?;
            Some(format!("{} interpolated from {} and {}", self.names()[side], fewer.0, more.0))
        };
        match (summary.interpolated(), summary.pairs.len()) {
            (0, _) => "measured".to_owned(),
            (_, 1) => (0..2).filter_map(interpolated).collect(),
            (some, all) => format!("{some} of {all} pairs interpolated"),
        }
    }

    fn slowdowns(&self, first: &[&str], lines: &[Line]) -> String {
        table(first, &[">slowdown", "80% range", ">jobs", "by job", "basis"], lines, |own| {
            let Slowdown { ratio, jobs, extremes: [least, most], .. } = own.slowdown;
            let by_job = if jobs > 1 { format!("{least:.2}-{most:.2}") } else { String::new() };
            vec![
                format!("{ratio:.2}"),
                range(&own.slowdown),
                jobs.to_string(),
                by_job,
                self.basis(own),
            ]
        })
    }

    fn turnarounds(&self, first: &[&str], lines: &[Line]) -> String {
        let is_traced = self.starts.iter().any(|start| matches!(start.queue, Queue::Traced(_)));
        let mut rows = Vec::new();
        for (label, summary) in lines {
            let totals = summary.turnarounds.each_ref().map(Turnaround::total);
            for (side, own) in summary.turnarounds.iter().enumerate() {
                let mut row =
                    if side == 0 { label.clone() } else { vec![String::new(); label.len()] };
                row.push(self.names()[side].to_owned());
                row.extend([own.wait.mean, own.boot, own.run, totals[side]].map(time));
                row.extend(is_traced.then(|| time(own.high())));
                let notes = [
                    (totals[side] < totals[1 - side]).then_some("sooner"),
                    own.wait.is_of_other_sizes.then_some("waits of other sizes"),
                ];
                row.push(notes.into_iter().flatten().collect::<Vec<_>>().join(", "));
                rows.push(row);
            }
        }
        let mut headings = [first, &["platform", ">wait", ">boot", ">run", ">turnaround"]].concat();
        headings.extend(is_traced.then_some(">9 in 10").into_iter().chain([""]));
        output::table(&headings, rows)
    }

    fn break_evens(first: &[&str], lines: &[Line]) -> String {
        let headings = [">rent for a node's work", ">owning pays above", "80% range"];
        table(first, &headings, lines, |summary| {
            summary.break_even.map_or(Vec::new(), |own| {
                let shares = own.utilisation;
                vec![own.rent.to_string(), utilisation(shares[1]), utilisation_range(shares)]
            })
        })
    }

    fn speed(&self, overall: &Summary) -> String {
        let ([first, second], slowdown) = (self.names(), &overall.slowdown);
        let tie = if slowdown.is_clear() { "" } else { " That is a tie." };
        let caveat = match slowdown.jobs {
            1 => " With one job, the range says nothing of other jobs.",
            _ => "",
        };
        format!(
            "{second} takes {:.2} times as long as {first} on as many cores ({}).{tie}{caveat}",
            slowdown.ratio,
            range(slowdown)
        )
    }

    /// Only once one has been measured, as usual figures alone explain little.
    fn networks(&self) -> Option<String> {
        let all = || self.networks.iter().flatten();
        all().find(|own| own.measured.is_some())?;
        let each = all().map(|own| {
            let basis = own
                .measured
                .as_ref()
                .map_or("not measured".to_owned(), |date| format!("measured on {date}"));
            let figures = latency_and_bandwidth(own.latency_us, own.bandwidth_gbps);
            format!("{} has {figures} ({basis}).", own.instance_type)
        });
        let ratios = match self.networks.each_ref().map(Vec::as_slice) {
            [[first], [second]] => Some(format!(
                "So {} has {} times the latency, and {} times the bandwidth.",
                self.names()[1],
                three_digits(second.latency_us / first.latency_us),
                three_digits(second.bandwidth_gbps / first.bandwidth_gbps)
            )),
            _ => None,
        };
        Some(each.chain(ratios).collect::<Vec<_>>().join(" "))
    }

    fn waits(&self, overall: &Summary) -> Option<String> {
        if self.starts.iter().all(|own| matches!(own.queue, Queue::Fixed(Seconds(0.0)))) {
            return Some(
                "None is counted; --first-wait TIME or --first-trace FILE gives a queue's."
                    .to_owned(),
            );
        }
        let even = even_run_time(&overall.turnarounds, &overall.slowdown);
        let even = even.filter(|_| overall.slowdown.is_clear())?;
        let slower = usize::from(overall.slowdown.ratio > 1.0);
        let [first, slower, faster] = [0, slower, 1 - slower].map(|side| self.names()[side]);
        Some(format!(
            "At that slowdown, a run of under {even} on {first} is back sooner from {slower}, and a longer one from {faster}."
        ))
    }

    fn ownership(&self, overall: &Summary) -> Option<String> {
        let (owning, own) = self.owning.zip(overall.break_even)?;
        let [first, second] = self.names();
        let verdict = match own.utilisation[1] {
            share @ ..=1.0 => format!("Owning is cheaper above {} utilisation", utilisation(share)),
            _ => "Renting is cheaper at any utilisation".to_owned(),
        };
        let busy = if owning.busy.0 > 0.0 {
            format!(", and {} more when busy", owning.busy)
        } else {
            String::new()
        };
        let committed = own.committed_rent.map_or(String::new(), |rent| {
            format!(
                " With both always busy, it is {} against {rent} on a three-year commitment.",
                owning.standing() + owning.busy
            )
        });
        Some(format!(
            "{verdict}. A node of {first} costs {} all its life{busy}; its work costs {} on {second}.{committed}",
            owning.standing(),
            own.rent
        ))
    }

    fn price_sources(&self) -> String {
        let sources = self.prices().map(|price| {
            let date = price.date.as_ref().map_or(String::new(), |date| format!(", as of {date}"));
            format!("{}, {}{date}", price.region.as_deref().unwrap_or("your catalog"), price.market)
        });
        let sources = Vec::from_iter(sources.collect::<BTreeSet<_>>()).join("; ");
        format!(
            "{sources}{}. Boot time and minimum billing are included.",
            prices::remark(self.prices())
        )
    }

    fn remarks_on_runs(&self) -> Option<String> {
        let remarks = self.names().into_iter().enumerate().flat_map(|(side, name)| {
            let unfinished = self.unfinished_runs(side);
            [
                (unfinished > 0).then(|| {
                    format!("{} on {name} failed or timed out, which the times do not show.", count(unfinished, "run"))
                }),
                self.pairing.has_choices[side].then(|| {
                    format!("Where {name} ran several configurations on as many cores, the fastest counts.")
                }),
            ]
        });
        Some(remarks.flatten().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    }

    fn left_out(&self) -> Option<String> {
        let all = &self.pairing.left_out;
        let mut lines: Vec<String> =
            all.iter().take(MOST_LEFT_OUT).map(ToString::to_string).collect();
        let more = all.len() - lines.len();
        lines.extend((more > 0).then(|| format!("and {more} more, which --format json lists")));
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    fn lines(&self, lists_pairs: bool) -> (&'static [&'static str], Vec<Line<'_>>) {
        if lists_pairs {
            let label = |own: &Summary| vec![own.pairs[0].job.clone(), own.cores()[0].to_string()];
            return (
                &["job", ">cores"],
                self.each_pair().into_iter().map(|own| (label(&own), own)).collect(),
            );
        }
        let label = |own: &Summary| match own.cores() {
            [least, most] if least == most => vec![least.to_string()],
            [least, most] => vec![format!("{least}-{most}")],
        };
        let mut lines: Vec<Line> = self.bands().into_iter().map(|own| (label(&own), own)).collect();
        lines.extend((lines.len() > 1).then(|| (vec!["all".to_owned()], self.overall())));
        (&[">cores"], lines)
    }

    pub fn text(&self, lists_pairs: bool) -> String {
        let (overall, (first, lines)) = (self.overall(), self.lines(lists_pairs));
        let [first_name, second_name] = self.names();
        let next = match lists_pairs {
            true => "`mpick recommend --workload NAME` ranks one job's configurations.",
            false => "`mpick compare` with --pairs lists each job at each core count.",
        };
        let remarks = [
            ("Speed:   ", Some(self.speed(&overall))),
            ("Network: ", self.networks()),
            ("Waits:   ", self.waits(&overall)),
            ("Owning:  ", self.ownership(&overall)),
            ("Prices:  ", self.owning.map(|_| self.price_sources())),
            ("Runs:    ", self.remarks_on_runs()),
            ("Unpaired:", self.left_out()),
            ("Next:    ", Some(next.to_owned())),
        ];
        let remarks = remarks.into_iter().filter_map(|(label, text)| Some(labelled(label, &text?)));
        let blocks = [
            Some(format!(
                "{second_name} against {first_name}: {} of {}",
                count(overall.pairs.len(), "pair"),
                count(overall.slowdown.jobs, "job")
            )),
            Some(self.slowdowns(first, &lines)),
            Some(self.turnarounds(first, &lines)),
            self.owning.map(|_| Self::break_evens(first, &lines)),
            Some(remarks.collect::<Vec<_>>().join("\n")),
        ];
        blocks.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }
}
