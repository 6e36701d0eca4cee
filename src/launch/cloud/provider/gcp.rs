//! Google Compute Engine, through `gcloud`.

use super::tags::Tags;
use super::{Kind, Machine, POWER_OFF, Place, Provider, Quota, Resource, TAG, Traits};
use super::{at_once, ids_of, quota_vcpus, reply, tool};
use crate::catalog::Market;
use crate::error::{Error, Result};
use crate::units::Dollars;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::process::Command;

pub struct Gcp;

struct Sort {
    name: &'static str,
    command: &'static [&'static str],
    /// For a sort that takes no labels, what its names have after the cluster's id. For one that
    /// does, nothing.
    endings: &'static [&'static str],
}

/// In the order in which they can be deleted.
const SORTS: [Sort; 6] = [
    Sort { name: "instance", command: &["instances"], endings: &[] },
    Sort { name: "disk", command: &["disks"], endings: &[] },
    Sort { name: "placement policy", command: &["resource-policies"], endings: &[""] },
    Sort {
        name: "firewall rule",
        command: &["firewall-rules"],
        endings: &["-ssh", "-nodes", "-others"],
    },
    Sort { name: "subnet", command: &["networks", "subnets"], endings: &["", "-rdma"] },
    Sort { name: "network", command: &["networks"], endings: &["", "-rdma"] },
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    name: String,
    self_link: String,
    #[serde(default)]
    status: String,
    #[serde(default)]
    labels: Tags,
}

/// A region or a project.
#[derive(Deserialize)]
struct Scope {
    name: String,
    #[serde(default)]
    quotas: Vec<Metric>,
    #[serde(default)]
    zones: Vec<String>,
}

#[derive(Deserialize)]
struct Metric {
    metric: String,
    limit: f64,
    usage: f64,
}

impl Scope {
    fn quota(&self, metric: &str, needed: u64) -> Option<Quota> {
        let own = self.quotas.iter().find(|own| own.metric == metric && own.limit >= 0.0)?;
        Some(Quota { name: metric.into(), limit: own.limit as u64, used: own.usage as u64, needed })
    }

    /// Keeps a listing to the region, so that trouble in another cannot fail it.
    fn zones_flag(&self) -> String {
        let names: Vec<&str> = self.zones.iter().map(|link| last_part(link)).collect();
        format!("--zones={}", names.join(","))
    }
}

fn last_part(link: &str) -> &str {
    link.rsplit('/').next().unwrap_or(link)
}

fn gcloud(words: &[&str]) -> Command {
    let mut command = tool("gcloud");
    // Otherwise a listing of which a part has failed only warns.
    command.args(words).arg("--quiet").env("CLOUDSDK_COMPUTE_ALLOW_PARTIAL_ERROR", "false");
    command
}

fn compute(place: &Place, words: &[&str]) -> Command {
    gcloud(&[&["compute"], words, &[&format!("--project={}", place.account)]].concat())
}

/// Only `fields` are printed: an instance's others hold its boot script.
fn ask<T: DeserializeOwned>(mut command: Command, fields: &str, doing: &str) -> Result<T> {
    reply(command.arg(format!("--format=json({fields})")), doing)
}

fn region(place: &Place) -> Result<Scope> {
    let command = compute(place, &["regions", "describe", &place.region]);
    ask(command, "name,quotas,zones", "describe the region")
}

/// As quotas spell it.
fn family(instance_type: &str) -> String {
    instance_type.split('-').next().unwrap_or_default().to_uppercase()
}

/// The region's own list has the quotas of the older families only.
fn listed_cpu_quota(region: &Scope, machine: &Machine, needed: u64) -> Option<Quota> {
    // Until a project is granted spot quota, spot nodes draw on the usual one.
    let spot = region.quota("PREEMPTIBLE_CPUS", needed);
    spot.filter(|spot| machine.market == Market::Spot && spot.limit > 0).or_else(|| match &*family(
        &machine.instance_type,
    ) {
        "N1" | "E2" => region.quota("CPUS", needed),
        family => region.quota(&format!("{family}_CPUS"), needed),
    })
}

/// The limit of the most specific entry that covers the family and the region.
fn family_limit(info: &Value, family: &str, region: &str) -> Option<i64> {
    let covers = |entry: &&Value| {
        let fits = |key, own| entry["dimensions"][key].as_str().is_none_or(|named| named == own);
        fits("vm_family", family) && fits("region", region)
    };
    let named =
        |entry: &&Value| ["vm_family", "region"].map(|key| entry["dimensions"][key].is_string());
    let entry = info["dimensionsInfos"].as_array()?.iter().filter(covers).max_by_key(named)?;
    // A limit of 0 is left out.
    entry["details"]["value"].as_str().unwrap_or("0").parse().ok()
}

/// Google gives the newer families' limits through another API, and their use not at all.
fn family_quota(place: &Place, zones: &str, family: &str, needed: u64) -> Result<Option<Quota>> {
    let command = gcloud(&[
        "quotas",
        "info",
        "describe",
        "CPUS-PER-VM-FAMILY-per-project-region",
        "--service=compute.googleapis.com",
        &format!("--project={}", place.account),
    ]);
    let info = ask(command, "dimensionsInfos", "read the family's quota")?;
    let limit = family_limit(&info, family, &place.region)
        .ok_or_else(|| Error::failed(format!("Google lists no quota for {family}")))?;
    let command = compute(place, &["instances", "list", zones, "--filter=status=RUNNING"]);
    let running: Vec<Value> = ask(command, "machineType", "list the instances")?;
    let types = running.iter().filter_map(|own| own["machineType"].as_str().map(last_part));
    let vcpus = |name: &str| name.split('-').find_map(|part| part.parse::<u64>().ok());
    let used = types.filter(|name| self::family(name) == family).filter_map(vcpus).sum();
    let name = format!("CPUS_PER_VM_FAMILY for {family}");
    // A negative limit is none.
    Ok(u64::try_from(limit).ok().map(|limit| Quota { name, limit, used, needed }))
}

/// gcloud's filters also match parts of words, so each item is checked again.
fn own_resource(item: Item, sort: &Sort, cluster: &str) -> Option<Resource> {
    let is_own = match sort.endings {
        [] => item.labels.are_of(cluster),
        endings => item.name.strip_prefix(cluster).is_some_and(|rest| endings.contains(&rest)),
    };
    let kind = match (sort.name, &*item.status) {
        ("instance", "STOPPING" | "STOPPED" | "TERMINATED" | "SUSPENDED") => Kind::Off,
        ("instance", _) => Kind::Running,
        _ => item.labels.kind(),
    };
    is_own.then_some(Resource { id: item.self_link, kind, sort: sort.name })
}

impl Provider for Gcp {
    fn traits(&self) -> &'static Traits {
        &Traits {
            module: include_str!("../modules/gcp/main.tf"),
            end_script: POWER_OFF,
            has_lifetime: true,
            // Of pd-balanced, the dearer of the two kinds.
            disk_price: Some(Dollars(0.10)),
            // C3 takes both kinds of disk, C4A only Hyperdisk, and T2A only the other.
            small_types: &["c3-highcpu-4", "c4a-standard-1", "t2a-standard-1"],
            quota_signs: &["quota '", "quota_exceeded", "quotaexceeded", "quota exceeded"],
            permission_signs: &[
                "error 401",
                "error 403",
                "constraints/",
                "default credentials",
                "invalid_grant",
            ],
            shortage_signs: &[
                "does not have enough resources",
                "resource_pool_exhausted",
                "is currently unavailable in",
                "does not exist in zone",
            ],
        }
    }

    fn account(&self, _region: &str) -> Result<String> {
        let command = gcloud(&["compute", "project-info", "describe"]);
        Ok(ask::<Scope>(command, "name", "sign in to Google Cloud")?.name)
    }

    fn zones(&self, place: &Place, machine: &Machine) -> Result<Vec<String>> {
        let words = ["machine-types", "list", &region(place)?.zones_flag()];
        let offers: Vec<Value> = ask(compute(place, &words), "name,zone", "list the zones")?;
        let offers = offers.iter().filter(|offer| offer["name"] == *machine.instance_type);
        let zones = offers.filter_map(|offer| offer["zone"].as_str());
        let mut zones: Vec<String> = zones.map(|zone| last_part(zone).to_owned()).collect();
        zones.sort();
        Ok(zones)
    }

    fn quotas(&self, place: &Place, machine: &Machine, nodes: u32) -> Result<Vec<Quota>> {
        let (region, needed) = (region(place)?, quota_vcpus(machine, nodes));
        let command = compute(place, &["project-info", "describe"]);
        let project: Scope = ask(command, "name,quotas", "read the project's quotas")?;
        let cpus = listed_cpu_quota(&region, machine, needed).or_else(|| {
            let family = family(&machine.instance_type);
            // That API is off in most projects, and the other quotas are still worth checking.
            family_quota(place, &region.zones_flag(), &family, needed).unwrap_or_else(|cause| {
                log::warn!("the quota for {family} was not checked: {cause}");
                None
            })
        });
        let all_regions = project.quota("CPUS_ALL_REGIONS", needed);
        let addresses = region.quota("IN_USE_ADDRESSES", nodes.into());
        Ok([cpus, all_regions, addresses].into_iter().flatten().collect())
    }

    fn list(&self, place: &Place, cluster: &str) -> Result<Vec<Resource>> {
        let zones = region(place)?.zones_flag();
        let lists = at_once(&SORTS, |sort| {
            let mut command = compute(place, &[sort.command, &["list"]].concat());
            match sort.endings {
                [] => command.args([&zones, &format!("--filter=labels.{TAG}={cluster}")]),
                _ => command.arg(format!("--filter=name~^{cluster}")),
            };
            let doing = format!("list each {}", sort.name);
            let items: Vec<Item> = ask(command, "name,selfLink,status,labels", &doing)?;
            Ok(items.into_iter().filter_map(|item| own_resource(item, sort, cluster)).collect())
        })?;
        Ok(lists.into_iter().flat_map(|list: Vec<_>| list).collect())
    }

    fn removals(&self, place: &Place, doomed: &[Resource]) -> Vec<Command> {
        let remove = |sort: &Sort| {
            let links = ids_of(doomed, sort.name);
            (!links.is_empty())
                .then(|| compute(place, &[sort.command, &["delete"], &links].concat()))
        };
        SORTS.iter().filter_map(remove).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::Refusal;
    use super::super::samples::{lines, machine, place, resource};
    use super::*;
    use serde_json::json;

    #[test]
    fn only_the_exact_label_or_name_is_the_clusters() {
        let kind = |sort: usize, name: &str, status: &str, labels: Value| {
            let item = json!({"name": name, "selfLink": "a", "status": status, "labels": labels});
            own_resource(serde_json::from_value(item).unwrap(), &SORTS[sort], "mp1").map(|a| a.kind)
        };
        let own = || json!({TAG: "mp1"});
        assert_eq!(kind(0, "mp1-0", "STAGING", own()), Some(Kind::Running));
        assert_eq!(kind(0, "mp1-0", "TERMINATED", own()), Some(Kind::Off));
        assert_eq!(kind(0, "mp1-0", "RUNNING", json!({TAG: "mp12"})), None);
        assert_eq!(kind(1, "mp1-0", "READY", own()), Some(Kind::Fitting));
        assert_eq!(kind(1, "a", "", json!({TAG: "mp1", "mpick-part": "disk"})), Some(Kind::Disk));
        assert_eq!(kind(1, "mp1-disk", "READY", Value::Null), None);
        assert_eq!(kind(5, "mp1-rdma", "", Value::Null), Some(Kind::Fitting));
        assert_eq!(kind(5, "mp1-mine", "", Value::Null), None);
    }

    #[test]
    fn spot_has_its_own_quota_only_once_some_is_granted() {
        let drawn_on = |instance_type, market, spot_limit: f64| {
            let quotas = [("CPUS", 24.0), ("C2D_CPUS", 100.0), ("PREEMPTIBLE_CPUS", spot_limit)]
                .map(|(metric, limit)| json!({"metric": metric, "limit": limit, "usage": 4.0}));
            let region = serde_json::from_value(json!({"name": "a", "quotas": quotas})).unwrap();
            listed_cpu_quota(&region, &machine(instance_type, 8, market), 16).map(|own| own.name)
        };
        assert_eq!(drawn_on("n1-standard-8", Market::OnDemand, 9.0).unwrap(), "CPUS");
        assert_eq!(drawn_on("c2d-standard-8", Market::Spot, 0.0).unwrap(), "C2D_CPUS");
        assert_eq!(drawn_on("c2d-standard-8", Market::Spot, 9.0).unwrap(), "PREEMPTIBLE_CPUS");
        assert_eq!(drawn_on("c4-standard-8", Market::OnDemand, 9.0), None);
    }

    #[test]
    fn a_familys_limit_is_the_most_specific_that_covers_the_region() {
        let info = json!({"dimensionsInfos": [
            {"dimensions": {"vm_family": "H3", "region": "here"}, "details": {"value": "176"}},
            {"dimensions": {"vm_family": "H3"}, "details": {}},
        ]});
        assert_eq!(family_limit(&info, "H3", "here"), Some(176));
        assert_eq!(family_limit(&info, "H3", "there"), Some(0));
        assert_eq!(family_limit(&info, "C4", "here"), None);
    }

    #[test]
    fn a_network_is_removed_after_what_is_in_it() {
        let doomed = [("n", "network"), ("s", "subnet"), ("t", "subnet"), ("f", "firewall rule")];
        assert_eq!(
            lines(
                Gcp.removals(&place("lab", "here"), &doomed.map(|(id, sort)| resource(id, sort)))
            ),
            ["firewall-rules delete f", "networks subnets delete s t", "networks delete n"]
                .map(|words| format!("gcloud compute {words} --project=lab --quiet"))
        );
    }

    #[test]
    fn refusals_are_told_apart() {
        for (said, expected) in [
            (
                "Quota 'CPUS_PER_VM_FAMILY' exceeded.  Limit: 176.0 in region us-central1.",
                Refusal::Quota,
            ),
            ("googleapi: Error 403: Quota 'NETWORKS' exceeded., quotaExceeded", Refusal::Quota),
            ("googleapi: Error 403: Required 'compute.zones.get' permission", Refusal::Permission),
            (
                "Error 412: Constraint constraints/compute.vmExternalIpAccess violated",
                Refusal::Permission,
            ),
            ("The zone 'a' does not have enough resources available", Refusal::Shortage),
            ("googleapi: Error 404: The resource 'images/a' was not found", Refusal::Other),
        ] {
            assert_eq!(Gcp.traits().classify(said), expected, "{said}");
        }
    }
}
