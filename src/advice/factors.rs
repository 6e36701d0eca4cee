//! The two-level factors that a design screens: traits of the hardware, and the job's own.

use crate::job::Job;
use crate::model::Point;

/// Values closer than this, in log units, are one level.
const LEAST_CONTRAST: f32 = 0.08;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trait {
    NodeSize,
    MemoryPerCore,
    Processor,
    Fabric,
    Architecture,
    Bandwidth,
    Fill,
    /// One of the job's own, by its place among those that vary.
    Own(usize),
}

const HARDWARE: [Trait; 7] = [
    Trait::NodeSize,
    Trait::MemoryPerCore,
    Trait::Processor,
    Trait::Fabric,
    Trait::Architecture,
    Trait::Fill,
    Trait::Bandwidth,
];

#[derive(Clone, Debug)]
pub struct Factor {
    pub of: Trait,
    pub name: String,
    /// What the low and the high level are.
    pub levels: [String; 2],
    threshold: f32,
}

impl Trait {
    pub fn value(self, point: &Point) -> f32 {
        match self {
            Self::NodeSize => point.size - point.fill,
            Self::MemoryPerCore => point.roominess + point.fill,
            Self::Processor => point.speed,
            Self::Fabric => f32::from(point.has_fabric),
            Self::Architecture => f32::from(point.is_arm),
            Self::Bandwidth => point.bandwidth + point.fill,
            Self::Fill => point.fill + point.sharing,
            Self::Own(factor) => point.levels[factor],
        }
    }

    fn describe(self, job: &Job, threshold: f32) -> (String, [String; 2]) {
        let pair = |name: &str, low: &str, high: &str| (name.into(), [low.into(), high.into()]);
        let split = |name: &str, most: f32, unit: &str| {
            pair(name, &format!("up to {most} {unit}"), &format!("over {most} {unit}"))
        };
        match self {
            Self::NodeSize => split("node size", threshold.exp().floor(), "cores"),
            Self::MemoryPerCore => {
                split("memory per core", (threshold.exp() * 10.0).round() / 10.0, "GiB")
            }
            Self::Processor => pair("processor", "slower", "faster"),
            Self::Fabric => pair("fabric", "Ethernet", "EFA or RDMA"),
            Self::Architecture => pair("architecture", "x86_64", "arm64"),
            Self::Bandwidth => pair("bandwidth per core", "less", "more"),
            Self::Fill => pair("ranks per node", "fewer", "more"),
            Self::Own(factor) => {
                let (name, levels) = job.factors.varied().nth(factor).expect("it is one of them");
                let (low, high) = levels.split_at(levels.len() / 2);
                pair(name, &low.join("/"), &high.join("/"))
            }
        }
    }
}

/// The cut between two distinct values that divides the weight most evenly.
fn even_split(mut values: Vec<(f32, f32)>) -> Option<f32> {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (lowest, highest) = (values.first()?.0, values.last()?.0);
    let total: f32 = values.iter().map(|(_, weight)| weight).sum();
    let mut below = 0.0;
    let cuts = values.windows(2).filter_map(|pair| {
        below += pair[0].1;
        let gap = pair[1].0 - pair[0].0;
        let merit = (below * (total - below)).powi(2) * gap.min(0.3);
        (gap > 1e-4).then(|| (merit, pair[0].0.midpoint(pair[1].0)))
    });
    let cut = cuts.max_by(|a, b| a.0.total_cmp(&b.0))?.1;
    (highest - lowest > LEAST_CONTRAST).then_some(cut)
}

impl Factor {
    /// The factors that vary among these candidates: the job's own, then the hardware's. Each is
    /// split where half of the weight lies on either side.
    pub fn varying(job: &Job, among: &[(&Point, f32)]) -> Vec<Self> {
        let own = (0..job.factors.varied().count()).map(Trait::Own);
        let factors = own.chain(HARDWARE).filter_map(|of| {
            let values = among.iter().map(|(point, weight)| (of.value(point), *weight));
            let cut = even_split(values.collect())?;
            let threshold = if matches!(of, Trait::Own(_)) { 0.499 } else { cut };
            let (name, levels) = of.describe(job, threshold);
            Some(Self { of, name, levels, threshold })
        });
        factors.collect()
    }

    pub fn is_high(&self, point: &Point) -> bool {
        self.of.value(point) > self.threshold
    }

    /// The runs that show its low level, and its high. One node shows nothing of a fabric.
    pub fn runs_by_level<'p>(&self, runs: &[&'p Point]) -> [Vec<&'p Point>; 2] {
        let telling = runs.iter().filter(|own| self.of != Trait::Fabric || !own.is_one_node());
        let (high, low) = telling.partition(|own| self.is_high(own));
        [low, high]
    }
}
