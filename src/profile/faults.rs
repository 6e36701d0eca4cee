//! What no profile of mpick's has, so that one that was edited is refused and not misread.

use super::format::size_class;
use super::summary::{Profile, RankTotal};

/// Several times what mpick writes.
const MOST_HEAT_SIDE: usize = 512;
const SHORTEST_RUN: f64 = 1e-9;
/// Beyond any time, size or share, and far from where sums of them overflow.
const LARGEST_FIGURE: f64 = 1e15;

fn has_sound_figures(profile: &Profile) -> bool {
    let digest = &profile.digest;
    let of_job = [
        digest.profiled_seconds,
        digest.mpi_fraction,
        digest.wait_fraction,
        digest.io_fraction,
        digest.noise_fraction,
        digest.rank_memory_gib,
        digest.total_memory_gib,
        profile.imbalance,
        profile.step.map(|step| step.seconds),
        profile.step.map(|step| step.fraction),
    ];
    let of_ranks = profile.by_rank.iter().flat_map(RankTotal::seconds);
    let of_noise =
        profile.noise.iter().flat_map(|own| [own.start_seconds, own.end_seconds, own.slowdown]);
    let of_calls = profile.calls.values().map(|total| total.seconds);
    let mut all = of_job.into_iter().flatten().chain(of_ranks).chain(of_noise).chain(of_calls);
    // Rounding can leave a difference just under zero.
    all.all(|figure| (-1e-3..LARGEST_FIGURE).contains(&figure))
}

fn has_sound_heat(profile: &Profile, ranks: u32) -> bool {
    let (rows, each) = (&profile.heat.lost_percent, profile.heat.ranks_per_row);
    rows.first().is_none_or(|first| {
        (1..=ranks).contains(&each)
            && rows.len() == ranks.div_ceil(each) as usize
            && rows.len() <= MOST_HEAT_SIDE
            && (1..=MOST_HEAT_SIDE).contains(&first.len())
            && rows.iter().all(|row| row.len() == first.len())
    })
}

pub fn first(profile: &Profile) -> Option<&'static str> {
    let (by_rank, noise) = (&profile.by_rank, &profile.noise);
    let Some((ranks, seconds)) = profile.ranks.zip(profile.digest.profiled_seconds) else {
        let is_only_timed = by_rank.is_empty()
            && noise.is_empty()
            && profile.heat.lost_percent.is_empty()
            && profile.calls.is_empty()
            && profile.message_sizes.is_empty()
            && has_sound_figures(profile);
        return (!is_only_timed)
            .then_some("it has figures, but lacks `ranks` or `profiled_seconds`");
    };
    let peers = by_rank.iter().flat_map(|own| own.sent_to.iter().map(|(peer, ..)| *peer));
    let noisy = noise.iter().flat_map(|own| own.rank.iter().chain(&own.ranks)).copied();
    let mut named = by_rank.iter().map(|own| own.rank).chain(peers).chain(noisy);
    let classes = profile.message_sizes.iter().map(|class| size_class(class.least_bytes));
    let rules = [
        (!by_rank.is_empty(), "it lists no ranks"),
        (seconds >= SHORTEST_RUN, "it lasts no time"),
        (named.all(|rank| rank < ranks), "it names a rank beyond its count of ranks"),
        (by_rank.is_sorted_by(|a, b| a.rank < b.rank), "its ranks are repeated or out of order"),
        (classes.is_sorted_by(|a, b| a < b), "its message sizes are repeated or out of order"),
        (has_sound_figures(profile), "a time, size or share is negative or far too large"),
        (has_sound_heat(profile, ranks), "the rows of `heat` are ragged or do not fit its ranks"),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map(|(_, fault)| fault)
}
