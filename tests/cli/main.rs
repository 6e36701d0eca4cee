//! The program as users call it. All timings here are simulated.

mod budget;
mod budget_spending;
mod catalog;
mod catalog_update;
mod cloud;
mod compare;
mod docs;
mod export;
mod feasibility;
mod import;
mod learning;
mod logs;
mod network;
mod plan;
mod pool;
mod probe;
mod profile;
mod profiled;
mod recommend;
mod report;
mod report_profile;
mod report_profiles;
mod report_subjects;
mod sandbox;
mod store;
mod train;
