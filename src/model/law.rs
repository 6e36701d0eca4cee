//! The family of scaling laws: parallel work, a serial part, synchronisation, latency and volume
//! terms that start at two nodes, and a penalty when memory runs short.
//!
//! Laws are evaluated eight at a time, one in each SIMD lane.

use super::arithmetic::exp;
use super::point::{Point, Scale};
use wide::f32x8;

/// A parameter's name, and its mean and standard deviation for a job of which nothing is known.
pub struct Parameter {
    pub name: &'static str,
    pub mean: f32,
    pub spread: f32,
}

macro_rules! parameters {
    ($($(#[$doc:meta])* $name:ident = $mean:expr, $spread:expr;)*) => {
        pub static PARAMETERS: [Parameter; COUNT] =
            [$(Parameter { name: stringify!($name), mean: $mean, spread: $spread }),*];
        pub const COUNT: usize = [$(stringify!($name)),*].len();

        #[derive(Clone)]
        struct Values {
            $($(#[$doc])* $name: f32x8,)*
        }

        impl From<[f32x8; COUNT]> for Values {
            fn from([$($name),*]: [f32x8; COUNT]) -> Self {
                Self { $($name),* }
            }
        }
    };
}

// `serial`, `sync`, `latency` and `volume` are the log of that term's time over the parallel
// work's, at the pivot. `x_by_y` is the exponent of y in term x.
parameters! {
    work_by_cores = 0.98, 0.055;
    work_by_speed = 0.91, 0.27;
    work_by_size = 0.03, 0.05;
    work_by_roominess = -0.01, 0.054;
    /// Bandwidth per core also stands for the caches and memory latency, which all work meets.
    work_by_bandwidth = 0.3, 0.2;
    /// Logit of the share of the work that waits on memory, at the reference bandwidth.
    memory_bound = 0.2, 1.7;
    /// Large nodes span several memory controllers, and draw less than their bandwidth suggests.
    memory_by_size = 0.03, 0.08;
    /// Log gain from a second thread on a core.
    sharing_gain = 0.2, 0.14;
    /// Log speed of an Arm core beyond its score, which undervalues it for floating point.
    arm_gain = 0.2, 0.2;
    /// Log of the extra work when the data does not fit in memory.
    spill = 0.1, 2.5;
    /// Log of the memory in which it just fits, over the pivot's.
    fits_in = 0.1, 1.5;
    /// Log steepness of that cliff.
    cliff = 1.9, 0.76;
    serial = -2.7, 2.0;
    serial_by_speed = 0.45, 0.44;
    sync = -5.0, 2.5;
    sync_by_ranks = 0.92, 0.43;
    latency = -2.8, 2.5;
    latency_by_ranks = 0.35, 0.28;
    latency_by_nodes = 0.12, 0.23;
    latency_by_link = 0.5, 0.25;
    latency_by_speed = 0.64, 0.47;
    volume = -3.7, 1.4;
    volume_by_ranks = 0.01, 0.35;
    volume_by_nodes = -0.45, 0.3;
    volume_by_link = 0.5, 0.3;
    /// Logit of how far the traffic follows the share of partners on other nodes.
    locality = -0.5, 1.4;
}

/// Where the parameters of the work, of memory, and of the overheads start and end.
pub const GROUPS: [std::ops::Range<usize>; 3] = [0..9, 9..12, 12..COUNT];

/// Halos grow with the surface of a domain.
const VOLUME_BY_WORK: f32 = 2.0 / 3.0;

#[derive(Clone)]
pub struct Laws {
    values: Values,
    pivot: [f32x8; Scale::LEN],
}

pub struct Times {
    /// Up to a constant.
    pub log_time: f32x8,
    /// The share of it that is not parallel work.
    pub overhead: f32x8,
}

/// The parts of a time.
pub struct Terms {
    pub parallel: f32x8,
    pub serial: f32x8,
    pub sync: f32x8,
    pub latency: f32x8,
    pub volume: f32x8,
}

fn logistic(x: f32x8) -> f32x8 {
    f32x8::ONE / (f32x8::ONE + exp(-x))
}

impl Laws {
    pub fn new(values: [f32x8; COUNT], pivot: [f32x8; Scale::LEN]) -> Self {
        let mut values = Values::from(values);
        values.memory_bound = logistic(values.memory_bound);
        values.locality = logistic(values.locality);
        values.spill = exp(values.spill);
        values.cliff = exp(values.cliff);
        // Better hardware is never slower.
        for exponent in [
            &mut values.work_by_speed,
            &mut values.serial_by_speed,
            &mut values.latency_by_link,
            &mut values.latency_by_speed,
            &mut values.volume_by_link,
        ] {
            *exponent = exponent.fast_max(f32x8::ZERO);
        }
        Self { values, pivot }
    }

    /// With the factor that the latency and volume still lack, for partners on the same node.
    #[inline(always)]
    fn terms(&self, point: &Point) -> (Terms, f32x8) {
        let (law, one, work) = (&self.values, f32x8::ONE, point.case.work);
        let own = point.scale.to_array();
        let [cores, nodes, memory, network, latency] =
            std::array::from_fn(|i| f32x8::splat(own[i]) - self.pivot[i]);
        let ranks = cores + (point.ranks - point.scale.cores);
        let speed = law.arm_gain * f32::from(point.is_arm) + point.speed;

        let on_cores = exp(-law.work_by_speed * speed
            - law.work_by_bandwidth * (point.bandwidth - speed)
            - law.sharing_gain * point.sharing);
        let on_memory = exp(law.memory_by_size * (cores - nodes) - point.bandwidth);
        let per_core = on_cores + law.memory_bound * (on_memory - on_cores);
        let shape = law.work_by_size * (cores - nodes) + law.work_by_roominess * (memory - cores);
        let short_of_memory = logistic(law.cliff * (law.fits_in - memory + work));
        let parallel = per_core
            * exp(shape - law.work_by_cores * (cores - work))
            * (one + law.spill * short_of_memory);

        let mut terms = Terms {
            parallel,
            serial: exp(law.serial - law.serial_by_speed * speed + 0.5 * work),
            sync: exp(law.sync + law.sync_by_ranks * ranks - law.serial_by_speed * speed),
            latency: f32x8::ZERO,
            volume: f32x8::ZERO,
        };
        if !point.is_one_node() {
            let waiting = law.latency
                + law.latency_by_ranks * ranks
                + law.latency_by_nodes * nodes
                + law.latency_by_link * latency
                - law.latency_by_speed * speed;
            let sending = law.volume + law.volume_by_ranks * ranks + law.volume_by_nodes * nodes
                - law.volume_by_link * network
                + VOLUME_BY_WORK * work;
            (terms.latency, terms.volume) = (exp(waiting), exp(sending));
        }
        (terms, one - law.locality * point.on_node)
    }

    /// Terms that add up to one.
    pub fn shares_at(&self, point: &Point) -> Terms {
        let (Terms { parallel, serial, sync, latency, volume }, remote) = self.terms(point);
        let times = [parallel, serial, sync, latency * remote, volume * remote];
        let total: f32x8 = times.iter().sum();
        let [parallel, serial, sync, latency, volume] = times.map(|time| time / total);
        Terms { parallel, serial, sync, latency, volume }
    }

    pub fn at(&self, point: &Point) -> Times {
        let (Terms { parallel, serial, sync, latency, volume }, remote) = self.terms(point);
        let overhead = serial + sync + (latency + volume) * remote;
        let time = parallel + overhead;
        Times { log_time: time.ln(), overhead: overhead / time }
    }
}
