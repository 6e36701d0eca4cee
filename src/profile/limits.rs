//! What limits a job, in plain words.

use super::digest::Digest;
use super::noise::weak_link;
use super::time_split::Split;
use super::world::World;
use crate::figures::{bytes, grouped, whole_percent};

/// A smaller share of the time is not worth acting on.
const NOTABLE: f64 = 0.15;
/// About what a cloud's Ethernet carries in the time of its latency.
const SMALL_MESSAGE: f64 = 32_768.0;

fn of_communication(digest: &Digest, world: &World) -> String {
    let rate = grouped(digest.messages_per_second.unwrap_or(0.0));
    let size = digest.message_bytes.unwrap_or(0.0);
    let traffic = format!("{rate} a second from each rank, of {} on average", bytes(size));
    if let Some(host) = weak_link(world) {
        return format!(
            "messages ({traffic}). They pile up on the link of {host} and on no other; check it, or use another host."
        );
    }
    match size < SMALL_MESSAGE {
        true => format!(
            "many small messages ({traffic}). They need a low-latency fabric, or fewer and larger nodes."
        ),
        false => format!(
            "large messages ({traffic}). They need more network bandwidth, or fewer and larger nodes."
        ),
    }
}

fn of_waiting(world: &World, splits: &[Split], imbalance: Option<f64>) -> String {
    let busiest =
        world.records.iter().zip(splits).max_by(|a, b| a.1.compute.total_cmp(&b.1.compute));
    let cause = match busiest.zip(imbalance.filter(|imbalance| *imbalance >= NOTABLE / 2.0)) {
        Some(((busiest, _), imbalance)) => {
            format!(
                "Rank {} computes {} more than the mean",
                busiest.header.rank,
                whole_percent(imbalance)
            )
        }
        None => "They take turns at being last".to_owned(),
    };
    format!(
        "waiting for other ranks. {cause}; a faster network would not help, but a better balance would."
    )
}

pub fn in_words(
    digest: &Digest,
    imbalance: Option<f64>,
    world: &World,
    splits: &[Split],
) -> Vec<String> {
    let [mpi, waiting, io, noise] =
        [digest.mpi_fraction, digest.wait_fraction, digest.io_fraction, digest.noise_fraction]
            .map(|fraction| fraction.unwrap_or(0.0));
    let computing = 1.0 - mpi - io;
    let of_compute = match mpi + io < NOTABLE {
        true => "computing. Faster cores or memory would help, and so should more ranks.",
        false => "computing. Faster cores or memory would shorten that part.",
    };
    // What others wait for a noisy rank, or for a noisy link, is no fault of the program's.
    let communication = mpi - waiting - (noise - waiting).max(0.0);
    let mut parts = vec![
        (computing, of_compute.to_owned()),
        (communication, of_communication(digest, world)),
        (waiting - noise, of_waiting(world, splits, imbalance)),
        (io, "MPI-IO. It needs a faster file system, or less output.".to_owned()),
        (noise, "noise. Run it again, on other hosts if it can be.".to_owned()),
    ];
    parts.retain(|(share, _)| *share >= NOTABLE);
    parts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let parts = parts
        .into_iter()
        .map(|(share, what)| format!("{} of the time goes to {what}", whole_percent(share)));
    let crowded = "There are more ranks and threads than CPUs, so they take each other's time, and other figures mislead.";
    let is_crowded = world.hosts.iter().any(|host| host.is_crowded);
    is_crowded.then(|| crowded.to_owned()).into_iter().chain(parts).collect()
}
