//! Properties of the replay, on random traces.

use super::policy::{Commit, Policy, Rates};
use super::replay::replay;
use super::{DAY, Time, references};
use crate::catalog::Term;
use crate::runs::TraceJob;
use crate::units::{DollarsPerHour, Seconds};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256Plus;

const RATES: Rates = Rates {
    on_demand: DollarsPerHour(1.0),
    committed_1y: Some(DollarsPerHour(0.6)),
    committed_3y: Some(DollarsPerHour(0.4)),
};

fn jobs(random: &mut impl Rng, from: Time) -> Vec<TraceJob> {
    let mut submit = from;
    let job = |_| {
        submit += random.gen_range(0..4) * random.gen_range(0..2400);
        let (cores, run) =
            (1 + random.gen_range(0..8_u32).pow(2), 1 + random.gen_range(0..170_i64).pow(2));
        TraceJob { submit, run, wait: None, cores, user: 0 }
    };
    (0..200).map(job).collect()
}

fn cases() -> impl Iterator<Item = (Vec<TraceJob>, Policy, Xoshiro256Plus)> {
    (0..64).map(|seed| {
        let mut random = Xoshiro256Plus::seed_from_u64(seed);
        let either = |bit: u64, a, b| Seconds(if seed >> bit & 1 == 0 { a } else { b });
        let boot = either(0, 120.0, 0.0);
        let policy = Policy {
            cores_per_node: 8,
            boot,
            increment: either(1, 0.0, 3600.0),
            minimum: either(1, 60.0, 3600.0),
            wait_limit: boot + either(2, 0.0, 5000.0),
            idle: either(3, 0.0, 300.0),
            shares_nodes: seed >> 4 & 1 == 0,
            term: Some(Term::ThreeYears).filter(|_| seed < 48),
        };
        (jobs(&mut random, 0), policy, random)
    })
}

#[test]
fn no_wait_passes_the_limit_and_all_work_is_paid_for() {
    for (jobs, policy, _) in cases() {
        let replay = replay(&jobs, &policy, &RATES, Commit::Online);
        assert!(
            replay.waits.iter().all(|wait| (0.0..=policy.wait_limit.0).contains(&(*wait as f64)))
        );
        let busy: f64 = replay.days.iter().map(|day| day.busy_nodes * DAY as f64).sum();
        assert!(references::utilisation(&jobs, &policy, busy) <= 1.0 + 1e-9, "{policy:?}");
        assert!(busy <= replay.billed_node_seconds + 1e-3, "{policy:?}");
        if policy.term.is_none() && policy.increment.0 > 0.0 {
            assert_eq!(replay.billed_node_seconds % 3600.0, 0.0);
        }
    }
}

#[test]
fn jobs_that_never_meet_cost_what_they_would_alone() {
    for (jobs, policy, mut random) in cases().filter(|(_, policy, _)| policy.idle.0 == 0.0) {
        let minimum = Seconds(random.gen_range(1..20_000).into());
        let policy = Policy { minimum, wait_limit: policy.boot, term: None, ..policy };
        let apart = (0..20).zip(jobs).map(|(day, job)| TraceJob { submit: day * DAY, ..job });
        let jobs: Vec<_> = apart.collect();
        let alone: f64 = jobs.iter().map(|job| references::alone(job, &policy, &RATES).1).sum();
        let pooled = replay(&jobs, &policy, &RATES, Commit::Online).billed_node_seconds;
        assert_eq!(pooled, alone, "{policy:?}");
    }
}

#[test]
fn later_jobs_and_unknown_run_times_cannot_change_an_earlier_decision() {
    for (whole, policy, mut random) in cases() {
        let (before, cut) = (replay(&whole, &policy, &RATES, Commit::Online), 3 * DAY);
        let mut other: Vec<_> = whole.iter().copied().filter(|job| job.submit < cut).collect();
        for (job, wait) in other.iter_mut().zip(&before.waits) {
            job.run += DAY * Time::from(job.submit + wait + job.run > cut);
        }
        let kept = other.len();
        other.extend(
            jobs(&mut random, cut).into_iter().map(|job| TraceJob { cores: 9 * job.cores, ..job }),
        );
        let after = replay(&other, &policy, &RATES, Commit::Online);
        assert_eq!(before.days[..3], after.days[..3]);
        assert!(policy.term.is_none() || before.days[2].committed_nodes > 0);
        let has_started = |i: &usize| whole[*i].submit + before.waits[*i] < cut;
        assert!((0..kept).filter(has_started).all(|i| before.waits[i] == after.waits[i]));
    }
}

#[test]
fn a_fixed_cluster_never_grows_and_hindsight_is_the_least_of_all_commitments() {
    for (jobs, policy, _) in cases().step_by(5).filter(|(_, policy, _)| policy.term.is_some()) {
        let fixed = references::fixed(&jobs, &policy, &RATES, Seconds(60.0), 1);
        let with = |nodes| replay(&jobs, &policy, &RATES, Commit::Only(nodes));
        assert!(fixed.mean_wait.0 <= 60.0 && with(fixed.nodes - 1).mean_wait().0 > 60.0);
        assert!(with(7).days.iter().all(|day| day.peak_nodes <= 7 && day.on_demand_cost.0 == 0.0));

        let guess = replay(&jobs, &policy, &RATES, Commit::Online).paying_nodes;
        let costs =
            (0..40).map(|nodes| replay(&jobs, &policy, &RATES, Commit::Fixed(nodes)).cost().0);
        let least = costs.fold(f64::MAX, f64::min);
        assert!(references::hindsight(&jobs, &policy, &RATES, guess).cost.0 <= 1.005 * least);
    }
}
