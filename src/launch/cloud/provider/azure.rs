//! Microsoft Azure, through `az`. All of a cluster is in two tagged resource groups: one for the
//! shared disk, and one for the rest.

use super::tags::Tags;
use super::{Kind, Machine, Place, Provider, Quota, Resource, TAG, Traits};
use super::{ids_of, quota_vcpus, reply, tool};
use crate::catalog::Market;
use crate::error::{Error, Result};
use crate::job::Cloud;
use crate::units::Dollars;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::process::Command;

pub struct Azure;

const VM: &str = "virtual machine";
const GROUP: &str = "resource group";
const VERSION: &str = "api-version=2024-07-01";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    value: Vec<T>,
    next_link: Option<String>,
}

/// A resource group or a VM.
#[derive(Deserialize)]
struct Tagged {
    id: String,
    name: String,
    #[serde(default)]
    tags: Tags,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Size {
    name: String,
    family: Option<String>,
    #[serde(default)]
    location_info: Vec<Zones>,
    #[serde(default)]
    restrictions: Vec<Restriction>,
}

#[derive(Deserialize)]
struct Zones {
    zones: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Restriction {
    r#type: String,
    restriction_info: Zones,
}

fn az(words: &[&str]) -> Command {
    let mut command = tool("az");
    command.args(words).args(["--output=json", "--only-show-errors"]);
    command
}

fn az_in(place: &Place, words: &[&str]) -> Command {
    az(&[words, &[&format!("--subscription={}", place.account)]].concat())
}

/// A request to the compute API. `az vm` cannot stand in: in Debian 12 it lacks a module.
fn request(place: &Place, method: &str, url: &str) -> Command {
    az_in(place, &["rest", &format!("--method={method}"), &format!("--url={url}")])
}

/// All pages of a list. `scope` is empty or `/resourceGroups/NAME`; `what` ends in its query.
fn compute_list<T: DeserializeOwned>(place: &Place, scope: &str, what: &str) -> Result<Vec<T>> {
    let account = &place.account;
    let mut next =
        Some(format!("/subscriptions/{account}{scope}/providers/Microsoft.Compute/{what}"));
    let doing = format!("list Azure's {}", what.split('?').next().unwrap_or(what));
    let mut all = Vec::new();
    while let Some(url) = next {
        let page: Page<T> = reply(&mut request(place, "get", &url), &doing)?;
        all.extend(page.value);
        next = page.next_link.filter(|link| !link.is_empty());
    }
    Ok(all)
}

fn size(place: &Place, machine: &Machine) -> Result<Option<Size>> {
    let what = format!("skus?api-version=2021-07-01&$filter=location eq '{}'", place.region);
    let sizes: Vec<Size> = compute_list(place, "", &what)?;
    Ok(sizes.into_iter().find(|size| size.name.eq_ignore_ascii_case(&machine.instance_type)))
}

fn open_zones(size: &Size, machine: &Machine) -> Vec<String> {
    if size.restrictions.iter().any(|restriction| restriction.r#type == "Location") {
        return Vec::new();
    }
    let is_closed = |zone: &String| {
        let closed = size.restrictions.iter().flat_map(|closed| &closed.restriction_info.zones);
        closed.flatten().any(|closed| closed == zone)
    };
    let offered = size.location_info.iter().flat_map(|location| &location.zones).flatten();
    let mut zones: Vec<String> = offered.filter(|zone| !is_closed(zone)).cloned().collect();
    zones.sort();
    // An availability set, which is the surest way to InfiniBand, cannot be given a zone.
    let wants_availability_set = machine.has_fabric && machine.market == Market::OnDemand;
    if zones.is_empty() || wants_availability_set { vec![String::new()] } else { zones }
}

/// The quota that Azure calls `code`.
fn quota(usages: &[Value], code: &str, needed: u64) -> Result<Quota> {
    let read = |usage: &Value| {
        usage["name"]["value"].as_str().filter(|own| own.eq_ignore_ascii_case(code))?;
        Some(Quota {
            name: usage["name"]["localizedValue"].as_str().unwrap_or(code).to_owned(),
            limit: usage["limit"].as_u64()?,
            used: usage["currentValue"].as_u64()?,
            needed,
        })
    };
    usages.iter().find_map(read).ok_or_else(|| Error::failed(format!("Azure lists no `{code}`")))
}

fn vms_in(place: &Place, group: &str) -> Result<Vec<Tagged>> {
    let scope = format!("/resourceGroups/{group}");
    match compute_list(place, &scope, &format!("virtualMachines?{VERSION}")) {
        // Its deletion has just finished.
        Err(error) if error.to_string().contains("ResourceGroupNotFound") => Ok(Vec::new()),
        vms => vms,
    }
}

/// A VM whose state is not known is taken to be billed.
fn kind(vm: &str, statuses: &[Value]) -> Kind {
    // Azure changes the case of a group's name from one reply to another.
    let is_own = |own: &&Value| own["id"].as_str().is_some_and(|id| id.eq_ignore_ascii_case(vm));
    let own = statuses.iter().find(is_own);
    let codes = own.and_then(|own| own["properties"]["instanceView"]["statuses"].as_array());
    let mut codes = codes.into_iter().flatten().filter_map(|status| status["code"].as_str());
    match codes.find_map(|code| code.strip_prefix("PowerState/")) {
        Some("stopping" | "stopped") => Kind::Halted,
        Some("deallocating" | "deallocated") => Kind::Off,
        _ => Kind::Running,
    }
}

impl Provider for Azure {
    fn traits(&self) -> &'static Traits {
        &Traits {
            module: include_str!("../modules/azure/main.tf"),
            end_script: include_str!("../modules/azure/end.sh"),
            has_lifetime: true,
            // A Standard SSD of 128 GiB is $9.60, and the default of 100 GiB is billed as that.
            disk_price: Some(Dollars(0.096)),
            small_types: &["Standard_D2s_v5", "Standard_D2ps_v5"],
            quota_signs: &[
                "exceeding approved",
                "exceeding quota",
                "quotaexceeded",
                "countlimitreached",
            ],
            permission_signs: &[
                "authorizationfailed",
                "authenticationfailed",
                "invalidauthenticationtoken",
                "requestdisallowedby",
                "missingsubscriptionregistration",
                "readonlydisabledsubscription",
                "azurespotfeaturenotenabled",
                "az login",
            ],
            shortage_signs: &[
                "allocationfailed",
                "overconstrainedallocationrequest",
                "overconstrainedzonalallocationrequest",
                "skunotavailable",
            ],
        }
    }

    fn check(&self, settings: &Cloud) -> Result<()> {
        let is_image = |name: &&String| name.starts_with('/') || name.split(':').count() == 4;
        if let Some(name) = settings.images.values().find(|name| !is_image(name)) {
            return Err(Error::bad_input(format!(
                "under [cloud], `{name}` is not an Azure image; give PUBLISHER:OFFER:SKU:VERSION, \
                 or an id that starts with /"
            )));
        }
        match &settings.network {
            Some(name) if !name.to_lowercase().contains("/subnets/") => {
                Err(Error::bad_input(format!(
                    "under [cloud], `{name}` is not a subnet's id; `az network vnet subnet list` \
                     shows them"
                )))
            }
            _ => Ok(()),
        }
    }

    fn account(&self, _region: &str) -> Result<String> {
        reply(&mut az(&["account", "show", "--query=id"]), "sign in to Azure")
    }

    fn zones(&self, place: &Place, machine: &Machine) -> Result<Vec<String>> {
        Ok(size(place, machine)?.map_or_else(Vec::new, |size| open_zones(&size, machine)))
    }

    fn quotas(&self, place: &Place, machine: &Machine, nodes: u32) -> Result<Vec<Quota>> {
        let codes = if machine.market == Market::Spot {
            vec!["lowPriorityCores".to_owned()]
        } else {
            let family = size(place, machine)?.and_then(|size| size.family);
            family.into_iter().chain(["cores".to_owned()]).collect()
        };
        let usages =
            compute_list(place, "", &format!("locations/{}/usages?{VERSION}", place.region))?;
        codes.iter().map(|code| quota(&usages, code, quota_vcpus(machine, nodes))).collect()
    }

    fn list(&self, place: &Place, cluster: &str) -> Result<Vec<Resource>> {
        let words = ["group", "list", &format!("--tag={TAG}={cluster}")];
        let groups: Vec<Tagged> = reply(&mut az_in(place, &words), "list the resource groups")?;
        let (mut vms, mut holders) = (Vec::new(), Vec::new());
        for group in groups.into_iter().filter(|group| group.tags.are_of(cluster)) {
            if group.tags.kind() == Kind::Fitting {
                vms.extend(vms_in(place, &group.name)?);
            }
            holders.push(Resource { id: group.name, kind: group.tags.kind(), sort: GROUP });
        }
        vms.retain(|vm| vm.tags.are_of(cluster));
        // Only the whole subscription's list has the states.
        let what = format!("virtualMachines?{VERSION}&statusOnly=true");
        let statuses = if vms.is_empty() { Vec::new() } else { compute_list(place, "", &what)? };
        let node = |vm: Tagged| Resource { kind: kind(&vm.id, &statuses), id: vm.id, sort: VM };
        Ok(vms.into_iter().map(node).chain(holders).collect())
    }

    fn removals(&self, place: &Place, doomed: &[Resource]) -> Vec<Command> {
        let vm = |id| request(place, "delete", &format!("{id}?{VERSION}"));
        let group = |name| {
            az_in(place, &["group", "delete", "--yes", "--no-wait", &format!("--name={name}")])
        };
        let vms = ids_of(doomed, VM).into_iter().map(vm);
        vms.chain(ids_of(doomed, GROUP).into_iter().map(group)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::Refusal;
    use super::super::samples::{lines, machine, place, resource};
    use super::*;
    use crate::catalog::Arch;
    use serde_json::json;

    #[test]
    fn a_stopped_vm_is_billed_until_it_is_deallocated() {
        for (state, expected) in [
            ("PowerState/running", Kind::Running),
            ("PowerState/stopped", Kind::Halted),
            ("PowerState/deallocated", Kind::Off),
            ("OSState/generalized", Kind::Running),
        ] {
            let view = json!({"statuses": [{"code": "ProvisioningState/failed"}, {"code": state}]});
            let statuses = [json!({"id": "/MP1/vm-0", "properties": {"instanceView": view}})];
            assert_eq!(kind("/mp1/vm-0", &statuses), expected, "{state}");
            assert_eq!(kind("/mp1/vm-1", &statuses), Kind::Running);
        }
    }

    #[test]
    fn zones_leave_out_those_closed_to_the_subscription() {
        let zones = |offered: Value, restrictions: Value, has_fabric, market| {
            let size = json!({
                "name": "a", "locationInfo": [{"zones": offered}], "restrictions": restrictions
            });
            let machine = Machine { has_fabric, ..machine("a", 2, market) };
            open_zones(&serde_json::from_value(size).unwrap(), &machine)
        };
        let all = || json!(["3", "1", "2"]);
        let closed = |scope| json!([{"type": scope, "restrictionInfo": {"zones": ["2"]}}]);
        assert_eq!(zones(all(), closed("Zone"), false, Market::OnDemand), ["1", "3"]);
        assert_eq!(zones(all(), closed("Zone"), true, Market::Spot), ["1", "3"]);
        assert_eq!(zones(all(), json!([]), true, Market::OnDemand), [""]);
        assert_eq!(zones(json!([]), json!([]), false, Market::OnDemand), [""]);
        assert!(zones(all(), closed("Location"), true, Market::OnDemand).is_empty());
    }

    #[test]
    fn a_quota_is_found_whatever_its_case() {
        let usages = [
            json!({"name": {"value": "cores"}, "limit": 350, "currentValue": 4}),
            json!({
                "name": {"value": "StandardHBv3Family", "localizedValue": "HBv3 Family vCPUs"},
                "limit": 240, "currentValue": 120
            }),
        ];
        let family = Quota { name: "HBv3 Family vCPUs".into(), limit: 240, used: 120, needed: 9 };
        assert_eq!(quota(&usages, "standardHBv3Family", 9).unwrap(), family);
        assert_eq!(quota(&usages, "cores", 9).unwrap().limit, 350);
        assert!(quota(&usages, "lowPriorityCores", 9).is_err());
    }

    #[test]
    fn removals_name_the_subscription_and_do_not_wait() {
        let doomed = [resource("/a", VM), resource("mp1", GROUP)];
        let rest = "--subscription=lab --output=json --only-show-errors";
        assert_eq!(
            lines(Azure.removals(&place("lab", "eastus"), &doomed)),
            [
                format!("az rest --method=delete --url=/a?{VERSION} {rest}"),
                format!("az group delete --yes --no-wait --name=mp1 {rest}"),
            ]
        );
    }

    #[test]
    fn an_image_or_a_network_of_the_wrong_form_is_refused() {
        let accepts = |image: &str, network: &str| {
            let images = [(Arch::X86_64, image.to_owned())].into();
            Azure
                .check(&Cloud { images, network: Some(network.into()), ..Cloud::default() })
                .is_ok()
        };
        assert!(accepts("a:b:c:latest", "/n/subnets/a") && accepts("/images/a", "/n/subnets/a"));
        assert!(!accepts("Ubuntu2204", "/n/subnets/a") && !accepts("a:b:c:latest", "lab"));
    }

    #[test]
    fn refusals_are_told_apart() {
        for (said, expected) in [
            (
                "OperationNotAllowed: it results in exceeding approved Total Regional Cores",
                Refusal::Quota,
            ),
            (
                "unexpected status 403 with error: AuthorizationFailed: The client",
                Refusal::Permission,
            ),
            ("Code: \"ZonalAllocationFailed\"", Refusal::Shortage),
            ("unexpected status 409 with error: SkuNotAvailable", Refusal::Shortage),
            ("PlatformImageNotFound", Refusal::Other),
        ] {
            assert_eq!(Azure.traits().classify(said), expected, "{said}");
        }
    }

    /// Runs the end script beside a `curl` that refuses what matches `refused`. Returns whether it
    /// succeeded, and its requests to the management API.
    fn end(verb: &str, node: u32, refused: &str) -> (bool, Vec<String>) {
        const CURL: &str = r#"
            [[ $* != *SECRET* && $* != $REFUSED ]] || exit 22
            case ${!#} in
              */instance/*) echo -n "/subscriptions/s/resourceGroups/g/providers/vms/g-$NODE" ;;
              */token\?*msi_res_id=*/g/providers/*/userAssignedIdentities/g) echo -n '{"access_token":"SECRET","expires_in":"86399"}' ;;
              *) [ "$(cat)" = 'Authorization: Bearer SECRET' ] || exit 22
                 [[ $* =~ --request\ ([A-Z]+).*azure.com([^?]*) ]] && echo "${BASH_REMATCH[*]:1}" ;;
            esac"#;
        // A function, unlike a file on PATH, cannot be passed over for the real one.
        let script = format!("curl() ({CURL})\n{}", Azure.traits().end_script);
        let mut bash = Command::new("bash");
        bash.args(["-c", &script, "end", verb]);
        let done = bash.env("NODE", node.to_string()).env("REFUSED", refused).output().unwrap();
        let requests = String::from_utf8(done.stdout).unwrap();
        let requests = requests.replace("/subscriptions/s/resourceGroups/", "");
        (done.status.success(), requests.lines().map(str::to_owned).collect())
    }

    #[test]
    fn the_first_node_ends_the_whole_group_and_the_others_themselves() {
        let deallocation = |node| format!("POST g/providers/vms/g-{node}/deallocate");
        assert_eq!(end("end", 0, ""), (true, vec!["DELETE g".into(), deallocation(0)]));
        assert_eq!(end("end", 10, ""), (true, vec![deallocation(10)]));
        assert_eq!(end("end", 0, "*DELETE*"), (true, vec![deallocation(0)]));
    }

    #[test]
    fn the_check_only_reads_and_fails_without_an_identity_or_a_role() {
        assert_eq!(end("check", 0, ""), (true, vec!["GET g".into()]));
        assert_eq!(end("check", 0, "*oauth2*"), (false, vec![]));
        assert_eq!(end("check", 0, "*GET*"), (false, vec![]));
    }
}
