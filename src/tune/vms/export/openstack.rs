//! A script for the `openstack` client, and a Heat template. Nova takes the host, and keeps a VM on
//! dedicated CPUs of one NUMA node, but it chooses that node and those CPUs itself.

use crate::tune::vms::{Plan, Shape, Vm};
use serde_json::{Map, Value, json};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, VecDeque};

/// Without a page size, Nova does not count memory against each NUMA node.
const EXTRA_SPECS: [(&str, &str); 3] =
    [("hw:cpu_policy", "dedicated"), ("hw:numa_nodes", "1"), ("hw:mem_page_size", "small")];

const SCRIPT_START: &str = r#"#!/bin/sh
# Creates flavors and servers on the hosts that mpick chose. Nova chooses the NUMA nodes and CPUs.
# It needs the admin role, and passes over what exists already. Arguments go to every `openstack server create`:
#   sh THIS_FILE --image IMAGE --network NETWORK --key-name KEY
set -eu
[ $# -gt 0 ] || { echo "usage: sh $0 --image IMAGE --network NETWORK [OPTION...]" >&2; exit 2; }
disk=${DISK_GB:-20}

failed() {
  echo "server $1 has not started; see 'openstack server show $1', delete it if it is in ERROR, and run this again" >&2
  exit 1
}
exists() {
  status=$(openstack server show -f value -c status "$1" 2>/dev/null) || return 1
  case $status in ERROR | BUILD) failed "$1" ;; esac
}
# Some clients exit with 0 when a server fails to start.
is_active() {
  grep -x ACTIVE >/dev/null || failed "$1"
  echo "server $1 is active"
}

"#;

const HEAT_START: &str = "\
# Servers on the hosts that mpick chose. Nova chooses the NUMA nodes and CPUs. It needs the admin role.
#   openstack stack create --template THIS_FILE --parameter image=IMAGE --parameter network=NETWORK \\
#     --parameter key_name=KEY NAME
";

fn flavor(shape: Shape) -> String {
    format!("mpick.c{}.m{}", shape.vcpus, shape.memory_mib)
}

fn shapes(plan: &Plan) -> BTreeSet<Shape> {
    plan.vms.iter().map(Vm::shape).collect()
}

/// By default Nova puts a VM on the NUMA node with the most free CPUs, then memory, that holds it. So
/// the next VM is always one that was planned for the emptiest node that still waits for any. It lands
/// there, or on a node that waits for none, and either way the rest still fit.
fn boot_order<'a>(mut free: Vec<(u32, u64)>, vms: &[&'a Vm]) -> Vec<&'a Vm> {
    let mut waiting = vec![VecDeque::new(); free.len()];
    vms.iter().for_each(|vm| waiting[vm.numa_node as usize].push_back(*vm));
    let next = || {
        let mut nodes: Vec<usize> = (0..free.len()).collect();
        nodes.sort_by_key(|node| Reverse(free[*node]));
        let vm: &Vm = nodes.iter().find_map(|node| waiting[*node].pop_front())?;
        let after = |(vcpus, mib): (u32, u64)| {
            vcpus.checked_sub(vm.vcpus).zip(mib.checked_sub(vm.memory_mib))
        };
        let (node, left) = nodes
            .into_iter()
            .find_map(|node| Some((node, after(free[node])?)))
            .expect("its own node holds it");
        free[node] = left;
        Some(vm)
    };
    std::iter::from_fn(next).collect()
}

/// Host by host.
fn in_boot_order(plan: &Plan) -> Vec<&Vm> {
    let mut on_host = HashMap::<&str, Vec<&Vm>>::new();
    plan.vms.iter().for_each(|vm| on_host.entry(&vm.host).or_default().push(vm));
    let hosts = plan.hosts.iter().filter_map(|own| Some((own, on_host.get(own.host.as_str())?)));
    hosts.flat_map(|(host, vms)| boot_order(host.nodes_before.clone(), vms)).collect()
}

pub fn script(plan: &Plan) -> String {
    let quoted = |name| shlex::try_quote(name).expect("names have no control characters");
    let properties = EXTRA_SPECS.map(|(key, value)| format!("--property {key}={value}")).join(" ");
    let flavors = shapes(plan).into_iter().map(|shape| {
        let (name, Shape { vcpus, memory_mib }) = (flavor(shape), shape);
        format!(
            "openstack flavor show \"{name}.d$disk\" >/dev/null 2>&1 ||\n  \
             openstack flavor create --vcpus {vcpus} --ram {memory_mib} --disk \"$disk\" \\\n    \
             {properties} \\\n    \"{name}.d$disk\"\n\n"
        )
    });
    let servers = in_boot_order(plan).into_iter().map(|vm| {
        format!(
            "exists {2} ||\n  \
             openstack --os-compute-api-version 2.74 server create --wait \"$@\" -f value -c status \\\n    \
             --flavor \"{0}.d$disk\" --host {1} {2} | is_active {2}\n",
            flavor(vm.shape()),
            quoted(&vm.host),
            quoted(&vm.vm)
        )
    });
    [SCRIPT_START.to_owned()].into_iter().chain(flavors).chain(servers).collect()
}

/// Heat has no property for a host, so this uses Nova's older `zone:host`.
pub fn heat_template(plan: &Plan) -> String {
    let given = |name: &str| json!({ "get_param": name });
    let extra_specs: Map<String, Value> =
        EXTRA_SPECS.iter().map(|(key, value)| ((*key).into(), json!(value))).collect();
    let mut resources = Map::new();
    for shape in shapes(plan) {
        let properties = json!({ "vcpus": shape.vcpus, "ram": shape.memory_mib, "disk": given("disk_gb"), "extra_specs": extra_specs });
        resources
            .insert(flavor(shape), json!({ "type": "OS::Nova::Flavor", "properties": properties }));
    }
    let vms = in_boot_order(plan);
    for (at, vm) in vms.iter().enumerate() {
        let mut server = json!({ "type": "OS::Nova::Server", "properties": {
            "name": vm.vm,
            "flavor": { "get_resource": flavor(vm.shape()) },
            "availability_zone": { "list_join": [":", [given("zone"), vm.host]] },
            "image": given("image"),
            "key_name": given("key_name"),
            "networks": [{ "network": given("network") }],
        } });
        if at > 0 && vms[at - 1].host == vm.host {
            server["depends_on"] = json!(format!("server{at}"));
        }
        resources.insert(format!("server{}", at + 1), server);
    }
    let template = json!({
        "heat_template_version": "rocky",
        "parameters": {
            "image": { "type": "string" },
            "network": { "type": "string" },
            "key_name": { "type": "string" },
            "zone": { "type": "string", "default": "nova", "description": "The hosts' availability zone" },
            "disk_gb": { "type": "number", "default": 20 },
        },
        "resources": resources,
    });
    HEAT_START.to_owned() + &serde_saphyr::to_string(&template).expect("it is names and numbers")
}
