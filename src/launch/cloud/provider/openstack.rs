//! OpenStack, through `openstack`. The user's own settings choose the site and the project.

use super::tags::Tags;
use super::{Kind, Machine, POWER_OFF, Place, Provider, Quota, Resource, Traits};
use super::{at_once, ids_of, quota_vcpus, reply, tool};
use crate::error::{Error, Result};
use crate::job::Cloud;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::process::Command;

pub struct OpenStack;

/// Each is also the command for it. In the order in which they can be deleted.
const SORTS: [&str; 6] =
    ["server", "volume", "floating ip", "port", "server group", "security group"];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Row {
    #[serde(rename = "ID")]
    id: String,
    name: Option<String>,
    description: Option<String>,
    status: Option<String>,
    #[serde(default)]
    properties: Tags,
}

fn openstack(region: &str, words: &[&str]) -> Command {
    let mut command = tool("openstack");
    // Newer clients refuse a flag that differs from this variable.
    command.envs((!region.is_empty()).then_some(("OS_REGION_NAME", region))).args(words);
    command
}

fn ask<T: DeserializeOwned>(region: &str, words: &[&str], doing: &str) -> Result<T> {
    reply(openstack(region, words).arg("--format=json"), doing)
}

fn command_words<'a>(sort: &'a str, rest: &[&'a str]) -> Vec<&'a str> {
    sort.split(' ').chain(rest.iter().copied()).collect()
}

/// Rows of `Resource`, `Limit`, `In Use` and `Reserved`, for servers and for networks.
fn quota_rows(place: &Place) -> Result<Vec<Value>> {
    let project = format!("--project={}", place.account.split(' ').next().unwrap_or_default());
    let lists = at_once(&["--compute", "--network"], |service| {
        let rows = |words: &[&str]| ask::<Vec<Value>>(&place.region, words, "read the quotas");
        // Up to version 6.0 the client has only the second, and from 7.0 only the first.
        rows(&["quota", "show", "--usage", service]).or_else(|error| {
            rows(&["quota", "list", "--detail", service, &project]).map_err(|_| error)
        })
    })?;
    Ok(lists.concat())
}

/// None where there is no limit, which OpenStack writes as -1.
fn quota(rows: &[Value], resource: &str, name: &str, needed: u64) -> Option<Quota> {
    let row = rows.iter().find(|row| row["Resource"] == resource)?;
    let used = ["In Use", "Reserved"].iter().filter_map(|column| row[column].as_u64()).sum();
    Some(Quota { name: name.to_owned(), limit: row["Limit"].as_u64()?, used, needed })
}

/// Only servers and volumes have their tags from the moment that they exist.
fn own_resource(row: Row, sort: &'static str, cluster: &str) -> Option<Resource> {
    let is_own = match sort {
        "server" | "volume" => row.properties.are_of(cluster),
        "floating ip" => row.description.as_deref() == Some(cluster),
        _ => row.name.as_deref() == Some(cluster),
    };
    let kind = match (sort, row.status.as_deref()) {
        ("server", Some("SHELVED_OFFLOADED")) => Kind::Off,
        // These keep their place on a host, which many sites charge for.
        ("server", Some("SHUTOFF" | "PAUSED" | "SUSPENDED" | "SHELVED" | "ERROR")) => Kind::Halted,
        ("server", _) => Kind::Running,
        _ => row.properties.kind(),
    };
    is_own.then_some(Resource { id: row.id, kind, sort })
}

impl Provider for OpenStack {
    fn traits(&self) -> &'static Traits {
        &Traits {
            module: include_str!("../modules/openstack/main.tf"),
            end_script: POWER_OFF,
            has_lifetime: false,
            disk_price: None,
            small_types: &[],
            quota_signs: &[
                "quota exceeded",
                "overquota",
                "overlimit",
                "got 413",
                "maximum number of ports exceeded",
                "volumelimitexceeded",
                "exceedsavailablequota",
            ],
            permission_signs: &[
                "got 401",
                "got 403",
                "authentication failed",
                "request forbidden",
                "policy doesn't allow",
                "policynotauthorized",
            ],
            // The provider does not pass on why a server failed to build, so that counts too.
            shortage_signs: &[
                "no valid host",
                "no more ip addresses",
                "to become ready: unexpected state 'error'",
            ],
        }
    }

    fn check(&self, settings: &Cloud) -> Result<()> {
        let missing = match settings {
            Cloud { images, .. } if images.is_empty() => "image",
            Cloud { network: None, .. } => "network",
            _ => return Ok(()),
        };
        Err(Error::bad_input(format!(
            "OpenStack has no default {missing}; set `{missing}` under [cloud] to one from \
             `openstack {missing} list`"
        )))
    }

    /// The project's id, and the region if the user's settings name one: a list from another
    /// region would be empty.
    fn account(&self, region: &str) -> Result<String> {
        let doing = "sign in to OpenStack";
        let token: Value = ask(region, &["token", "issue", "--column=project_id"], doing)?;
        let project = token["project_id"].as_str().ok_or_else(|| {
            Error::failed(format!("cannot {doing}: the settings name no project"))
        })?;
        let settings: Value =
            ask(region, &["configuration", "show", "--column=region_name"], doing)?;
        Ok(match settings["region_name"].as_str() {
            None | Some("") => project.to_owned(),
            Some(region) => format!("{project} in {region}"),
        })
    }

    fn zones(&self, place: &Place, _machine: &Machine) -> Result<Vec<String>> {
        let words = ["availability", "zone", "list", "--compute"];
        let rows: Vec<Value> = ask(&place.region, &words, "list the zones")?;
        let open = rows.iter().filter(|row| row["Zone Status"] == "available");
        let names = open.filter_map(|row| row["Zone Name"].as_str());
        // Administrators also see a zone for Nova's own services.
        Ok(names.filter(|&name| name != "internal").map(str::to_owned).collect())
    }

    fn quotas(&self, place: &Place, machine: &Machine, nodes: u32) -> Result<Vec<Quota>> {
        let rows = quota_rows(place)?;
        let flavors: Vec<Value> = ask(&place.region, &["flavor", "list"], "list the flavors")?;
        let flavor = flavors.iter().find(|flavor| flavor["Name"] == *machine.instance_type);
        let (memory, count) = (flavor.and_then(|flavor| flavor["RAM"].as_u64()), u64::from(nodes));
        let quotas = [
            quota(&rows, "cores", "cores", quota_vcpus(machine, nodes)),
            quota(&rows, "instances", "instances", count),
            memory.and_then(|memory| quota(&rows, "ram", "RAM in MiB", memory * count)),
            quota(&rows, "ports", "ports", count),
        ];
        Ok(quotas.into_iter().flatten().collect())
    }

    fn list(&self, place: &Place, cluster: &str) -> Result<Vec<Resource>> {
        let name = format!("--name={cluster}");
        let lists = at_once(&SORTS, |&sort| {
            let rest: &[&str] = match sort {
                "server" => &["list", "--long", "--no-name-lookup", &name],
                "volume" | "floating ip" => &["list", "--long"],
                "port" => &["list", &name],
                _ => &["list"],
            };
            let doing = format!("list the {sort}s");
            let rows: Vec<Row> = match ask(&place.region, &command_words(sort, rest), &doing) {
                // A site with no routers has no such list.
                Err(error) if sort == "floating ip" && error.to_string().contains(": 404") => {
                    vec![]
                }
                rows => rows?,
            };
            Ok(rows.into_iter().filter_map(move |row| own_resource(row, sort, cluster)))
        })?;
        Ok(lists.into_iter().flatten().collect())
    }

    fn removals(&self, place: &Place, doomed: &[Resource]) -> Vec<Command> {
        let remove = |sort| {
            let ids = ids_of(doomed, sort);
            let words = command_words(sort, &[&["delete"], &*ids].concat());
            (!ids.is_empty()).then(|| openstack(&place.region, &words))
        };
        SORTS.into_iter().filter_map(remove).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::Refusal;
    use super::super::TAG;
    use super::super::samples::{lines, place, resource};
    use super::*;
    use crate::catalog::Arch;
    use serde_json::json;

    #[test]
    fn only_the_exact_tag_or_name_is_the_clusters() {
        let kind = |sort, mut row: Value| {
            row["ID"] = "a".into();
            own_resource(serde_json::from_value(row).unwrap(), sort, "mp1").map(|own| own.kind)
        };
        let server = |status| json!({"Status": status, "Properties": {TAG: "mp1"}});
        assert_eq!(kind("server", server("BUILD")), Some(Kind::Running));
        assert_eq!(kind("server", server("SHUTOFF")), Some(Kind::Halted));
        assert_eq!(kind("server", server("SHELVED_OFFLOADED")), Some(Kind::Off));
        assert_eq!(kind("server", json!({"Name": "mp1", "Properties": {}})), None);
        let disk = json!({"Name": null, "Properties": {TAG: "mp1", "mpick-part": "disk"}});
        assert_eq!(kind("volume", disk), Some(Kind::Disk));
        assert_eq!(kind("floating ip", json!({"Description": "mp1"})), Some(Kind::Fitting));
        assert_eq!(kind("port", json!({"Name": "mp1"})), Some(Kind::Fitting));
        assert_eq!(kind("security group", json!({"Name": "mp12", "Description": "mp1"})), None);
    }

    #[test]
    fn reserved_ports_count_and_no_limit_is_no_quota() {
        let rows = [
            json!({"Resource": "ports", "Limit": 50, "In Use": 47, "Reserved": 1}),
            json!({"Resource": "cores", "Limit": -1, "In Use": 8, "Reserved": 0}),
        ];
        let ports = Quota { name: "ports".into(), limit: 50, used: 48, needed: 4 };
        assert_eq!(quota(&rows, "ports", "ports", 4), Some(ports));
        assert_eq!(quota(&rows, "cores", "cores", 4), None);
    }

    #[test]
    fn a_security_group_is_removed_after_its_ports() {
        let doomed =
            [resource("g", "security group"), resource("p", "port"), resource("q", "port")];
        assert_eq!(
            lines(OpenStack.removals(&place("lab", ""), &doomed)),
            ["openstack port delete p q", "openstack security group delete g"]
        );
    }

    #[test]
    fn an_image_and_a_network_are_asked_for() {
        let complaint = |settings: &Cloud| OpenStack.check(settings).unwrap_err().to_string();
        let mut settings = Cloud::default();
        assert!(complaint(&settings).contains("`openstack image list`"));
        settings.images.insert(Arch::X86_64, "Rocky 9".into());
        assert!(complaint(&settings).contains("`openstack network list`"));
        settings.network = Some("lab".into());
        assert!(OpenStack.check(&settings).is_ok());
    }

    #[test]
    fn refusals_are_told_apart() {
        for (said, expected) in [
            (
                "Expected HTTP response code [201] when accessing [POST /ports], but got 413",
                Refusal::Quota,
            ),
            ("but got 403 instead: Quota exceeded for cores: Requested 64", Refusal::Quota),
            ("but got 403 instead: Policy doesn't allow it to be performed", Refusal::Permission),
            (
                "Error waiting for instance (a) to become ready: unexpected state 'ERROR'",
                Refusal::Shortage,
            ),
            ("Your query returned no results", Refusal::Other),
        ] {
            assert_eq!(OpenStack.traits().classify(said), expected, "{said}");
        }
    }
}
