//! What must hold for any input, on seeded random cases.

use crate::advice::{Advisor, Basis, Evidence, Knowledge};
use crate::catalog::Catalog;
use crate::configuration::Configuration;
use crate::cost::Tariff;
use crate::job::{Job, Objective};
use crate::model::Model;
use crate::runs::{CsvOptions, Run, Status, parse_csv};
use crate::space::Space;
use crate::units::{DollarsPerHour, Seconds};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::built_in);
static MODEL: LazyLock<Model> = LazyLock::new(Model::built_in);

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Any type, at any scale and with any outcome, however little sense the runs make together.
fn any_run() -> impl Strategy<Value = Run> {
    let status = select(vec![Status::Ok, Status::Ok, Status::Ok, Status::Failed, Status::Timeout]);
    let parts = (any::<Index>(), 0.0..11.0_f64, 0.0..6.0_f64, -13.0..20.0_f64, status);
    parts.prop_map(|(kind, log_nodes, log_ranks, log_seconds, status)| {
        let (name, nodes) = (&kind.get(CATALOG.types()).name, log_nodes.exp() as u32);
        let configuration = Configuration::new(name, nodes, nodes * log_ranks.exp() as u32);
        Run::new(configuration, status, Some(Seconds(log_seconds.exp())))
    })
}

fn search<'a>(job: &mut Job, runs: &[Run]) -> Space<'a> {
    job.search.types = vec!["hpc*".into(), "c7a.*".into(), "c2d-standard*".into()];
    Space::search(job, &CATALOG, runs).unwrap()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_runs_give_a_whole_and_finite_answer(
        runs in prop::collection::vec(any_run(), 0..12),
        objective in select(vec![Objective::Time, Objective::Cost, Objective::Balance]),
    ) {
        let mut job = Job::default();
        job.goal.objective = objective;
        let (space, evidence) = (search(&mut job, &runs), Evidence::new(&job, None, &runs, &CATALOG));
        let advisor = Advisor::new(&job, &space.candidates, &evidence, Knowledge::of(&MODEL, 0));
        let plan = advisor.plan();
        prop_assert!(!plan.probes.is_empty() && plan.worth.saving_in_runs.is_finite());
        if advisor.has_timings() {
            let ranking = advisor.ranking();
            let rows = advisor.recommend(&ranking, true).rows;
            let listed: BTreeSet<usize> = rows.iter().map(|row| row.candidate).collect();
            prop_assert_eq!((listed.len(), rows.len()), (space.candidates.len(), space.candidates.len()));
            for row in &rows {
                let [low, centre, high] = row.seconds.map(|seconds| seconds.0);
                prop_assert!(0.0 < low && low <= centre && centre <= high && high.is_finite(), "{row:?}");
                prop_assert!(row.basis != Basis::Measured || row.runs > 0);
            }
            prop_assert!(rows.iter().map(|row| row.chance_best).sum::<f32>() < 1.02);
            prop_assert!(advisor.effects().iter().all(|effect| effect.ratio.is_finite()));
        }
    }

    #[test]
    fn every_candidate_obeys_the_job(
        rule in select(vec!["any", "square", "cube", "power-of-two", "gromacs"]),
        (per_rank, total) in (0..9_u32, 0..2000_u32),
        (multiple, threads, cap) in (1..5_u32, 1..5_u32, 8..4000_u32),
    ) {
        let text = format!(
            "name = 'a'\ncommand = 'a'\nfactors.threads = {threads}\nlicence.max_cores = {cap}\n\
             needs = {{ memory_per_rank = '{per_rank}G', memory_total = '{total}G' }}\n\
             ranks = {{ rule = '{rule}', multiple_of = {multiple} }}"
        );
        let mut job = Job::parse(&text, Path::new("job")).unwrap();
        let space = search(&mut job, &[]);
        prop_assert!(space.excluded.iter().all(|excluded| !excluded.reason.is_empty()));
        for candidate in &space.candidates {
            let (Configuration { nodes, ranks, .. }, kind) = (&candidate.configuration, candidate.kind);
            let fullest = ranks.div_ceil(*nodes);
            prop_assert!(job.ranks.allows(*ranks) && ranks * threads <= cap);
            prop_assert!(fullest * threads <= kind.cores.0 && fullest * (nodes - 1) < *ranks);
            let need = f64::from(fullest) * (f64::from(per_rank) + f64::from(total) / f64::from(*ranks));
            prop_assert!(need <= 0.95 * kind.memory.0 + 1e-6);
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn cost_never_falls_when_price_time_or_nodes_rise(
        (price, seconds, nodes) in (0.0..50.0_f64, 0.1..1e6_f64, 1..500_u32),
        rise in 1.0..3.0_f64,
    ) {
        let kind = CATALOG.find("c7a.large").unwrap();
        let cost = |price, seconds, nodes| Tariff::new(kind, nodes, DollarsPerHour(price)).cost(Seconds(seconds));
        let before = cost(price, seconds, nodes);
        prop_assert!(cost(price * rise, seconds, nodes) >= before);
        prop_assert!(cost(price, seconds * rise, nodes) >= before);
        prop_assert!(cost(price, seconds, nodes + 1) >= before);
    }

    #[test]
    fn a_time_is_read_exactly_or_refused_in_any_locale(
        (whole, decimals) in (1..9_999_999_u32, "[0-9]{0,4}"),
        (separator, mark, group) in select(vec![(',', ".", ""), (';', ",", "."), (';', ",", " "), ('\t', ".", ",")]),
    ) {
        let digits = whole.to_string();
        let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        let cell = groups.join(group) + if decimals.is_empty() { "" } else { mark } + &decimals;
        let text = format!("type{separator}nodes{separator}seconds\nc5.large{separator}1{separator}{cell}\n");
        match parse_csv(&text, &CATALOG, &CsvOptions::default()) {
            Ok(runs) => prop_assert_eq!(runs[0].seconds, Some(Seconds(format!("{whole}.{decimals}0").parse().unwrap()))),
            Err(error) => prop_assert!(error.to_string().contains("could be"), "{error}"),
        }
    }

    #[test]
    fn no_sheet_or_job_file_causes_a_panic(rest in "[ -~\r\n\t\u{a0}é–\u{feff},;\":.0-9]{0,40}") {
        let sheet = format!("instance_type,nodes,seconds\nc5.large,1,{rest}");
        if let Ok(runs) = parse_csv(&sheet, &CATALOG, &CsvOptions::default()) {
            prop_assert!(runs.iter().all(|run| run.seconds.is_none_or(|seconds| seconds.0 > 0.0)));
        }
        for text in [format!("deadline = '{rest}'"), format!("search.nodes = '{rest}'"), rest] {
            let parsed = Job::parse(&format!("name = 'a'\ncommand = 'a'\n{text}"), Path::new("job"));
            prop_assert!(parsed.err().is_none_or(|error| error.to_string().starts_with("job: ")));
        }
    }
}
