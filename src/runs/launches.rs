//! The store's record of runs that have been begun. The intent is on disk before anything starts,
//! so a killed process loses nothing and starts nothing twice.

use super::row::insert;
use super::{Run, Store};
use crate::error::Result;

/// A launch whose outcome is not stored yet.
pub struct OpenLaunch {
    /// As the launcher wrote it.
    pub task: String,
    /// The backend has accepted it.
    pub is_started: bool,
}

impl Store {
    pub fn intend(&mut self, token: &str, workload: &str, task: &str) -> Result<()> {
        let insert = "INSERT INTO launches (token, workload, task) VALUES (?, ?, ?)";
        self.change(|connection| connection.execute(insert, [token, workload, task]).map(drop))
    }

    pub fn mark_started(&mut self, token: &str) -> Result<()> {
        let update = "UPDATE launches SET is_started = 1 WHERE token = ?";
        self.change(|connection| connection.execute(update, [token]).map(drop))
    }

    /// Of one job or of all, oldest first.
    pub fn open_launches(&self, workload: Option<&str>) -> Result<Vec<OpenLaunch>> {
        let query =
            "SELECT task, is_started FROM launches WHERE coalesce(workload = ?, 1) ORDER BY rowid";
        self.select(query, [workload], |row| {
            Ok(OpenLaunch { task: row.get(0)?, is_started: row.get(1)? })
        })
    }

    /// Closes a launch and stores its run as one step, unless another process has done so.
    pub fn settle(&mut self, token: &str, run: Option<&Run>) -> Result<()> {
        self.change(|connection| {
            let was_open = connection.execute("DELETE FROM launches WHERE token = ?", [token])? > 0;
            run.filter(|_| was_open)
                .map_or(Ok(()), |run| insert(connection, std::slice::from_ref(run)).map(drop))
        })
    }
}
