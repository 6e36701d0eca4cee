//! A progress bar on stderr, which shows only on a terminal.

use crate::training::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(task: String) -> Self {
        let style = ProgressStyle::with_template("{msg} [{bar:40}] {percent}% {elapsed}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        Self(bar.with_message(task))
    }
}

impl Progress for Bar {
    fn expect(&self, steps: usize) {
        self.0.inc_length(steps as u64);
    }

    fn step(&self) {
        self.0.inc(1);
    }
}
