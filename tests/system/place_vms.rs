//! What `mpick place vms` writes passes through libvirt, Heat and the `openstack` client.

use crate::sandbox::Sandbox;
use serde_json::{Value, json};
use std::process::{Command, Output};

/// Text that XML, YAML or a shell could take for something else.
const NAME: &str = "it's <a> & $(b) #é";
const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

fn exported(flag: &str) -> (Sandbox, Vec<Value>) {
    assert!(std::env::var("RIG").is_ok(), "run these tests with tests/system/rig.sh");
    let sandbox = Sandbox::empty();
    sandbox.write(
        "hosts.csv",
        "host,cores,memory_gib,numa_nodes,threads_per_core\nno,4,16,2,2\n007,4,16,2,2\n",
    );
    sandbox.write(
        "requests.csv",
        &format!("cluster,vms,vcpus,memory_gib\n{NAME},2,4,2\nodd,1,3,1.5\n"),
    );
    let vms = sandbox.list(&format!("place vms hosts.csv requests.csv {flag} out"), "vms");
    assert_eq!(vms.len(), 3);
    (sandbox, vms)
}

fn run(sandbox: &Sandbox, words: &[&str]) -> Output {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(sandbox.path("")).env_clear();
    command
        .env("HOME", sandbox.path("home"))
        .envs([("PATH", "/usr/bin:/bin"), ("LANG", "C.UTF-8")]);
    command.output().unwrap()
}

fn text(sandbox: &Sandbox, words: &[&str]) -> String {
    let done = run(sandbox, words);
    assert!(done.status.success(), "{words:?}: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

fn misspell(sandbox: &Sandbox, file: &str, key: &str) {
    let text = String::from_utf8(sandbox.read(file)).unwrap();
    sandbox.write(file, &text.replace(key, &format!("x{key}")));
}

#[test]
fn libvirt_defines_each_domain_with_its_pins() {
    let (sandbox, vms) = exported("--libvirt");
    for vm in &vms {
        let [host, name] = ["host", "vm"].map(|field| vm[field].as_str().unwrap());
        std::fs::copy(sandbox.path(&format!("out/{host}/{name}.xml")), sandbox.path("vm.xml"))
            .unwrap();
        text(&sandbox, &["virt-xml-validate", "vm.xml", "domain"]);
        let commands = format!("define vm.xml; dumpxml \"{name}\"");
        let defined = text(&sandbox, &["virsh", "--connect", "test:///default", &commands]);
        for (vcpu, cpu) in vm["cpus"].as_array().unwrap().iter().enumerate() {
            assert!(
                defined.contains(&format!("<vcpupin vcpu='{vcpu}' cpuset='{cpu}'/>")),
                "{defined}"
            );
        }
        assert!(defined.contains(&format!("mode='strict' nodeset='{}'", vm["numa_node"])));
    }
    misspell(&sandbox, "vm.xml", "nodeset");
    assert!(!run(&sandbox, &["virt-xml-validate", "vm.xml", "domain"]).status.success());
}

#[test]
fn heat_takes_the_template() {
    let (sandbox, vms) = exported("--heat");
    let validate = ["python3", &format!("{TESTS}/cloud/validate.py"), "heat", "out"];
    let template: Value = serde_json::from_str(&text(&sandbox, &validate)).unwrap();
    let resources = template["resources"].as_object().unwrap();
    for vm in &vms {
        let mut all = resources.values().map(|own| &own["properties"]);
        let server = all.find(|own| own["name"] == vm["vm"]).unwrap();
        assert_eq!(server["availability_zone"]["list_join"][1][1], vm["host"]);
        let flavor = &resources[server["flavor"]["get_resource"].as_str().unwrap()]["properties"];
        assert_eq!((&flavor["vcpus"], &flavor["ram"]), (&vm["vcpus"], &vm["memory_mib"]));
    }
    misspell(&sandbox, "out", "extra_specs");
    assert!(!run(&sandbox, &validate).status.success());
}

#[test]
fn the_openstack_client_asks_for_each_host() {
    let (sandbox, vms) = exported("--openstack");
    let stand_in = format!("{TESTS}/system/nova.py");
    let script = ["python3", &stand_in, "sh", "out", "--image", "debian", "--nic", "none"];
    let servers: Vec<Value> = serde_json::from_str(&text(&sandbox, &script)).unwrap();
    assert_eq!(servers.len(), vms.len());
    for vm in &vms {
        let server = servers.iter().find(|own| own["name"] == vm["vm"]).unwrap();
        let flavor = &server["flavor"];
        assert_eq!(
            [&server["host"], &flavor["vcpus"], &flavor["ram"]],
            [&vm["host"], &vm["vcpus"], &vm["memory_mib"]]
        );
        assert_eq!(
            flavor["extra_specs"],
            json!({"hw:cpu_policy": "dedicated", "hw:numa_nodes": "1", "hw:mem_page_size": "small"})
        );
    }
}
