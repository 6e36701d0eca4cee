//! Running a job: backends, the scripts that they execute, and the loop that probes within a cap.

mod backend;
mod cloud;
mod collect;
mod export;
mod interrupt;
mod launcher;
pub mod network;
mod node_layout;
mod on_cloud;
mod outcome;
mod placeholders;
mod preloaded;
mod probe_loop;
mod profiled;
mod relay;
mod script;
mod session;
mod shell;
mod site;
mod slurm_pool;
mod staging;
mod task;

pub use backend::State;
pub use cloud::{Cluster, Fate, Inventory, Removal};
pub use collect::{cancel, check_on, idle_clusters, in_use};
pub use export::Format as ExportFormat;
pub use on_cloud::Results;
pub use outcome::Outcome;
pub use preloaded::profile_command;
pub use probe_loop::{Event, Limits, Stop, probe};
pub use session::Session;
pub use shell::{make_private_folder, quote};
pub use slurm_pool::SlurmPool;
pub use staging::EXPORT_FOLDER;
pub use task::{Order, Purpose, Task, open_tasks};
