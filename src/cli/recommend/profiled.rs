//! What the job's profiles say of the pick.

use crate::advice::Evidence;
use crate::configuration::Configuration;
use crate::figures::whole_percent;
use crate::job::Job;
use crate::space::Candidate;
use crate::units::Gib;

/// A smaller share of the time does not limit a job.
const LIMITING_SHARE: f64 = 0.15;
const NOTABLE_MEMORY: Gib = Gib(1.0);

/// What limits the job, by the profile nearest in scale to the pick.
pub fn what_limits(evidence: &Evidence, pick: &Candidate) -> Option<String> {
    let clean =
        evidence.tried.iter().filter(|own| own.is_current() && own.disturbance.has_clean_run);
    let profiled = clean.filter_map(|own| {
        let (digest, time_use) = own.profile()?;
        Some((&own.configuration, digest.mpi_fraction?, digest, time_use.volume))
    });
    let distance = |own: &Configuration| {
        let apart = |a: u32, b: u32| (f64::from(a) / f64::from(b)).ln().abs();
        let Configuration { nodes, ranks, .. } = pick.configuration;
        apart(own.ranks, ranks) + apart(own.nodes, nodes) + f64::from(*own != pick.configuration)
    };
    let (configuration, in_mpi, digest, volume) =
        profiled.min_by(|a, b| distance(a.0).total_cmp(&distance(b.0)))?;
    let [waiting, in_io] =
        [digest.wait_fraction, digest.io_fraction].map(Option::unwrap_or_default);
    let cause = match volume {
        _ if in_io >= LIMITING_SHARE.max(in_mpi) => {
            format!(" and {} in MPI-IO, so the file system limits it", whole_percent(in_io))
        }
        _ if in_mpi < LIMITING_SHARE => {
            ", so cores and memory limit it, not the network".to_owned()
        }
        _ if 2.0 * waiting > in_mpi => {
            ", mostly waiting for busier ranks, which no faster network mends".to_owned()
        }
        Some(..0.5) => ", on many small messages: it needs low latency, or fewer nodes".to_owned(),
        Some(_) => ", on the volume of its messages: it needs network bandwidth".to_owned(),
        None => String::new(),
    };
    Some(format!(
        "On {configuration} the job spent {} of its time in MPI{cause}.",
        whole_percent(in_mpi)
    ))
}

/// The floor that profiles have set, if it is large enough to matter.
pub fn measured_memory(job: &Job, pick: &Candidate) -> Option<String> {
    let own = &pick.configuration;
    let measured = job.needs.measured.as_ref().filter(|measured| measured.covers(&own.factors))?;
    let floor = measured.floor(own.ranks, own.ranks_per_node());
    (floor >= NOTABLE_MEMORY).then(|| {
        format!(
            "By the measured peaks, the pick needs at least {floor} a node, and has {}. \
             Configurations that cannot hold the job are left out.",
            pick.kind.usable_memory()
        )
    })
}
