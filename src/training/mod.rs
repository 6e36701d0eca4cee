//! Replayed searches: fitting a model and its ranker, and scoring them beside simpler methods.

mod baselines;
mod evaluate;
mod folds;
mod lessons;
mod replay;
mod train;
mod workload;

pub use evaluate::{CHECKPOINTS, Evaluation, Method, Protocol, Report, Score};
pub use folds::{Fold, folds};
pub use lessons::Lesson;
pub use train::{BOOSTING, Progress, learn, learn_quickly, train};
pub use workload::{FEWEST_TO_LEARN, Workload};
