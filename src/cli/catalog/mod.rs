mod update;

use crate::catalog::{Arch, Fabric, InstanceType, Instructions, Market, Term};
use crate::cli::common::output::{self, Format, FormatArg};
use crate::cli::common::prices;
use crate::cli::common::workspace::{CatalogArg, JobArg};
use crate::error::{Error, Result};
use crate::figures::latency_and_bandwidth;
use crate::job::Search;
use crate::space::Scope;
use crate::units::{Cores, DollarsPerHour, Gib, Seconds, Vcpus};
use serde::Serialize;
use std::collections::BTreeSet;

/// Show instance types and their prices, or refresh them
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(after_help = "Examples:\n  mpick catalog 'hpc*' --region eu-west-1\n  \
                        mpick catalog 'c7a.*' --format csv > mine.csv   # edit it, then pass it to --catalog")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Patterns of instance types, such as 'hpc*'
    #[arg(value_name = "PATTERN", value_delimiter = ',')]
    patterns: Vec<String>,
    /// The same, as plan and recommend take them
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',')]
    types: Vec<String>,
    /// aws, azure, gcp or your own [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    provider: Vec<String>,
    /// One for each provider [default: the job's, else us-east-2, eastus, us-central1]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    region: Vec<String>,
    #[command(flatten)]
    job: JobArg,
    #[command(flatten)]
    catalog: CatalogArg,
    #[command(flatten)]
    output: FormatArg,
}

#[derive(clap::Subcommand)]
enum Action {
    Update(update::Args),
}

/// The columns of a catalog file. A figure that is only estimated is left empty.
#[derive(Serialize)]
struct TypeRecord<'a> {
    provider: &'a str,
    instance_type: &'a str,
    family: &'a str,
    arch: Arch,
    cpu_model: Option<&'a str>,
    instructions: &'a [Instructions],
    vcpus: Vcpus,
    cores: Cores,
    quota_vcpus: Vcpus,
    clock_ghz: Option<f64>,
    memory_gib: Gib,
    memory_gbs: Option<f64>,
    core_score: Option<f64>,
    network_gbps: Option<f64>,
    fabric: Fabric,
    fabric_gbps: Option<f64>,
    latency_us: Option<f64>,
    network_measured: Option<&'a str>,
    burstable: bool,
    max_nodes: Option<u32>,
    region: Option<&'a str>,
    price_per_hour: Option<DollarsPerHour>,
    spot_price_per_hour: Option<DollarsPerHour>,
    committed_1y: Option<DollarsPerHour>,
    committed_3y: Option<DollarsPerHour>,
    date: Option<&'a str>,
    boot_seconds: Seconds,
    minimum_seconds: Seconds,
    increment_seconds: Seconds,
}

fn record<'a>(kind: &'a InstanceType, scope: &'a Scope) -> TypeRecord<'a> {
    let region = scope.region(kind);
    let (price, is_ethernet) =
        (kind.price(region, Market::OnDemand), kind.fabric == Fabric::Ethernet);
    TypeRecord {
        provider: &kind.provider,
        instance_type: &kind.name,
        family: &kind.family,
        arch: kind.arch,
        cpu_model: kind.processor.as_deref(),
        instructions: &kind.instructions,
        vcpus: kind.vcpus,
        cores: kind.cores,
        quota_vcpus: kind.quota_vcpus,
        clock_ghz: kind.clock_ghz,
        memory_gib: kind.memory,
        memory_gbs: kind.memory_gbs.known(),
        core_score: kind.core_score.known(),
        network_gbps: kind.link_gbps.known().filter(|_| is_ethernet),
        fabric: kind.fabric,
        fabric_gbps: kind.link_gbps.known().filter(|_| !is_ethernet),
        latency_us: kind.known_latency_us(),
        network_measured: kind.measured_on(),
        burstable: kind.burstable,
        max_nodes: kind.most_nodes,
        region: price.map_or(region, |price| price.region.as_deref()),
        price_per_hour: price.map(|price| price.per_hour),
        spot_price_per_hour: kind.price(region, Market::Spot).map(|price| price.per_hour),
        committed_1y: kind.committed_price(region, Term::OneYear),
        committed_3y: kind.committed_price(region, Term::ThreeYears),
        date: price.and_then(|price| price.date.as_deref()),
        boot_seconds: kind.boot,
        minimum_seconds: kind.minimum,
        increment_seconds: kind.increment,
    }
}

fn text(types: &[TypeRecord], remark: &str) -> String {
    let shown = |figure: Option<f64>| figure.map_or("-".to_owned(), |figure| figure.to_string());
    let price = |price: Option<DollarsPerHour>| {
        price.map_or("-".to_owned(), |price| format!("${:.4}", price.0))
    };
    let rows = types.iter().map(|kind| {
        vec![
            kind.instance_type.to_owned(),
            kind.cpu_model.map_or_else(|| kind.arch.to_string(), str::to_owned),
            kind.cores.0.to_string(),
            kind.vcpus.0.to_string(),
            kind.memory_gib.0.to_string(),
            shown(kind.memory_gbs),
            kind.fabric.to_string(),
            price(kind.price_per_hour),
            price(kind.spot_price_per_hour),
        ]
    });
    let headings = [
        "instance type",
        "processor",
        ">cores",
        ">vCPUs",
        ">GiB",
        ">GB/s",
        "fabric",
        ">node-hour",
        ">spot",
    ];
    let lists = types.iter().filter_map(|kind| {
        Some(format!("{} {} as of {}", kind.provider, kind.region?, kind.date?))
    });
    let dates = Vec::from_iter(lists.collect::<BTreeSet<_>>()).join("; ") + remark;
    let lists: Vec<&str> =
        [&dates, "- is unknown."].into_iter().filter(|t| !t.is_empty()).collect();
    let networks = types.iter().filter_map(|kind| {
        let figures =
            latency_and_bandwidth(kind.latency_us?, kind.network_gbps.or(kind.fabric_gbps)?);
        let (name, date) = (kind.instance_type, kind.network_measured?);
        Some(format!("\nNetwork: {name} has {figures}, measured on {date}."))
    });
    format!(
        "{}\n\n{}{}\n{}",
        output::table(&headings, rows),
        output::labelled("Prices:", &lists.join("; ")),
        networks.collect::<String>(),
        output::labelled(
            "Next:  ",
            "`mpick plan --types PATTERNS` names probes among the types that you choose."
        )
    )
}

impl Args {
    pub fn run(self) -> Result<()> {
        if let Some(Action::Update(update)) = self.action {
            return update.run();
        }
        if self.patterns.iter().any(|pattern| pattern == "update") {
            return Err(Error::bad_input("put the flags after `mpick catalog update`"));
        }
        let job = self.job.load()?.map(|file| file.job);
        let catalog = self.catalog.load(job.as_ref())?;
        let is_narrowed = !self.provider.is_empty() || !self.region.is_empty();
        let search = Search {
            types: [self.patterns, self.types].concat(),
            providers: self.provider,
            regions: job.filter(|_| !is_narrowed).map_or(self.region, |job| job.search.regions),
            ..Search::default()
        };
        let all: Vec<String> = catalog.providers().into_iter().map(str::to_owned).collect();
        let search = if is_narrowed { search } else { Search { providers: all.clone(), ..search } };
        let scope = Scope::new(&search, &catalog, all.into_iter().collect())?;
        let types = catalog.types().iter().filter(|kind| scope.objection(kind).is_none());
        let prices =
            types.clone().filter_map(|kind| kind.price(scope.region(kind), Market::OnDemand));
        let remark = prices::remark(prices);
        let types: Vec<_> = types.map(|kind| record(kind, &scope)).collect();
        match self.output.format {
            Format::Table => output::print(&text(&types, &remark)),
            Format::Json => output::print_json(&serde_json::json!({ "types": types })),
            Format::Csv => output::print_csv(&["provider", "instance_type"], &types),
        }
    }
}
