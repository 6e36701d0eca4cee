//! What several commands share: flags, files, and the way that answers are printed.

pub mod cloud;
pub mod consent;
pub mod draft;
pub mod example;
mod history;
pub mod outcomes;
pub mod output;
pub mod overrides;
pub mod pick;
pub mod placing;
pub mod prices;
pub mod progress;
pub mod question;
pub mod run_records;
pub mod shortfall;
pub mod stored_jobs;
pub mod values;
pub mod warnings;
pub mod why;
pub mod workspace;
