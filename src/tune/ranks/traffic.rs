//! Who sends how many bytes to whom.

use crate::error::Result;
use crate::figures::grouped;
use crate::profile::Profile;
use crate::sheet::{Column, Row, RowResult, Sheet};
use crate::tune::partition::Graph;

pub const MOST_RANKS: u32 = 262_144;

#[derive(Clone, Copy, Debug)]
pub struct Flow {
    pub from: u32,
    pub to: u32,
    pub bytes: u64,
}

#[derive(Debug)]
pub struct Traffic {
    ranks: u32,
    flows: Vec<Flow>,
}

fn whole(row: Row, column: &str, limit: f64) -> RowResult<f64> {
    match row.number(column)? {
        None => Err(format!("`{column}` is empty; fill it in, or take the row out")),
        Some(number) if number.fract() == 0.0 && number < limit => Ok(number),
        Some(number) => {
            Err(format!("`{column}` is {number}; give a whole number below {}", grouped(limit)))
        }
    }
}

impl Traffic {
    /// It has at least `ranks` ranks, and all that the flows name. A pair may have several flows.
    pub fn new(ranks: u32, mut flows: Vec<Flow>) -> Self {
        let ranks = flows.iter().map(|flow| flow.from.max(flow.to) + 1).fold(ranks, u32::max);
        flows.retain(|flow| flow.from != flow.to && flow.bytes > 0);
        Self { ranks, flows }
    }

    /// Otherwise why the profile has no whole matrix.
    pub fn of_profile(profile: &Profile) -> std::result::Result<Self, String> {
        let (ranks, recorded) = (profile.ranks.unwrap_or(0), profile.by_rank.len());
        if recorded == 0 {
            return Err(
                "this run was only timed, so its traffic is unknown; profile it again".into()
            );
        }
        if ranks > MOST_RANKS {
            return Err(format!("it has {ranks} ranks, and at most {MOST_RANKS} can be placed"));
        }
        if recorded != ranks as usize {
            return Err(format!(
                "only {recorded} of its {ranks} ranks left a record; profile it in a folder that all hosts share"
            ));
        }
        let flows = profile.by_rank.iter().flat_map(|own| {
            own.sent_to.iter().map(|&(to, bytes, _)| Flow { from: own.rank, to, bytes })
        });
        let traffic = Self::new(ranks, flows.collect());
        match traffic.ranks == ranks {
            true => Ok(traffic),
            false => Err("it names a rank beyond its count of ranks; profile the job again".into()),
        }
    }

    pub(in crate::tune) fn graph(&self) -> Graph {
        Graph::new(self.ranks as usize, self.flows.iter().map(|own| (own.from, own.to, own.bytes)))
    }

    pub fn columns() -> [Column; 3] {
        [
            Column::required("from", &["source", "src", "sender", "fromrank"]),
            Column::required("to", &["destination", "dest", "dst", "target", "receiver", "torank"]),
            Column::required("bytes", &["size", "volume", "weight"]).of_numbers(),
        ]
    }

    /// Ranks count from 0. There are at least `ranks`, since the last ones may be silent.
    pub fn of_sheet(sheet: &Sheet, ranks: u32) -> Result<Self> {
        let flows = sheet.read_rows(|row| {
            let rank = |column| whole(row, column, MOST_RANKS.into()).map(|rank| rank as u32);
            Ok(Flow {
                from: rank("from")?,
                to: rank("to")?,
                bytes: whole(row, "bytes", 1e19)? as u64,
            })
        })?;
        match flows.is_empty() {
            true => Err(sheet.error("it has no rows; add one for each pair of ranks that talk")),
            false => Ok(Self::new(ranks, flows)),
        }
    }

    pub fn ranks(&self) -> u32 {
        self.ranks
    }

    pub fn flows(&self) -> &[Flow] {
        &self.flows
    }

    pub fn bytes(&self) -> u128 {
        self.flows.iter().map(|flow| u128::from(flow.bytes)).sum()
    }
}
