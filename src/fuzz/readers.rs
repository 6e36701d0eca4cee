//! Each reader, with its samples and what must hold of anything that it takes.

use super::{files, fuzz};
use crate::catalog::Catalog;
use crate::catalog::update::{self, FeedHosts, Request, Watcher};
use crate::job::{AddressRange, Counts, Job, WrfGrid};
use crate::model::Model;
use crate::profile::{Profile, Record, World};
use crate::runs::import::{Importer, Source};
use crate::runs::{self, CsvOptions, Run, Status, Trace};
use crate::sheet::Sheet;
use crate::tune::overlap::{Context, Language, STACK_BYTES, analyse};
use crate::tune::vms::read::{hosts, requests, running};
use crate::tune::{ranks, vms};
use crate::units::{DecimalMark, Dollars, Gib, Seconds};
use std::path::Path;

/// What the store and the model rely on.
fn assert_sound(run: &Run) {
    assert!(run.seconds.is_none_or(|seconds| seconds.0 > 0.0 && seconds.0.is_finite()), "{run:?}");
    assert!(run.status != Status::Ok || run.seconds.is_some(), "{run:?}");
    assert!((1..=run.configuration.ranks).contains(&run.configuration.nodes), "{run:?}");
}

fn imports(samples: &str) {
    let text = "name = 'a'\ncommand = 'a {steps}'\nsteps = { full = 1000000, probe = 1000 }";
    let (catalog, job) = (Catalog::built_in(), Job::parse(text, Path::new("job")).unwrap());
    let importer = Importer {
        catalog: &catalog,
        job: Some((&job, job.fingerprint(Path::new("")).unwrap())),
        workload: None,
        csv: CsvOptions::of(&job),
        kind: catalog.find("hpc6a.48xlarge"),
        nodes: None,
        ranks: None,
        pattern: None,
        loop_number: None,
        steps_made: None,
    };
    fuzz(&files(samples), |input| {
        let path = input.saved();
        let read = importer.open(&path).and_then(|source| {
            match source {
                Source::Sheet(file) => file.runs.iter().for_each(assert_sound),
                Source::Log(run, _) => assert_sound(&run),
                Source::Records(records) => importer.stream(records, &mut |run| {
                    assert_sound(&run);
                    Ok(())
                })?,
            }
            Ok(())
        });
        read.inspect_err(|error| assert!(error.to_string().contains("input: "), "{error}")).is_ok()
    });
}

#[test]
fn runs_sheets() {
    let (catalog, mut samples) = (Catalog::built_in(), files("samples/runs.csv"));
    samples.push(b"My runs\r\nType;Nodes;ppn;Time (min);mpi_fraction\r\nc5.large;2;1;\"1.234,5\";35%\r\nc5.large;1;1;1-02:03:04;0,5\r\nTotal;3\r\n".to_vec());
    fuzz(&samples, |input| {
        let runs = runs::parse_csv(&input.text(), &catalog, &CsvOptions::default());
        runs.inspect(|runs| runs.iter().for_each(assert_sound)).is_ok()
    });
}

#[test]
fn logs() {
    imports(
        "samples/lammps.log samples/gromacs.log samples/wrf.log samples/openfoam.log samples/espresso.log samples/npb.log",
    );
}

#[test]
fn sacct() {
    imports("samples/jobs.sacct");
}

#[test]
fn pbs() {
    imports("samples/jobs.pbs");
}

#[test]
fn hpc_advisor() {
    imports("samples/hpcadvisor.json");
}

#[test]
fn traces() {
    fuzz(&files("samples/jobs.swf samples/jobs.sacct samples/jobs.pbs"), |input| {
        let Ok(trace) = Trace::read(&[input.saved()]) else { return false };
        assert!(trace.jobs.iter().all(|job| job.submit >= 0 && job.run > 0 && job.cores > 0));
        true
    });
}

#[test]
fn numbers_units_and_ranges() {
    let samples = [
        "1.234,5",
        "1h 30m",
        "1-02:03:04.5",
        "$12.50",
        "1.5 GiB",
        "1-4,8..16",
        "425x300",
        "10.0.0.0/8",
    ];
    fuzz(&samples, |input| {
        let text = input.text();
        let figures = [
            DecimalMark::Unknown.number(&text).ok(),
            DecimalMark::Comma.whole_number(&text).ok(),
            text.parse().ok().map(|Seconds(own)| own),
            Seconds::from_clock(&text, Some(Seconds::MINUTE)).ok().map(|own| own.0),
            text.parse().ok().map(|Dollars(own)| own),
            text.parse().ok().map(|Gib(own)| own),
        ];
        assert!(figures.iter().flatten().all(|figure| figure.is_finite()), "{figures:?}");
        let counts = text
            .parse::<Counts>()
            .inspect(|own| assert_eq!(own.to_string().parse().as_ref(), Ok(own)));
        figures.iter().any(Option::is_some)
            | counts.is_ok()
            | text.parse::<WrfGrid>().is_ok()
            | text.parse::<AddressRange>().is_ok()
    });
}

#[test]
fn job_files() {
    fuzz(&files("samples/job.toml samples/cloud-job.toml"), |input| {
        let job = Job::parse(&input.text(), Path::new("job"));
        job.inspect_err(|error| assert!(error.to_string().starts_with("job: "), "{error}")).is_ok()
    });
}

#[test]
fn budget_plans() {
    fuzz(&files("samples/budget.toml"), |input| {
        let plan = crate::budget::Plan::parse(&input.text(), Path::new("plan"));
        plan.inspect_err(|error| assert!(error.to_string().starts_with("plan: "), "{error}"))
            .is_ok()
    });
}

#[test]
fn catalogs() {
    fuzz(&files("samples/catalog.csv"), |input| {
        let Ok(catalog) = Catalog::with_text(&input.text()) else { return false };
        let figures = catalog
            .types()
            .iter()
            .flat_map(|kind| [kind.core_score, kind.memory_gbs, kind.link_gbps]);
        assert!(figures.map(|own| own.value()).all(|figure| figure > 0.0 && figure.is_finite()));
        true
    });
}

#[test]
fn sheets_of_hosts_vms_and_traffic() {
    let samples =
        files("samples/hosts.csv samples/requests.csv samples/running.csv samples/traffic.csv");
    let parse = |text: &str, columns: &[_]| Sheet::parse(text, Path::new("sheet"), columns);
    let all = parse(include_str!("../../tests/samples/hosts.csv"), &hosts::columns()).unwrap();
    let no_profile = |path: &str| Err(crate::error::Error::bad_input(path));
    fuzz(&samples, |input| {
        let sheet = |columns: &[_]| parse(&input.text(), columns);
        let usual_hosts = || -> Vec<vms::Host> { hosts::read(&all).unwrap() };
        match input.sample {
            0 => sheet(&hosts::columns()).and_then(|own| hosts::read(&own)).is_ok(),
            1 => sheet(&requests::columns())
                .and_then(|own| requests::read(&own, &[], no_profile))
                .is_ok(),
            2 => sheet(&running::columns())
                .and_then(|own| running::read(&own, &mut usual_hosts()))
                .is_ok(),
            _ => sheet(&ranks::Traffic::columns())
                .and_then(|own| ranks::Traffic::of_sheet(&own, 0))
                .is_ok(),
        }
    });
}

#[test]
fn rank_records() {
    let records = files(
        "fixtures/records-1/compute-0-hog/0-18f6e74a86f187a1-425.rank \
         fixtures/records-1/compute-0-hog/1-18f6e74a86f2f948-426.rank",
    );
    fuzz(&records, |input| {
        // With its checksum made good, so that the rest is reached.
        let mut words: Vec<u64> =
            input.bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let sum = words.iter().copied().fold(0, u64::wrapping_add);
        words.iter_mut().skip(1).take(1).for_each(|check| *check = check.wrapping_sub(sum));
        let Some(record) = Record::parse(bytemuck::cast_slice(&words)) else { return false };
        let both = vec![record, Record::parse(&records[1 - input.sample]).unwrap()];
        assert!(!Profile::of(World::of(both).unwrap()).by_rank.is_empty());
        true
    });
}

#[test]
fn profiles() {
    fuzz(&files("fixtures/profile-1.json"), |input| {
        let Ok(profile) = Profile::read(&input.saved()) else { return false };
        let traffic = ranks::Traffic::of_profile(&profile);
        assert!(traffic.ok().is_none_or(|traffic| Some(traffic.ranks()) == profile.ranks));
        true
    });
}

#[test]
fn models() {
    fuzz(&files("fixtures/model-1.json"), |input| {
        Model::from_json(&input.text(), &crate::advice::FEATURES).is_ok()
    });
}

#[test]
fn feeds() {
    struct Nobody;
    impl Watcher for Nobody {
        fn begin(&self, _: &str) {}
        fn advance(&self, _: u64) {}
    }
    let names = "samples/feed-aws.csv samples/feed-skypilot.csv samples/feed-azure.json samples/feed-sizes.json samples/feed-flavours.txt";
    fuzz(&files(names), |input| {
        let request = Request {
            feeds: vec![input.saved().display().to_string()],
            providers: <_>::default(),
            regions: <_>::default(),
            date: None,
            today: jiff::civil::date(2027, 1, 1),
            hosts: FeedHosts { aws: String::new(), azure: String::new(), skypilot: String::new() },
            flavours: <_>::default(),
        };
        update::update(&request, &input.folder.join("catalog.json"), true, &Nobody).is_ok()
    });
}

fn sources(samples: &str, language: Language) {
    let common = |name: &str, _: Option<&str>| {
        (name.ends_with("common.h"))
            .then(|| (name.to_owned(), include_str!("../../tests/overlap/common.h").to_owned()))
    };
    let work = || {
        fuzz(&files(samples), |input| {
            let (text, mut context) = (input.text(), Context::new(true));
            context.add(&text, &|_, _| None, &mut Default::default());
            !analyse("source", &text, language, &common, &context).findings.is_empty()
        })
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap());
}

#[test]
fn c_sources() {
    sources(
        "overlap/sound/classic.c overlap/sound/collectives.c overlap/sound/flat.c overlap/sound/counted.c overlap/traps/macros.c",
        Language::C,
    );
}

#[test]
fn cpp_sources() {
    sources("overlap/other/heat.cpp", Language::Cpp);
}

#[test]
fn fortran_sources() {
    sources("overlap/other/heat.f90", Language::Fortran);
}
