//! Joins design, model and cost into answers: the ranking with its reasons, and the next probes.

mod advisor;
mod evidence;
mod factors;
mod finalists;
mod first_round;
mod measured;
mod memory;
mod noisy;
mod objective;
mod outlook;
mod plan;
mod prospects;
mod ranker_inputs;
mod ranking;
mod recommendation;
mod risk;
mod screening;
mod shortlist;
mod what_matters;

pub use advisor::{Advisor, Knowledge};
pub use evidence::{Evidence, Tried};
pub use factors::Factor;
pub use measured::OddTiming;
pub use noisy::Noise;
pub use objective::score;
pub use outlook::{Basis, Forecast, Outlook, Z80};
pub use plan::{FirstRound, Plan, Probe, Worth};
pub use ranker_inputs::FEATURES;
pub use ranking::Ranking;
pub use recommendation::{Mark, Recommendation, Row};
pub use what_matters::Effect;
