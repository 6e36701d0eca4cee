//! Writes the ranker's training queries as JSON, with its NDCG and fitting time on folds of whole
//! applications. `compare_rankers.py` runs it and gives LightGBM the same queries and folds.
//!
//! Usage: cargo run --release --features experiments --example ranker -- RUNS.csv...

use mpick::internals::{
    BOOSTING, Catalog, CsvOptions, FEATURES, Model, Query, Ranker, Workload, learn, ndcg, read_csv,
};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

const FOLDS: usize = 5;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalog = Catalog::built_in();
    let mut runs = Vec::new();
    for path in std::env::args().skip(1) {
        runs.extend(read_csv(Path::new(&path), &catalog, &CsvOptions::default())?.runs);
    }
    let workloads = Workload::group(&runs, &catalog);
    let workloads: Vec<&Workload> = workloads.iter().collect();
    let (_, lessons) = learn(Model::untrained(&FEATURES), &workloads, &catalog, 0, &());
    let apps: BTreeSet<&String> = lessons.iter().map(|lesson| &lesson.app).collect();
    let mut folds: Vec<Vec<Query>> = vec![Vec::new(); FOLDS];
    for lesson in &lessons {
        folds[apps.range::<&String, _>(..&lesson.app).count() % FOLDS]
            .extend(lesson.queries.clone());
    }

    let (mut seconds, mut scores) = (0.0, Vec::new());
    for (i, held_out) in folds.iter().enumerate() {
        let others = [&folds[..i], &folds[i + 1..]].concat().concat();
        let start = Instant::now();
        let ranker = Ranker::default().boosted(&others, BOOSTING);
        seconds += start.elapsed().as_secs_f64();
        scores.extend(held_out.iter().map(|query| {
            let items = query.features.iter().zip(&query.starts);
            let ranked: Vec<f32> =
                items.map(|(row, start)| start + ranker.correction(row)).collect();
            ndcg(&ranked, &query.gains, BOOSTING.top)
        }));
    }
    let mean = scores.iter().sum::<f32>() / scores.len() as f32;
    println!("{}", json!({"boosting": BOOSTING, "folds": folds, "seconds": seconds, "ndcg": mean}));
    Ok(())
}
