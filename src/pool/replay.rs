//! One policy, played through a trace. It sees each job only when it is submitted, and learns how
//! long it ran only when it ends.

use super::idle_nodes::{Batch, IdleNodes};
use super::meter::{Day, Meter};
use super::policy::{Commit, Policy, Rates, whole};
use super::shared_nodes::SharedNodes;
use super::{DAY, Time};
use crate::runs::TraceJob;
use crate::units::{Dollars, Seconds};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

/// Commitments are weighed this often after the first day. It divides a day.
const REVIEW_PAUSE: Time = 3600;
const NEVER: Time = Time::MAX / 4;

pub struct Replay {
    /// Of each job.
    pub waits: Vec<Time>,
    pub days: Vec<Day>,
    pub billed_node_seconds: f64,
    pub liability: Dollars,
    pub committed_nodes: u32,
    /// The commitment that the whole trace's demand would have paid for.
    pub paying_nodes: u32,
}

impl Replay {
    pub fn cost(&self) -> Dollars {
        self.days
            .iter()
            .fold(Dollars(0.0), |sum, day| sum + day.committed_cost + day.on_demand_cost)
    }

    pub fn mean_wait(&self) -> Seconds {
        Seconds(self.waits.iter().map(|wait| *wait as f64).sum::<f64>() / self.waits.len() as f64)
    }
}

/// What nodes are being gathered for.
#[derive(Clone, Copy)]
enum Claim {
    Job(u32),
    SharedNode(u32),
}

enum Holding {
    Nodes(Vec<Batch>),
    SharedNode(u32),
}

struct Pool<'a> {
    jobs: &'a [TraceJob],
    policy: &'a Policy,
    meter: Meter,
    /// Booting nodes included.
    up: u32,
    busy: u32,
    idle: IdleNodes,
    shared: SharedNodes,
    booting: VecDeque<(Time, Batch)>,
    /// Served in order, from nodes that are idle or booting, of which there are always enough.
    claims: VecDeque<(Claim, u32)>,
    claimed: u32,
    /// The jobs that have no nodes coming, by their cores, oldest first.
    queue: BTreeMap<u32, VecDeque<u32>>,
    /// When each running job ends, and its place in `running`.
    ends: BinaryHeap<Reverse<(Time, u32)>>,
    running: Vec<(u32, Holding)>,
    vacant: Vec<u32>,
    /// Emptied lists, which save an allocation for each job.
    spare_lists: Vec<Vec<Batch>>,
    is_placed: Vec<bool>,
    waits: Vec<Time>,
}

impl Pool<'_> {
    fn launch(&mut self, nodes: u32, boot: Time) {
        let now = self.meter.now;
        self.booting.extend((nodes > 0).then(|| (now + boot, self.idle.batch(now, nodes))));
        self.up += nodes;
    }

    fn start(&mut self, job: u32, holding: Holding) {
        let (TraceJob { submit, run, .. }, now) = (self.jobs[job as usize], self.meter.now);
        let place = self.vacant.pop().unwrap_or(self.running.len() as u32);
        match self.running.get_mut(place as usize) {
            Some(vacant) => *vacant = (job, holding),
            None => self.running.push((job, holding)),
        }
        self.waits[job as usize] = now - submit;
        self.ends.push(Reverse((now + run, place)));
    }

    fn end(&mut self, place: u32) {
        let (job, holding) = &mut self.running[place as usize];
        let (cores, each) = (self.jobs[*job as usize].cores, self.policy.cores_per_node);
        let free = |batch: Batch| {
            self.busy -= batch.nodes;
            self.idle.put(batch, self.meter.now);
        };
        match holding {
            Holding::Nodes(batches) => {
                batches.drain(..).for_each(free);
                self.spare_lists.push(std::mem::take(batches));
            }
            Holding::SharedNode(id) => {
                self.shared.leave(*id, cores, each).into_iter().for_each(free)
            }
        }
        self.vacant.push(place);
    }

    /// Gives a job a gap on a shared node, or else a claim to whole nodes, growing if it must.
    fn place(&mut self, job: u32) {
        let (cores, each) = (self.jobs[job as usize].cores, self.policy.cores_per_node);
        self.is_placed[job as usize] = true;
        let claim = if !self.policy.shares_nodes || cores >= each {
            Claim::Job(job)
        } else if let Some((id, is_up)) = self.shared.fit(job, cores) {
            return if is_up {
                self.start(job, Holding::SharedNode(id))
            };
        } else {
            Claim::SharedNode(self.shared.open(job, each - cores))
        };
        let nodes = self.policy.nodes_for(cores);
        self.claims.push_back((claim, nodes));
        self.claimed += nodes;
        self.launch(self.claimed.saturating_sub(self.up - self.busy), whole(self.policy.boot));
        self.serve_claims();
    }

    fn serve_claims(&mut self) {
        while let Some(&(claim, nodes)) =
            self.claims.front().filter(|own| own.1 <= self.idle.count())
        {
            self.claims.pop_front();
            (self.claimed, self.busy) = (self.claimed - nodes, self.busy + nodes);
            let mut batches = self.spare_lists.pop().unwrap_or_default();
            self.idle.take(nodes, self.meter.now, &mut batches);
            match claim {
                Claim::Job(job) => self.start(job, Holding::Nodes(batches)),
                Claim::SharedNode(id) => {
                    for job in self.shared.bring_up(id, batches[0]) {
                        self.start(job, Holding::SharedNode(id));
                    }
                }
            }
        }
    }

    fn place_oldest_of(&mut self, cores: u32) {
        let alike = self.queue.get_mut(&cores).expect("the job is in the queue");
        let job = alike.pop_front().expect("no list is left empty");
        if alike.is_empty() {
            self.queue.remove(&cores);
        }
        self.place(job);
    }

    /// The most cores that a job can have at once, on nodes that no job has a claim to.
    fn room(&self) -> u32 {
        let free_nodes = if self.claims.is_empty() { self.idle.count() } else { 0 };
        free_nodes.saturating_mul(self.policy.cores_per_node).max(self.shared.widest_gap())
    }

    fn submit(&mut self, job: u32) {
        let cores = self.jobs[job as usize].cores;
        // It would be the first to be backfilled, so it need not pass through the queue.
        if self.queue.is_empty() && cores <= self.room() {
            self.place(job);
        } else {
            self.queue.entry(cores).or_default().push_back(job);
        }
    }

    /// Starts whatever fits, oldest first.
    fn backfill(&mut self) {
        while !self.queue.is_empty() {
            let Some((cores, _)) =
                self.queue.range(..=self.room()).min_by_key(|(_, alike)| alike[0])
            else {
                return;
            };
            self.place_oldest_of(*cores);
        }
    }

    /// Lets time pass with `pass`, and releases idle nodes beyond the commitment on the way.
    fn advance(&mut self, until: Time, pass: impl Fn(&mut Meter, Time, u32, u32)) {
        while self.claims.is_empty() {
            let spare = self.up.saturating_sub(self.meter.committed);
            let Some((time, nodes)) = self.idle.release(spare, self.meter.now, until) else {
                break;
            };
            pass(&mut self.meter, time, self.up, self.busy);
            self.up -= nodes;
        }
        pass(&mut self.meter, until, self.up, self.busy);
    }
}

/// With `Commit::Only`, the largest job must fit.
pub fn replay(jobs: &[TraceJob], policy: &Policy, rates: &Rates, commit: Commit) -> Replay {
    let slack = (whole(policy.wait_limit) - whole(policy.boot)).max(0);
    let (committed, slack) = match commit {
        Commit::Online => (0, slack),
        Commit::Fixed(nodes) => (nodes, slack),
        Commit::Only(nodes) => (nodes, NEVER),
    };
    let mut pool = Pool {
        jobs,
        policy,
        meter: Meter::new(policy, rates, committed),
        up: 0,
        busy: 0,
        idle: IdleNodes::new(policy),
        shared: SharedNodes::default(),
        booting: VecDeque::new(),
        claims: VecDeque::new(),
        claimed: 0,
        queue: BTreeMap::new(),
        ends: BinaryHeap::new(),
        running: Vec::new(),
        vacant: Vec::new(),
        spare_lists: Vec::new(),
        is_placed: vec![false; jobs.len()],
        waits: vec![0; jobs.len()],
    };
    pool.launch(committed, 0);
    // The next job to be submitted, and the oldest that is not placed.
    let (mut next, mut oldest, mut review) = (0, 0, DAY);
    while oldest < jobs.len() || !pool.claims.is_empty() || !pool.ends.is_empty() {
        let events = [
            jobs.get(next).map(|job| job.submit),
            jobs[..next].get(oldest).map(|job| job.submit + slack),
            pool.ends.peek().map(|end| end.0.0),
            pool.booting.front().map(|booted| booted.0),
        ];
        let now = events.into_iter().flatten().fold(review, Time::min);
        pool.advance(now, Meter::pass);
        while let Some(&Reverse((_, place))) = pool.ends.peek().filter(|end| end.0.0 == now) {
            pool.ends.pop();
            pool.end(place);
        }
        while let Some(&(_, batch)) = pool.booting.front().filter(|booted| booted.0 <= now) {
            pool.booting.pop_front();
            pool.idle.put(batch, now);
        }
        let is_over = oldest == jobs.len() && pool.claims.is_empty() && pool.ends.is_empty();
        if now == review {
            review += REVIEW_PAUSE;
            if matches!(commit, Commit::Online) && !is_over {
                pool.meter.review(policy, rates);
                pool.launch(pool.meter.committed.saturating_sub(pool.up), whole(policy.boot));
            }
        }
        pool.serve_claims();
        while jobs.get(next).is_some_and(|job| job.submit == now) {
            pool.submit(next as u32);
            next += 1;
        }
        pool.backfill();
        while let Some(job) = jobs[..next].get(oldest) {
            match pool.is_placed[oldest] {
                true => oldest += 1,
                false if job.submit + slack <= now => pool.place_oldest_of(job.cores),
                false => break,
            }
        }
        // A node that has just been claimed may have a gap for a job that is not due yet.
        pool.backfill();
        oldest += pool.is_placed[oldest..next].iter().take_while(|is_placed| **is_placed).count();
    }
    let liability = pool.meter.liability();
    let paying_nodes =
        policy.break_even(rates).map_or(0, |share| pool.meter.wanted_more_than(share));
    let wind_down = |meter: &mut Meter, until, up, _| meter.pass_on_demand(until, up);
    while let Some((booted, batch)) = pool.booting.pop_front() {
        pool.advance(booted, wind_down);
        pool.idle.put(batch, booted);
    }
    pool.advance(NEVER, wind_down);
    let Meter { days, billed_node_seconds, committed: committed_nodes, .. } = pool.meter;
    Replay {
        waits: pool.waits,
        days,
        billed_node_seconds,
        liability,
        committed_nodes,
        paying_nodes,
    }
}
