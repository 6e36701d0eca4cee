//! Which clusters fit, first come first served, and on how few hosts. Traffic plays no part.

use super::cloud::Cloud;
use super::cluster::Shape;
use super::load::Load;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Bounds the time spent repacking a full cloud, counted in hosts looked at.
const MOST_REPACKING: usize = 20_000_000;

pub struct Admission {
    pub admitted: Vec<usize>,
    /// Clusters that do not fit, each with the most of its VMs that would have.
    pub refusals: Vec<(usize, u32)>,
    /// The tightest packing found.
    pub loads: Vec<Load>,
}

/// Puts VMs on the first host that holds them.
struct FirstFit<'a> {
    cloud: &'a Cloud<'a>,
    loads: Vec<Load>,
    host_order: Vec<usize>,
    /// Room only shrinks, so a shape need not look again at hosts that it has passed.
    passed: BTreeMap<Shape, usize>,
    /// The most VMs of a shape that can still fit, where that has been counted.
    known_room: BTreeMap<Shape, u32>,
    effort: usize,
}

impl<'a> FirstFit<'a> {
    fn new(cloud: &'a Cloud<'a>) -> Self {
        let (passed, known_room) = Default::default();
        Self {
            cloud,
            loads: cloud.empty.clone(),
            host_order: cloud.host_order.clone(),
            passed,
            known_room,
            effort: 10 * cloud.hosts.len(),
        }
    }

    /// Done whenever the shape changes, this turns first fit into best fit.
    fn put_fullest_first(&mut self) {
        let (cloud, loads) = (self.cloud, &self.loads);
        let spare = |host: usize| {
            if cloud.is_on(host, &loads[host]) { loads[host].spare().0 } else { u32::MAX }
        };
        self.host_order.clone_from(&cloud.host_order);
        self.host_order.sort_by_cached_key(|host| spare(*host));
        self.passed.clear();
        self.effort += 4 * loads.len();
    }

    /// Adds the whole cluster, or says how many of its VMs fit.
    fn add(&mut self, cluster: usize) -> Result<(), u32> {
        let own = &self.cloud.clusters[cluster];
        if let Some(room) = self.known_room.get(&own.shape).filter(|room| **room < own.vms()) {
            return Err(*room);
        }
        let passed = self.passed.entry(own.shape).or_default();
        let (mut room, mut chosen) = (0, Vec::new());
        for (at, &host) in self.host_order.iter().enumerate().skip(*passed) {
            self.effort += 1;
            let holds = self.loads[host].holds(own.shape);
            room += holds;
            chosen.extend((holds > 0).then_some(host));
            if room >= own.vms() {
                *passed = at;
                chosen.into_iter().fold(own.vms(), |left, host| {
                    left - self.loads[host].take_in_order(cluster, own.shape, left)
                });
                return Ok(());
            }
        }
        self.known_room.insert(own.shape, room);
        Err(room)
    }
}

/// First-fit and best-fit decreasing, by vCPUs and by memory; whichever uses the fewest hosts.
fn tightest<'a>(
    cloud: &'a Cloud<'a>,
    clusters: &[usize],
    effort: &mut usize,
) -> Option<FirstFit<'a>> {
    let sizes: [fn(Shape) -> (u64, u64); 2] = [
        |shape| (shape.vcpus.into(), shape.memory_mib),
        |shape| (shape.memory_mib, shape.vcpus.into()),
    ];
    let ways = sizes.into_iter().flat_map(|size| [(size, false), (size, true)]);
    let packings = ways.filter_map(|(size, is_best_fit)| {
        let (mut packing, mut order) = (FirstFit::new(cloud), clusters.to_vec());
        order.sort_by_cached_key(|&own| Reverse((size(cloud.clusters[own].shape), cloud.end(own))));
        let mut alike = order.chunk_by(|a, b| cloud.clusters[*a].shape == cloud.clusters[*b].shape);
        let fits = alike.all(|clusters| {
            if is_best_fit {
                packing.put_fullest_first();
            }
            clusters.iter().all(|cluster| packing.add(*cluster).is_ok())
        });
        *effort += packing.effort + 10 * clusters.len();
        fits.then_some(packing)
    });
    packings.min_by_key(|packing| cloud.cost(&packing.loads).hosts)
}

/// Whether the free vCPUs and memory would do, were they all in one place.
fn has_the_volume(spare: (u64, u64), shape: Shape, vms: u32) -> bool {
    u64::from(shape.vcpus) * u64::from(vms) <= spare.0
        && shape.memory_mib * u64::from(vms) <= spare.1
}

/// Adds the refused clusters that now fit, as a better packing leaves more room. Says whether any did.
pub fn top_up(cloud: &Cloud, loads: &mut Vec<Load>, refusals: &mut Vec<(usize, u32)>) -> bool {
    let mut packing = FirstFit { loads: std::mem::take(loads), ..FirstFit::new(cloud) };
    let refused = refusals.len();
    refusals.retain(|(cluster, _)| packing.add(*cluster).is_err());
    *loads = packing.loads;
    refusals.len() < refused
}

pub fn admit(cloud: &Cloud) -> Admission {
    let capacity = |cluster: usize| cloud.capacity(cloud.clusters[cluster].shape);
    let (possible, impossible): (Vec<usize>, Vec<usize>) =
        (0..cloud.clusters.len()).partition(|&own| cloud.clusters[own].vms() <= capacity(own));
    let mut refusals: Vec<_> = impossible.into_iter().map(|own| (own, capacity(own))).collect();
    let mut effort = 0;
    if let Some(packing) = tightest(cloud, &possible, &mut effort) {
        return Admission { admitted: possible, refusals, loads: packing.loads };
    }
    let (mut packing, mut admitted) = (FirstFit::new(cloud), Vec::new());
    let mut spare = cloud
        .empty
        .iter()
        .map(Load::spare)
        .fold((0, 0), |sum, own| (sum.0 + u64::from(own.0), sum.1 + own.1));
    for cluster in possible {
        let (shape, vms) = (cloud.clusters[cluster].shape, cloud.clusters[cluster].vms());
        admitted.push(cluster);
        if let Err(room) = packing.add(cluster) {
            // The room may be there, in pieces that a new packing would join.
            let is_worth_trying = effort < MOST_REPACKING && has_the_volume(spare, shape, vms);
            match is_worth_trying.then(|| tightest(cloud, &admitted, &mut effort)).flatten() {
                Some(repacked) => packing = repacked,
                None => {
                    admitted.pop();
                    refusals.push((cluster, room));
                    continue;
                }
            }
        }
        spare = (
            spare.0 - u64::from(shape.vcpus) * u64::from(vms),
            spare.1 - shape.memory_mib * u64::from(vms),
        );
    }
    refusals.sort_unstable();
    let packings = tightest(cloud, &admitted, &mut effort).into_iter().chain([packing]);
    let loads = packings.map(|own| own.loads).min_by_key(|loads| cloud.cost(loads).hosts);
    Admission { admitted, refusals, loads: loads.expect("there is a packing") }
}
