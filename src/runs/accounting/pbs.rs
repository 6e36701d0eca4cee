//! The end records of a Torque or PBS Pro accounting log.

use super::{Lines, Queued, Record, Sink};
use crate::runs::Status;
use crate::units::Seconds;
use std::collections::BTreeSet;

pub fn is_record(line: &str) -> bool {
    let mut fields = line.split(';');
    let is_stamp = |stamp: &str| {
        stamp.len() == 19 && stamp.matches('/').count() == 2 && stamp.matches(':').count() == 2
    };
    fields.next().is_some_and(is_stamp)
        && fields.next().is_some_and(|kind| kind.len() == 1)
        && fields.count() >= 2
}

/// Nodes and ranks of `2:ppn=8+host:ppn=4` or `2:ncpus=36:mpiprocs=18`, with `per_node` as the key.
fn chunks(request: &str, per_node: &str) -> (u32, Option<u32>) {
    request.split('+').fold((0, Some(0)), |(nodes, ranks): (u32, Option<u32>), chunk| {
        let count: u32 = chunk.split(':').next().and_then(|count| count.parse().ok()).unwrap_or(1);
        let each =
            chunk.split(':').find_map(|part| part.strip_prefix(per_node)?.parse::<u32>().ok());
        (
            nodes.saturating_add(count),
            ranks.zip(each).map(|(sum, each)| sum.saturating_add(count.saturating_mul(each))),
        )
    })
}

/// The processors of `a/0-27+b/0,2`, or of PBS Pro's `a/0*36`.
fn slots(hosts: &str) -> u32 {
    let number = |text: &str| text.parse().unwrap_or(1_u32);
    let each = hosts.split(['+', ',']).map(|part| part.rsplit('/').next().unwrap_or(part));
    let counts = each.map(|part| match (part.split_once('*'), part.split_once('-')) {
        (Some((_, count)), _) => number(count),
        (_, Some((first, last))) => number(last).saturating_sub(number(first)).saturating_add(1),
        _ => 1,
    });
    counts.fold(0, u32::saturating_add)
}

fn job(line: u64, id: &str, message: &str) -> Result<Record, String> {
    let value =
        |key: &str| message.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
    let stamp = |key: &str| value(key)?.parse().ok().filter(|time| *time > 0);
    let count = |key: &str| value(key)?.parse().ok();
    let cpus = count("Resource_List.ncpus");
    let time = |text: &str| {
        text.parse::<u32>()
            .map(f64::from)
            .or_else(|_| Seconds::from_clock(text, Some(Seconds::MINUTE)).map(|time| time.0))
    };
    let Some(used) = value("resources_used.walltime") else {
        return Ok(Record { line, ..Record::default() });
    };
    let (seconds, limit) =
        (time(used)?, value("Resource_List.walltime").and_then(|limit| time(limit).ok()));
    let (asked, ranks) = match (value("Resource_List.select"), value("Resource_List.nodes")) {
        (Some(select), _) => chunks(select, "mpiprocs="),
        (None, request) => chunks(request.unwrap_or("1"), "ppn="),
    };
    // Chunks may share a node, so the hosts that it got count for more than the request.
    let hosts: BTreeSet<&str> = value("exec_host")
        .iter()
        .flat_map(|hosts| hosts.split('+'))
        .filter_map(|slot| slot.split('/').next())
        .collect();
    let exit: i32 =
        value("Exit_status").and_then(|code| code.parse().ok()).ok_or("it has no Exit_status")?;
    let status = match exit {
        0 => Some(Status::Ok),
        _ if limit.is_some_and(|limit| seconds >= limit) => Some(Status::Timeout),
        // Below zero the job could not be started, and 271 is the scheduler's SIGTERM.
        ..0 | 271 => None,
        _ => Some(Status::Failed),
    };
    let id = id.split('.').next().unwrap_or(id);
    Ok(Record {
        line,
        origin: format!("pbs {id} {}", value("start").unwrap_or(used)),
        name: value("jobname").unwrap_or("pbs").to_owned(),
        place: value("queue").unwrap_or_default().to_owned(),
        nodes: if hosts.is_empty() { asked } else { hosts.len() as u32 },
        ranks,
        cpus,
        seconds,
        status,
        peak_memory: value("resources_used.mem").map(str::to_owned),
        queued: ["etime", "qtime", "ctime"].into_iter().find_map(stamp).map(|submit| Queued {
            id: id.to_owned(),
            cores: [
                cpus,
                ranks,
                value("exec_host").map(slots),
                count("Resource_List.procs"),
                Some(asked),
            ]
            .into_iter()
            .flatten()
            .max(),
            submit,
            start: stamp("start"),
            user: value("user").unwrap_or_default().to_owned(),
        }),
        ..Record::default()
    })
}

pub fn read(lines: Lines, sink: Sink) -> Result<(), (u64, String)> {
    for (line, text) in lines {
        match text.splitn(4, ';').collect::<Vec<_>>()[..] {
            [_, "E", id, message] => sink(job(line, id, message).map_err(|cause| (line, cause))?)?,
            [_, _, _, _] => {}
            _ => return Err((line, "it is not a record of the form date;kind;job;message".into())),
        }
    }
    Ok(())
}
