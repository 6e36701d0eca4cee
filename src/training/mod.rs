//! Replayed searches: fitting a model and its ranker, and scoring them beside simpler methods.

mod baselines;
mod evaluate;
mod folds;
mod lessons;
mod replay;
mod train;
mod workload;

pub use evaluate::{CHECKPOINTS, Evaluation, Protocol, Report, Score};
pub use folds::{Fold, folds};
#[cfg(feature = "experiments")]
pub use train::{BOOSTING, learn};
pub use train::{Progress, learn_quickly, train};
pub use workload::{FEWEST_TO_LEARN, Workload};
