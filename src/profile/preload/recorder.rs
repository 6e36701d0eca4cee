//! One rank's record: adding a call to it, and saving it.

use crate::clock::{self, Clock};
use crate::entry::{Entry, Kind};
use crate::format::{Call, Header, MAGIC, MOST_CALLS, MOST_PEERS, Peer, size_class};
use crate::mpi::{self, Abi};
use crate::os::{self, text};
use crate::peers::Peers;
use crate::steps::StepFinder;
use crate::stretches::Stretch;
use crate::table::{Table, mixed};
use crate::timeline::Timeline;
use crate::usage::{self, Usage};
use core::sync::atomic::Ordering::Relaxed;

/// Anything shorter has no time to lose, and is not worth the time to look up.
const BRIEF: u64 = 1000;
const LEAST_BETWEEN_SAVES: u64 = 500_000_000;
/// On a slow file system, saves are this many times as far apart as they are long.
const SAVE_SPACING: u64 = 1000;
const LONGEST_PATH: usize = 4096;

pub struct Event<'a> {
    pub entry: &'a Entry,
    /// In the stack, which tells apart most of the places that a function is called from.
    pub depth: usize,
    pub bytes: u64,
    pub start: u64,
    pub end: u64,
}

/// It starts as all zeros, and only the pages that are used take up memory.
pub struct Recorder {
    last_end: u64,
    last_call: u64,
    /// Since the last call that was not a poll.
    working: u64,
    polling: u64,
    next_save: u64,
    last_save_took: u64,
    /// The count after which a short probe has what it needs, or 0.
    wanted_steps: u64,
    main_thread: usize,
    /// The time in calls of the other threads, less that of the main one.
    lead_of_others: i64,
    header: Header,
    pub peers: Peers,
    timeline: Timeline,
    calls: [Call; MOST_CALLS],
    stretches: Table<Stretch, 2048>,
    steps: StepFinder,
    listed_peers: [Peer; MOST_PEERS],
    path: [u8; LONGEST_PATH],
    path_of_flag: [u8; LONGEST_PATH],
}

unsafe fn words<T: ?Sized>(value: &T) -> &[u64] {
    core::slice::from_raw_parts((value as *const T).cast(), core::mem::size_of_val(value) / 8)
}

impl Recorder {
    pub unsafe fn new(abi: &Abi, folder: *const u8) -> Option<*mut Self> {
        let own = os::calloc(1, core::mem::size_of::<Self>()).cast::<Self>().as_mut()?;
        let (header, rank) = (&mut own.header, mpi::rank(abi.world));
        (header.magic, header.began) = (MAGIC, clock::read(clock::EPOCH));
        (header.rank, header.ranks) = (rank as u32, mpi::size(abi.world) as u32);
        os::gethostname(header.host.as_mut_ptr(), header.host.len() - 1);
        os::sched_getaffinity(0, core::mem::size_of_val(&header.cpus), header.cpus.as_mut_ptr());
        let (path, name) = (own.path.as_mut_ptr(), text!("%s/%d-%llx-%d.rank"));
        os::snprintf(path, LONGEST_PATH, name, folder, rank, header.began, os::getpid());
        os::snprintf(
            own.path_of_flag.as_mut_ptr(),
            LONGEST_PATH,
            text!("%s/%d.enough"),
            folder,
            rank,
        );
        if let Some(count) = os::getenv(text!("MPICK_PROFILE_STEPS")).as_ref() {
            own.wanted_steps = os::strtoull(count, core::ptr::null_mut(), 10);
        }
        (own.peers.own_rank, own.main_thread) = (rank, os::pthread_self());
        own.timeline.open_from(0, Usage::now());
        Some(own)
    }

    #[cold]
    fn enrol(&mut self, entry: &Entry) -> usize {
        let place = (self.header.calls as usize + 1).min(MOST_CALLS);
        self.calls[place - 1]
            .name
            .iter_mut()
            .zip(entry.name.bytes())
            .for_each(|(to, own)| *to = own);
        self.header.calls = place as u32;
        entry.place.store(place, Relaxed);
        place
    }

    #[inline]
    pub unsafe fn add(&mut self, event: &Event, clock: &Clock) {
        let place = match event.entry.place.load(Relaxed) {
            0 => self.enrol(event.entry),
            place => place,
        };
        // Where threads' calls overlap, the time counts once.
        let start = event.start.max(self.last_end);
        let (work, time) = (start - self.last_end, event.end.saturating_sub(start));
        self.last_end = start + time;
        self.lead_of_others +=
            if os::pthread_self() == self.main_thread { -1 } else { 1 } * time as i64;
        let call = &mut self.calls[(place - 1) % MOST_CALLS];
        call.count += 1;
        call.bytes += event.bytes;
        call.time += time;
        let (kind, sums) = (event.entry.kind, &mut self.timeline.open);
        *(if kind == Kind::File { &mut sums.io } else { &mut sums.mpi }) += time;
        if kind != Kind::Poll {
            let site = mixed(place as u64, event.depth as u64);
            let (work, time) = (work + self.working, time + self.polling);
            (self.working, self.polling) = (0, 0);
            self.assert(event, site, work, time);
        } else if work < BRIEF {
            // A loop that does nothing but poll is one long wait.
            sums.mpi += work;
            self.polling += work + time;
        } else {
            self.working += work;
            self.polling += time;
        }
        self.timeline.sockets.after_call();
        if self.last_end >= self.timeline.due {
            os::keeping_errno(|| self.close_window(clock));
        }
    }

    /// Sets a stretch and the call that ends it beside what they usually take.
    #[inline]
    fn assert(&mut self, event: &Event, site: u64, work: u64, time: u64) {
        let call = mixed(site, size_class(event.bytes) as u64);
        let last_call = core::mem::replace(&mut self.last_call, call);
        if work.max(time) < BRIEF {
            return;
        }
        if let Some(stretch) = self.stretches.entry(mixed(last_call, call), work + time) {
            stretch.add(work, time);
            let (kind, sums) = (event.entry.kind, &mut self.timeline.open);
            sums.stretches.add(work, stretch.usual);
            let calls = if kind == Kind::File { &mut sums.files } else { &mut sums.messages };
            calls.add(time, stretch.usual_call);
            if kind == Kind::Meeting {
                sums.early += time.saturating_sub(2 * stretch.quickest_call);
            }
        }
        if work >= BRIEF {
            self.steps.add(site, work, event.start);
        }
    }

    #[cold]
    unsafe fn close_window(&mut self, clock: &Clock) {
        self.timeline.close(self.last_end);
        let has_enough = self.wanted_steps > 0 && self.steps.has_timed(self.wanted_steps);
        if self.last_end < self.next_save && !has_enough {
            return;
        }
        self.save();
        if has_enough {
            self.wanted_steps = 0;
            os::write_file(self.path_of_flag.as_ptr(), []);
        }
        // Its own save must not pass for the program's use of the disk.
        self.timeline.usage.disk_bytes = usage::disk_bytes();
        let took = clock.now().saturating_sub(self.last_end);
        // One slow save may only have been interrupted.
        let usual = took.min(core::mem::replace(&mut self.last_save_took, took));
        self.next_save = self.last_end + LEAST_BETWEEN_SAVES.max(usual * SAVE_SPACING);
    }

    pub unsafe fn finish(&mut self, now: u64, has_finished: bool) {
        os::keeping_errno(|| {
            self.timeline.close(now);
            self.header.has_finished = has_finished.into();
            self.save();
        });
    }

    /// A record only grows, so nothing of the one before is left.
    unsafe fn save(&mut self) {
        let (header, peers, windows) = (&mut self.header, &self.peers, self.timeline.windows());
        let listed =
            self.listed_peers.iter_mut().zip(peers.table.values()).map(|(to, own)| *to = *own);
        let count = listed.fold(0, |count, ()| count + 1);
        (header.peers, header.windows) = (count as u32, windows.len() as u32);
        (header.sent_bytes, header.unrouted_bytes) = (peers.sent_bytes, peers.unrouted_bytes);
        (header.sizes, header.peak_bytes, header.check) = (peers.sizes, usage::peak_bytes(), 0);
        (header.shared_bytes, header.busy_cpus) =
            (usage::shared_bytes(), self.timeline.busy_cpus());
        header.has_listener = (self.lead_of_others > 0).into();
        header.steps = *self.steps.steps().unwrap_or(&header.steps);
        let (calls, peers) = (&self.calls[..header.calls as usize], &self.listed_peers[..count]);
        let body = [words(windows), words(calls), words(peers)];
        let all = body.into_iter().flatten().chain(words(header));
        header.check = all.fold(0, |rest: u64, word| rest.wrapping_sub(*word));
        os::write_file(self.path.as_ptr(), [words(header), body[0], body[1], body[2]]);
    }
}
