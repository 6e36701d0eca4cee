//! Measuring the network of a cluster that is created for it.

use crate::account::{Account, PAIR, RING};
use crate::sandbox::number;

#[test]
fn a_network_is_saved_unless_its_fabric_went_unused_and_no_node_is_left() {
    let account = Account::new(RING, "");
    let network = &account.sandbox.list(&format!("network {PAIR}"), "networks")[0];
    let listed = |name| account.sandbox.list(&format!("catalog {name}"), "types").remove(0);
    assert_eq!(number(&listed("c6i.large"), "network_gbps"), number(network, "bandwidth_gbps"));
    assert_eq!(account.requests("RunInstances").len(), 2);
    account.assert_nothing_is_left();

    account.sandbox.refuses("network --yes --types c5n.large", 4, "talked over TCP");
    assert!(listed("c5n.large")["latency_us"].is_null() && account.runs().is_empty());
    account.assert_nothing_is_left();
}

#[test]
fn a_measurement_that_was_begun_earlier_takes_nothing_from_the_cap_of_a_new_one() {
    let account = Account::new(RING, "");
    account.sandbox.text("network --yes --detach --types c6i.large");
    account.sandbox.text("network --yes --detach --types c6i.large,c5n.large");
    assert_eq!(account.requests("RunInstances").len(), 4);
    account.sandbox.text("cleanup --yes --discard");
    account.assert_nothing_is_left();
}
