//! Machines that nobody sells: a run's own, with some factors changed and all else equal.

use super::factors::{Factor, Trait};
use crate::model::{Case, Point};

/// Fewer nodes than this, in log units, are one.
const ONE_NODE: f32 = 0.2;

/// Gives `point` the factor's mean value among the runs that it is to be `like`, at as many cores.
fn set(point: &mut Point, factor: &Factor, like: &[&Point]) {
    let mean = |of: &dyn Fn(&Point) -> f32| {
        like.iter().map(|own| of(own)).sum::<f32>() / like.len() as f32
    };
    let step = mean(&|own| factor.of.value(own)) - factor.of.value(point);
    match factor.of {
        Trait::NodeSize => {
            point.size += step;
            point.scale.nodes -= step;
        }
        Trait::MemoryPerCore => {
            point.roominess += step;
            point.scale.memory += step;
        }
        Trait::Processor => point.speed += step,
        Trait::Fabric => {
            point.has_fabric = like[0].has_fabric;
            point.scale.latency = mean(&|own| own.scale.latency);
            point.scale.network = mean(&|own| own.scale.network);
        }
        Trait::Architecture => point.is_arm = like[0].is_arm,
        Trait::Bandwidth => point.bandwidth += step,
        Trait::Fill => {
            let (fuller, sharing) = (mean(&|own| own.fill) - point.fill, mean(&|own| own.sharing));
            point.fill += fuller;
            point.size += fuller;
            point.scale.nodes -= fuller;
            point.scale.memory -= fuller;
            point.roominess -= fuller;
            point.bandwidth -= fuller;
            point.ranks += sharing.ln_1p() - point.sharing.ln_1p();
            point.sharing = sharing;
        }
        Trait::Own(own) => {
            point.levels[own] += step;
            if factor.name == crate::configuration::THREADS {
                point.ranks = point.scale.cores + mean(&|own| own.ranks - own.scale.cores);
            }
        }
    }
}

/// `base` at each row's levels. All are scaled up alike if one would have less than a node.
pub fn imagined(
    base: &Point,
    factors: &[Factor],
    runs: &[&Point],
    rows: &[Vec<bool>],
) -> Vec<Point> {
    let by_level: Vec<_> = factors.iter().map(|factor| factor.runs_by_level(runs)).collect();
    let machine = |row: &Vec<bool>| {
        let mut point = Point { case: Case::default(), ..base.clone() };
        for ((factor, like), is_high) in factors.iter().zip(&by_level).zip(row) {
            set(&mut point, factor, &like[usize::from(*is_high)]);
        }
        point
    };
    let mut machines: Vec<Point> = rows.iter().map(machine).collect();
    let growth = machines.iter().map(|own| -own.scale.nodes).fold(0.0, f32::max);
    for Point { scale, ranks, on_node, .. } in &mut machines {
        for size in [&mut scale.cores, &mut scale.nodes, &mut scale.memory, ranks] {
            *size += growth;
        }
        *on_node = if scale.nodes < ONE_NODE { 1.0 } else { (-scale.nodes).exp() };
    }
    machines
}
