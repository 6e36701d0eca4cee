//! Warns of noise in runs that are under way.

use super::backend;
use super::task::Task;
use crate::profile::{IN_A_RUN, Watch};
use std::collections::HashMap;

#[derive(Default)]
pub struct Lookout(HashMap<String, Watch>);

impl Lookout {
    pub fn look_at(&mut self, task: &Task) {
        if !task.folder.join(IN_A_RUN).is_dir() {
            return;
        }
        let watch = self.0.entry(task.token.clone()).or_default();
        for noise in watch.look(|| backend::of(&task.site).records_so_far(task)) {
            log::warn!("noise on {}: {noise}", task.order.configuration);
        }
    }
}
