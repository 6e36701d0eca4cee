//! Jobs with published timings, built in so that a first answer needs no files.

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Example {
    /// The CMAQ air-quality model, from six timings on AWS
    Cmaq,
}

impl Example {
    pub fn job(self) -> &'static str {
        match self {
            Self::Cmaq => include_str!("../../../datasets/examples/cmaq.toml"),
        }
    }

    pub fn runs(self) -> &'static str {
        match self {
            Self::Cmaq => include_str!("../../../datasets/examples/cmaq.csv"),
        }
    }

    /// The title above the timings says what they are and whose.
    pub fn credit(self) -> &'static str {
        self.runs().lines().next().unwrap_or_default()
    }
}
