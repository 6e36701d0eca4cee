use crate::catalog::canonical_provider;
use crate::catalog::update::{
    self, Changes, FeedHosts, FlavourTerms, ListChanges, PriceChange, Request, Watcher,
};
use crate::cli::common::output::{self, Format, FormatArg, count, labelled};
use crate::cli::common::{prices, workspace};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::units::Dollars;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::civil::Date;
use std::path::PathBuf;

const MOST_NAMED: usize = 6;
const CSV_COLUMNS: [&str; 7] = [
    "provider",
    "instance_type",
    "region",
    "market",
    "old_price_per_hour",
    "price_per_hour",
    "date",
];

/// Refresh prices and specs from the providers' feeds
#[derive(clap::Args)]
#[command(after_help = "Feeds, each known by its content:\n  \
    AWS's EC2 price list (index.csv), and `aws ec2 describe-instance-types`\n  \
    Azure's Retail Prices API, and `az vm list-skus`\n  \
    SkyPilot's vms.csv of Google Cloud, AWS or Azure\n  \
    `openstack flavor list --long`, as a table, CSV or JSON\n\n\
    Examples:\n  mpick catalog update\n  mpick catalog update --region eu-west-1,westeurope\n  \
    openstack flavor list --long | mpick catalog update - --price-per-vcpu 0.02")]
pub struct Args {
    /// URLs or saved files; - is standard input [default: the clouds' public feeds]
    #[arg(value_name = "FEED")]
    feeds: Vec<String>,
    /// aws, azure or gcp [default: those of the regions, else all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    provider: Vec<String>,
    /// Whose prices to take [default: all in a FEED; with none, us-east-2, eastus, us-central1]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    region: Vec<String>,
    /// Take the regions that this job file names
    #[arg(long, value_name = "FILE", conflicts_with = "region")]
    job: Option<PathBuf>,
    /// The day of the prices in a FEED that gives none [default: the file's, else today]
    #[arg(long, value_name = "YYYY-MM-DD", requires = "feeds")]
    date: Option<Date>,
    /// What a vCPU of an OpenStack flavour costs you for an hour; 0 is a price
    #[arg(long, value_name = "DOLLARS")]
    price_per_vcpu: Option<Dollars>,
    /// What a GiB of its memory adds
    #[arg(long, value_name = "DOLLARS")]
    price_per_gib: Option<Dollars>,
    /// vCPUs to a physical core, in flavours that do not say [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=8))]
    threads_per_core: Option<u32>,
    /// Say what would change, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove all that updates have stored, and go back to the built-in catalog
    #[arg(long, exclusive = true)]
    reset: bool,
    #[command(flatten)]
    output: FormatArg,
}

struct Download(ProgressBar);

impl Download {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{bytes:>11} {elapsed:>4} {wide_msg}");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }
}

impl Watcher for Download {
    fn begin(&self, feed: &str) {
        self.0.reset();
        self.0.set_message(feed.to_owned());
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }
}

fn hosts() -> FeedHosts {
    let host = |variable, public| std::env::var(variable).unwrap_or(public);
    let FeedHosts { aws, azure, skypilot } = FeedHosts::default();
    FeedHosts {
        aws: host("MPICK_AWS_FEED", aws),
        azure: host("MPICK_AZURE_FEED", azure),
        skypilot: host("MPICK_SKYPILOT_FEED", skypilot),
    }
}

fn some_of(names: &[String]) -> String {
    let shown = names[..names.len().min(MOST_NAMED)].join(", ");
    match names.len().saturating_sub(MOST_NAMED) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn largest_moves(prices: &[PriceChange]) -> Vec<String> {
    let ratio = |own: &PriceChange| Some(own.price_per_hour.0 / own.old_price_per_hour?.0);
    let moves = prices.iter().filter_map(|own| Some((ratio(own).filter(|r| r.is_finite())?, own)));
    let mut moves: Vec<_> = moves.collect();
    moves.sort_by(|a, b| b.0.ln().abs().total_cmp(&a.0.ln().abs()));
    let described = moves.iter().map(|(ratio, own)| {
        format!("{} {} {:+.1}%", own.instance_type, own.market, 100.0 * (ratio - 1.0))
    });
    described.collect()
}

fn lists_table(lists: &[ListChanges]) -> String {
    let rows = lists.iter().map(|list| {
        let shown = |text: &Option<String>| text.clone().unwrap_or("-".to_owned());
        let names = [
            list.provider.clone(),
            shown(&list.region),
            list.market.to_string(),
            shown(&list.date),
        ];
        let counts = [list.new, list.up, list.down, list.same, list.older, list.without_specs];
        names.into_iter().chain(counts.map(|count| count.to_string())).collect()
    });
    let headings = "provider,region,market,as of,>new,>up,>down,>same,>older,>no specs";
    output::table(&headings.split(',').collect::<Vec<_>>(), rows)
}

fn text(changes: &Changes, fate: &str) -> String {
    let line =
        |label, names: &[String]| (!names.is_empty()).then(|| labelled(label, &some_of(names)));
    let older: usize = changes.lists.iter().map(|list| list.older).sum();
    let lacks_specs = |list: &ListChanges| list.provider == "azure" && list.without_specs > 0;
    let lines = [
        line("Moved:    ", &largest_moves(&changes.prices)),
        line("New types:", &changes.new_types),
        line("New specs:", &changes.changed_types),
        (older > 0).then(|| {
            format!("Older:     The catalog keeps its {} of a later date.", count(older, "price"))
        }),
        changes.lists.iter().any(lacks_specs).then(|| {
            let remedy = "`az vm list-skus --location REGION | mpick catalog update -` adds them.";
            labelled("No specs: ", &format!("Azure's prices do not describe its sizes; {remedy}"))
        }),
        Some(fate.to_owned()),
    ];
    let lines = lines.into_iter().flatten().collect::<Vec<_>>().join("\n");
    match changes.lists.as_slice() {
        [] => lines,
        lists => format!("{}\n\n{lines}", lists_table(lists)),
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let path = workspace::refreshed_catalog().ok_or_else(|| {
            Error::bad_input("there is no home folder to keep the catalog in; set HOME")
        })?;
        if self.reset {
            update::reset(&path)?;
            return output::print("The catalog is the built-in one again.");
        }
        let job = self.job.as_deref().map(Job::read).transpose()?;
        let regions = job.map_or(self.region, |job| job.search.regions);
        let request = Request {
            feeds: self.feeds,
            providers: self.provider.iter().map(|name| canonical_provider(name)).collect(),
            regions: regions.iter().map(|name| name.trim().to_lowercase()).collect(),
            date: self.date,
            today: prices::today(),
            hosts: hosts(),
            flavours: FlavourTerms {
                per_vcpu_hour: self.price_per_vcpu,
                per_gib_hour: self.price_per_gib,
                threads_per_core: self.threads_per_core,
            },
        };
        let changes = update::update(&request, &path, self.dry_run, &Download::new())?;
        changes.warnings.iter().for_each(|warning| output::warn(warning));
        let fate = match self.dry_run {
            true => "Nothing is stored, as this is a dry run.".to_owned(),
            false => format!("Stored in  {}\nNext:      mpick recommend", path.display()),
        };
        match self.output.format {
            Format::Table => output::print(&text(&changes, &fate)),
            Format::Json => output::print_json(&changes),
            Format::Csv => output::print_csv(&CSV_COLUMNS, &changes.prices),
        }
    }
}
