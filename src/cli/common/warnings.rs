//! What is odd about a job's runs.

use super::output::{self, count};
use super::question::Question;
use crate::advice::{Advisor, Evidence, OddTiming, Tried};
use crate::configuration::Configuration;
use crate::figures::whole_percent;

const MOST_NOISE_WARNINGS: usize = 5;

pub fn warn_of_unknown_type(name: &str) {
    output::warn(&format!(
        "the runs on {name} are not used, as it is not in the catalog; add it with --catalog FILE"
    ));
}

fn warn_of_noise(evidence: &Evidence) {
    let current = evidence.tried.iter().filter(|own| own.is_current());
    let noisy: Vec<&Tried> = current.filter(|own| own.disturbance.is_only_noisy()).collect();
    for Tried { configuration, disturbance: noise, .. } in noisy.iter().take(MOST_NOISE_WARNINGS) {
        let hosts: Vec<&str> = noise.hosts.iter().map(String::as_str).collect();
        let place = match hosts[..] {
            [] => String::new(),
            _ => format!(", worst on {}", hosts.join(" and ")),
        };
        let fate = match noise.awaits_repeat() {
            true => "That counts for less, and not as measured, until it is repeated",
            false => "No repeat was clean, so that is taken to be how it runs",
        };
        output::warn(&format!(
            "{} on {configuration} lost {}{} of the time to noise{place}. {fate}",
            count(noise.noisy_runs as usize, "run"),
            if noise.noisy_runs > 1 { "up to " } else { "" },
            whole_percent(noise.lost),
        ));
    }
    if let Some(more @ 1..) = noisy.len().checked_sub(MOST_NOISE_WARNINGS) {
        output::warn(&format!("the runs on {} were noisy too", count(more, "more configuration")));
    }
}

pub fn warn_of_runs(question: &Question, advisor: &Advisor) {
    question.unused_store.iter().for_each(|remark| output::warn(remark));
    let evidence = &question.evidence;
    for name in &evidence.unknown_levels {
        output::warn(&format!(
            "some runs give no level of `{name}` that the job lists, so they do not count as measured"
        ));
    }
    let mut all = evidence.tried.iter().map(|tried| &tried.configuration);
    let is_crowded = |own: &&Configuration| {
        let cpus = own.threads_per_node();
        question.catalog.find(&own.instance_type).is_some_and(|kind| cpus > kind.vcpus.0)
    };
    if let Some(crowded) = all.find(is_crowded) {
        output::warn(&format!("{crowded} has more ranks than vCPUs; check its ranks and nodes"));
    }
    for (what, runs) in &evidence.changes {
        let runs = count(*runs, "run");
        output::warn(&format!(
            "{what} has changed since {runs}; older runs guide the forecast, but do not count as measured"
        ));
    }
    for name in &evidence.unknown_types {
        warn_of_unknown_type(name);
    }
    warn_of_noise(evidence);
    for OddTiming { configuration, seconds, ratio, is_set_aside } in &advisor.odd {
        let (times, way) =
            if *ratio > 1.0 { (*ratio, "slower") } else { (ratio.recip(), "faster") };
        let fate = if *is_set_aside {
            "It is set aside"
        } else {
            "It stands, as too few runs speak against it"
        };
        output::warn(&format!(
            "{seconds} on {configuration} is {times:.0} times {way} than the other runs suggest. {fate}; check its log, and repeat it"
        ));
    }
}
