//! A map as launchers read it.

use super::map::{RankMap, Seat};

/// Without the user of `user@host`. Anything else could end a line of these files early.
pub fn host_name(text: &str) -> Result<String, String> {
    let name = text.trim().rsplit('@').next().unwrap_or_default();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_plain) {
        return Ok(name.to_owned());
    }
    Err(format!(
        "`{text}` is not a host name; give each in full, as `scontrol show hostnames` does"
    ))
}

impl RankMap {
    /// A rank's cores, as a range of logical indexes.
    pub fn cores(&self, seat: Seat) -> String {
        match self.threads {
            1 => seat.core.to_string(),
            threads => format!("{}-{}", seat.core, seat.core + threads - 1),
        }
    }
}

/// For Open MPI. With no names, `+n0` is the first host of a scheduler's job.
pub fn rankfile(map: &RankMap, hosts: Option<&[String]>) -> String {
    let line = |(rank, seat): (usize, &Seat)| {
        let relative = || format!("+n{}", seat.node);
        let host = hosts.map_or_else(relative, |hosts| hosts[seat.node as usize].clone());
        format!("rank {rank}={host} slot={}\n", map.cores(*seat))
    };
    map.seats.iter().enumerate().map(line).collect()
}

/// Each rank's host on a line: Slurm's `SLURM_HOSTFILE`, and a machine file for Intel MPI.
pub fn host_list(map: &RankMap, hosts: &[String]) -> String {
    map.seats.iter().map(|seat| format!("{}\n", hosts[seat.node as usize])).collect()
}
