//! The time model and the ranker. Nothing here touches a file, a clock or a terminal.

mod arithmetic;
mod belief;
mod experience;
mod habits;
mod inference;
mod kernel;
mod law;
mod law_fit;
mod noise;
mod point;
mod prior;
mod process;
mod ranker;
mod time_use;
mod trained;

pub use arithmetic::{LANES, average, median};
pub use belief::{Belief, Marginal};
pub use experience::{Care, Experience, History};
pub use inference::Effort;
pub use kernel::distance;
pub use noise::{Random, normal_below, normal_density, normals, seeded};
pub use point::{Case, Point};
pub use prior::{Past, Prior};
pub use process::Observation;
#[cfg(feature = "experiments")]
pub use ranker::ndcg;
pub use ranker::{Boosting, Query, Ranker};
pub use time_use::TimeUse;
pub use trained::Model;
