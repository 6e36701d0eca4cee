//! What `overlap` found, in words.

use super::{Answer, Change};
use crate::cli::common::output::{count, labelled};
use crate::figures::{grouped, three_digits, whole_percent};
use crate::tune::overlap::{Finding, Verdict};

fn tally(answer: &Answer, verdict: Verdict) -> usize {
    answer.findings.iter().filter(|own| own.verdict == verdict).count()
}

fn summary(answer: &Answer) -> String {
    let kinds = [
        (Verdict::Patch, "to patch"),
        (Verdict::Possible, "to overlap by hand"),
        (Verdict::OnRequest, "on request"),
        (Verdict::Refused, "refused"),
        (Verdict::Needed, "needed at once"),
    ];
    let parts = kinds.map(|(verdict, words)| (tally(answer, verdict), words));
    let parts: Vec<_> = parts
        .iter()
        .filter(|own| own.0 > 0)
        .map(|(number, words)| format!("{number} {words}"))
        .collect();
    let found =
        if parts.is_empty() { "no blocking MPI call or wait".to_owned() } else { parts.join(", ") };
    format!("{} of {} lines: {found}", count(answer.files, "file"), grouped(answer.lines as f64))
}

fn explanation(finding: &Finding) -> String {
    let lines =
        finding.independent_from.zip(finding.independent_to).map(|(from, to)| match from == to {
            true => format!("Line {from} does not depend on it."),
            false => format!("Lines {from}-{to} do not depend on it."),
        });
    let split = finding
        .split_loop
        .map(|line| format!("The interior of the loop at line {line} needs no halo."));
    let reason = match finding.verdict {
        Verdict::Patch | Verdict::Possible if split.is_some() => {
            "The wait goes before the loop's edges.".to_owned()
        }
        Verdict::Patch | Verdict::Possible => format!(
            "The wait goes no further, as at line {} {}.",
            finding.reason_line, finding.reason
        ),
        _ => format!("Line {}: {}.", finding.reason_line, finding.reason),
    };
    let remedy = finding.remedy.as_ref().map(|own| format!("Remedy: {own}."));
    [lines, split, Some(reason), remedy].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn pick(change: Option<&Change>) -> String {
    match change {
        None => "The job has no pick to compare; name it with --job or --runs.".to_owned(),
        Some(Change { now, overlapped, changes: true }) => {
            format!(
                "With all of that hidden it would change, from {} in {} to {} in {}.",
                now.configuration, now.seconds, overlapped.configuration, overlapped.seconds
            )
        }
        Some(Change { now, overlapped, .. }) => format!(
            "It would stay {}, in {} at best and {} now.",
            now.configuration, overlapped.seconds, now.seconds
        ),
    }
}

pub fn text(answer: &Answer, shows_all: bool) -> String {
    let mut lines = vec![summary(answer), String::new()];
    let shown: Vec<_> =
        answer.findings.iter().filter(|own| shows_all || own.verdict != Verdict::Needed).collect();
    for alike in shown.chunk_by(|a, b| {
        a.file == b.file && a.verdict == b.verdict && explanation(a) == explanation(b)
    }) {
        for own in alike {
            let time = own
                .seconds
                .map(|seconds| format!(", up to {} s", three_digits(seconds)))
                .unwrap_or_default();
            lines.push(format!(
                "{}:{}: {} in {}: {}{time}",
                own.file, own.line, own.call, own.function, own.verdict
            ));
        }
        lines.push(labelled("   ", &explanation(alike[0])));
    }
    lines.extend((!shown.is_empty()).then(String::new));
    if let Some(saving) = &answer.saving {
        let (seconds, share) =
            (three_digits(saving.seconds), whole_percent(saving.seconds / saving.profiled_seconds));
        lines.push(labelled(
            "Gain:",
            &format!("At most {seconds} s, or {share} of the profiled run."),
        ));
        lines.push(labelled("Pick:", &pick(answer.recommendation.as_ref())));
    }
    let next = match [Verdict::Patch, Verdict::Possible, Verdict::Needed]
        .map(|own| tally(answer, own) > 0)
    {
        [true, ..] => "add --patch for the diff, apply it with `patch -p1`, and run your tests",
        [_, true, _] => "make those calls non-blocking by hand, as only C is patched",
        [.., true] if !shows_all => "--all says what needs each of the other calls",
        _ => "`mpick profile` shows which calls take the time",
    };
    lines.push(labelled("Next:", next));
    lines.join("\n")
}

pub fn after_patch(answer: &Answer) -> String {
    let next = match tally(answer, Verdict::Patch) {
        0 => "the patch is empty; without --patch, mpick says why",
        _ => "apply it in this folder with `patch -p1` or `git apply`, and run your tests",
    };
    format!("{}\n{}", summary(answer), labelled("Next:", next))
}
