//! One self-contained HTML page for a job, a budget, a pool or a profile. Nothing here touches a
//! file, a clock or a terminal.
//!
//! All markup is made by `maud`, which escapes every text and attribute that is put into it.

mod budget;
mod chart;
mod job;
mod page;
mod pool;
mod profile;

pub use budget::{budget_page, tables as budget_tables};
pub use job::JobReport;
pub use page::{Page, Table, is_mpicks};
pub use pool::{pool_page, tables as pool_tables};
pub use profile::{Measured, ProfileReport};
