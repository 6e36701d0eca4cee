//! Instance types and their prices: the built-in ones, those from feeds, and those that users add.

mod built_in;
mod estimates;
mod instance_type;
mod names;
mod networks;
mod refreshed;
mod specs;
mod stored;
mod this_machine;
pub mod update;
mod user_file;

pub use built_in::PROVIDERS;
pub use instance_type::{
    Arch, Fabric, InstanceType, Instructions, Market, MeasuredNetwork, Price, Term,
};
pub use networks::{NetworkOf, Networks};
pub use refreshed::Refreshed;
pub use this_machine::LOCAL;
pub(crate) use user_file::TYPE_ALIASES;

use crate::error::{Result, did_you_mean};
use crate::sheet::Sheet;
use crate::units::{Cores, Gib};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// The provider of imported flavours.
const OPENSTACK: &str = "openstack";
/// The type of nodes of which nothing is known but how to reach them.
pub const UNLISTED: &str = "unlisted";

#[derive(Clone)]
pub struct Catalog {
    types: Vec<InstanceType>,
    places: HashMap<String, usize>,
}

/// Azure's tools print a size with or without `Standard_`.
fn lookup_key(name: &str) -> String {
    let name = name.trim().to_lowercase();
    name.strip_prefix("standard_").map_or(name.clone(), str::to_owned)
}

pub fn canonical_provider(name: &str) -> String {
    let name = name.trim().to_lowercase();
    match name.as_str() {
        "amazon" | "ec2" => "aws".to_owned(),
        "google" | "google cloud" | "gce" => "gcp".to_owned(),
        "microsoft" => "azure".to_owned(),
        _ => name,
    }
}

impl InstanceType {
    pub fn is_called(&self, name: &str) -> bool {
        lookup_key(&self.name) == lookup_key(name)
    }
}

impl Catalog {
    #[cfg(any(test, feature = "experiments"))]
    pub fn built_in() -> Self {
        Self::with_sheets(&Refreshed::default(), &[]).expect("only a user's sheet can be wrong")
    }

    /// The built-in catalog under what was refreshed, and then the user's files; a later file wins.
    pub fn with_files(refreshed: &Refreshed, paths: &[impl AsRef<Path>]) -> Result<Self> {
        let columns = user_file::columns();
        let sheets = paths.iter().map(|path| Sheet::read(path.as_ref(), &columns));
        Self::with_sheets(refreshed, &sheets.collect::<Result<Vec<_>>>()?)
    }

    /// The built-in catalog under a catalog CSV that is already in memory.
    #[cfg(test)]
    pub fn with_text(text: &str) -> Result<Self> {
        let sheet = Sheet::parse(text, Path::new("catalog"), &user_file::columns())?;
        Self::with_sheets(&Refreshed::default(), &[sheet])
    }

    fn of(types: Vec<InstanceType>) -> Self {
        let places = types.iter().enumerate().map(|(place, kind)| (lookup_key(&kind.name), place));
        Self { places: places.collect(), types }
    }

    fn with_sheets(refreshed: &Refreshed, sheets: &[Sheet]) -> Result<Self> {
        let mut catalog = refreshed.over_built_in();
        for sheet in sheets {
            user_file::apply(sheet, &mut catalog)?;
        }
        // Without a price they would turn every search to a provider that offers nothing.
        for kind in catalog.types.iter_mut().filter(|kind| kind.provider == OPENSTACK) {
            kind.added |= !kind.prices.is_empty();
        }
        estimates::fill_in(&mut catalog.types);
        Ok(catalog)
    }

    /// Adds this machine as the type `local`, unless a user's file has described it.
    pub fn add_this_machine(&mut self) {
        if self.find(LOCAL).is_none() {
            self.add_own(this_machine::instance_type());
        }
    }

    /// With one core, as any node has.
    pub fn add_unlisted(&mut self) {
        self.add_own(InstanceType::plain(UNLISTED, UNLISTED, Cores(1), Gib(1.0)));
    }

    /// Such a type is searched only for a job that asks for it or has run on it.
    fn add_own(&mut self, mut kind: InstanceType) {
        estimates::fill_in(std::slice::from_mut(&mut kind));
        self.insert(kind);
    }

    pub fn limit_nodes(&mut self, name: &str, most: u32) {
        if let Some(place) = self.places.get(&lookup_key(name)) {
            self.types[*place].most_nodes = Some(most);
        }
    }

    fn insert(&mut self, kind: InstanceType) {
        let place = *self.places.entry(lookup_key(&kind.name)).or_insert(self.types.len());
        match self.types.get_mut(place) {
            Some(known) => *known = kind,
            None => self.types.push(kind),
        }
    }

    fn place_at(&self, provider: &str, name: &str) -> Option<usize> {
        let place = self.places.get(&lookup_key(name)).copied();
        place.filter(|place| self.types[*place].provider == provider)
    }

    pub fn types(&self) -> &[InstanceType] {
        &self.types
    }

    pub fn find(&self, name: &str) -> Option<&InstanceType> {
        self.places.get(&lookup_key(name)).map(|place| &self.types[*place])
    }

    /// The type, or what to tell the user who named it.
    pub fn require(&self, name: &str) -> std::result::Result<&InstanceType, String> {
        self.find(name).ok_or_else(|| {
            let name: String = name.chars().take(80).collect();
            let hint = did_you_mean(&name, self.types.iter().map(|kind| kind.name.as_str()));
            format!("`{name}` is not in the catalog of CPU types{hint}; add your own with --catalog FILE")
        })
    }

    pub fn providers(&self) -> BTreeSet<&str> {
        self.types.iter().map(|kind| kind.provider.as_str()).collect()
    }

    /// The regions in which a provider has prices.
    pub fn regions(&self, provider: &str) -> BTreeSet<&str> {
        let types = self.types.iter().filter(|kind| kind.provider == provider);
        types.flat_map(|kind| &kind.prices).filter_map(|price| price.region.as_deref()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::{DollarsPerHour, Vcpus};

    fn price(catalog: &Catalog, name: &str, region: &str, market: Market) -> Option<f64> {
        Some(catalog.find(name)?.price(Some(region), market)?.per_hour.0)
    }

    #[test]
    fn every_built_in_type_is_usable() {
        for kind in Catalog::built_in().types() {
            assert!(kind.cores.0 <= kind.vcpus.0 && kind.vcpus <= kind.quota_vcpus, "{kind:?}");
            let figures = [kind.core_score, kind.memory_gbs, kind.link_gbps];
            assert!(figures.iter().all(|figure| figure.value() > 0.0), "{kind:?}");
            let is_sound = |price: &Price| price.per_hour.0 > 0.0 && price.date.is_some();
            assert!(kind.prices.iter().all(is_sound), "{kind:?}");
        }
    }

    #[test]
    fn cores_vcpus_and_quota_stay_apart() {
        let catalog = Catalog::built_in();
        let counts = |name| catalog.find(name).map(|k| (k.cores, k.vcpus, k.quota_vcpus)).unwrap();
        assert_eq!(counts("c5n.18xlarge"), (Cores(36), Vcpus(72), Vcpus(72)));
        assert_eq!(counts("HPC6A.48xlarge"), (Cores(96), Vcpus(96), Vcpus(96)));
        assert_eq!(counts("hb120-16rs_v3"), (Cores(16), Vcpus(16), Vcpus(120)));
    }

    #[test]
    fn a_price_is_never_borrowed_from_another_region_or_market() {
        let catalog = Catalog::built_in();
        assert_eq!(price(&catalog, "hpc6a.48xlarge", "us-east-2", Market::OnDemand), Some(2.88));
        assert_eq!(price(&catalog, "hpc6a.48xlarge", "us-east-1", Market::OnDemand), None);
        assert_eq!(price(&catalog, "hpc6a.48xlarge", "us-east-2", Market::Spot), None);
    }

    #[test]
    fn commitments_are_by_region_and_term_and_a_users_own_win() {
        let catalog = Catalog::with_text("instance_type,committed_1y\nc6i.8xlarge,0.7\n").unwrap();
        let kind = catalog.find("c6i.8xlarge").unwrap();
        let rates = |region| {
            Term::ALL.map(|term| kind.committed_price(Some(region), term).map(|rate| rate.0))
        };
        assert_eq!(
            [rates("us-east-2"), rates("mars-1")],
            [[Some(0.7), Some(0.52112)], [Some(0.7), None]]
        );
    }

    #[test]
    fn an_empty_cell_keeps_the_built_in_value_and_zero_is_a_price() {
        let text = "instance_type,cores,memory_gib,price_per_hour\n\
                    hpc6a.48xlarge,,,1.5\ncampus,32,128,0\nunpriced,8,16,\n";
        let catalog = Catalog::with_text(text).unwrap();
        assert_eq!(catalog.find("hpc6a.48xlarge").unwrap().cores, Cores(96));
        assert_eq!(price(&catalog, "hpc6a.48xlarge", "us-east-1", Market::OnDemand), Some(1.5));
        let campus = catalog.find("campus").unwrap().price(None, Market::OnDemand);
        assert_eq!(campus.unwrap().per_hour, DollarsPerHour(0.0));
        assert_eq!(price(&catalog, "unpriced", "us-east-1", Market::OnDemand), None);
    }

    #[test]
    fn a_missing_figure_comes_from_the_same_processor() {
        let catalog = Catalog::built_in();
        let score = catalog.find("Standard_HB176rs_v4").unwrap().core_score;
        assert!(matches!(score, instance_type::Figure::Estimated(2600.0..3000.0)), "{score:?}");
    }

    #[test]
    fn a_small_size_of_an_unmeasured_family_gets_its_share_of_a_host() {
        let mut refreshed = Refreshed::default();
        for (name, vcpus) in [("c19a.large", 2), ("c19a.48xlarge", 192)] {
            let specs = specs::Specs { vcpus, memory_gib: Gib(vcpus.into()), ..Default::default() };
            refreshed.add_specs("aws", name.to_owned(), specs);
        }
        let catalog = Catalog::with_sheets(&refreshed, &[]).unwrap();
        let host = catalog.find("c19a.48xlarge").unwrap().memory_gbs.value();
        assert_eq!(catalog.find("c19a.large").unwrap().fair_gbs, Some(host / 96.0));
    }

    #[test]
    fn a_new_type_with_only_vcpus_is_refused() {
        let error = Catalog::with_text("instance_type,vcpus,memory_gib\nm1.big,16,64\n").err();
        assert!(error.unwrap().to_string().contains("line 2: `m1.big` is a new type"));
    }
}
