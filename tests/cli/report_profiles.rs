//! A made-up profile of any size, as the JSON that `mpick profile` writes.

use serde_json::{Value, json};

pub const PROFILE: &str = "report profile profile.json";

/// Of 100 seconds. Each rank sends a mebibyte to the next and a kibibyte to the eighth after it. Rank
/// 1 loses 40% of its time from 20 to 50 seconds. The hosts' and a call's names start with `name`.
pub fn profile(ranks: u32, ranks_per_host: u32, name: &str) -> Value {
    let rank = |rank: u32| {
        json!({
            "rank": rank, "host": format!("{name}{}", rank / ranks_per_host),
            "compute_seconds": 60 + rank % 20, "communication_seconds": 15,
            "waiting_seconds": 20 - rank % 20, "io_seconds": 5,
            "peak_memory_bytes": 1 << 28, "sent_bytes": (1 << 20) + (1 << 10),
            "sent_to": [[(rank + 1) % ranks, 1 << 20, 16], [(rank + 8) % ranks, 1 << 10, 16]],
        })
    };
    let ranks_per_row = ranks.div_ceil(64);
    let row = |row: u32| -> Vec<u32> {
        let is_noisy = |column| row == 1 / ranks_per_row && (20..50).contains(&column);
        (0..100).map(|column| if is_noisy(column) { 40 } else { 0 }).collect()
    };
    json!({
        "format": 1, "ranks": ranks, "has_finished": true, "profiled_seconds": 100,
        "mpi_fraction": 0.25, "wait_fraction": 0.1, "io_fraction": 0.05, "noise_fraction": 0.12,
        "messages_per_second": 0.32, "message_bytes": 32_800,
        "limits": ["70% of the time goes to computing."], "notes": [],
        "noise": [{
            "kind": "compute", "rank": 1, "host": format!("{name}0"), "ranks": [1],
            "start_seconds": 20, "end_seconds": 50, "lost_seconds": 12, "slowdown": 0.667,
            "is_starved": true,
        }],
        "calls": {name: {"count": 32 * ranks, "bytes": 1 << 30, "seconds": 25 * ranks}},
        "message_sizes": [
            {"least_bytes": 64, "most_bytes": 127, "count": 16 * ranks},
            {"least_bytes": 65_536, "most_bytes": 131_071, "count": 16 * ranks},
        ],
        "heat": {
            "ranks_per_row": ranks_per_row,
            "lost_percent": Vec::from_iter((0..ranks.div_ceil(ranks_per_row)).map(row)),
        },
        "by_rank": Vec::from_iter((0..ranks).map(rank)),
    })
}
