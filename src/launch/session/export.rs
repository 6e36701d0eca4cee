//! An order as text or files, with no job started.

use super::Session;
use crate::error::Result;
use crate::launch::cloud;
use crate::launch::export::{self, Format};
use crate::launch::script::Script;
use crate::launch::staging;
use crate::launch::task::Order;
use std::path::Path;

impl Session<'_> {
    /// The script that `start` would run, but for its token.
    pub fn script(&self, order: &Order) -> Result<String> {
        let (token, kind) = ("mpick-token", self.kind(order)?);
        let site = self.site(order, token)?;
        let launcher =
            if self.creates_nodes() { self.likely_launcher() } else { self.launcher(&site)? };
        Ok(Script { job: &self.job, kind, order, launcher: &launcher }.text(&site, token))
    }

    pub fn export(&self, order: &Order, format: &Format) -> Result<String> {
        let (kind, launcher) = (self.kind(order)?, self.likely_launcher());
        export::text(&Script { job: &self.job, kind, order, launcher: &launcher }, format)
    }

    /// The order's cluster, as a folder for OpenTofu.
    pub fn export_cluster(&self, order: &Order, folder: &Path) -> Result<()> {
        let (cluster, lifetime) = (self.draft(order)?, order.standby + order.span());
        cloud::write_folder(
            &cluster,
            lifetime,
            &self.export(order, &Format::Shell(self.backend))?,
            &staging::files(&self.job, &self.folder)?,
            folder,
        )
    }
}
