use crate::sandbox::Sandbox;
use serde_json::json;

#[test]
fn a_price_has_its_region_and_date_and_an_unknown_one_is_absent() {
    let sandbox = Sandbox::empty();
    let price = |region| {
        let kind = &sandbox.list(&format!("catalog hpc6a --region {region}"), "types")[0];
        json!([kind["price_per_hour"], kind["region"], kind["date"]])
    };
    assert_eq!(price("us-east-2"), json!([2.88, "us-east-2", "2026-05"]));
    assert_eq!(price("us-west-2"), json!([null, "us-west-2", null]));
}

#[test]
fn the_catalog_as_csv_is_a_catalog_file_that_changes_nothing() {
    let sandbox = Sandbox::empty();
    let exported = sandbox.text("catalog --format csv");
    sandbox.write("all.csv", &exported);
    assert!(["aws,", "azure,", "gcp,"].iter().all(|provider| exported.contains(provider)));
    assert_eq!(sandbox.text("catalog --format csv --catalog all.csv"), exported);
}

#[test]
fn a_bad_catalog_row_is_named() {
    let sandbox = Sandbox::empty();
    for (rows, message) in [
        ("a,8,4,16,1", "line 2: 8 cores are more than its 4 vCPUs"),
        ("a,8,8,16,-1", "line 2: price_per_hour `-1` is negative"),
        ("a,8,8,16,free", "line 2: price_per_hour `free` is not a sum of US dollars"),
        ("a,8,8,16,1\nA,8,8,16,2", "line 3: `A` has other figures on line 2"),
    ] {
        sandbox.write(
            "mine.csv",
            &format!("instance_type,cores,vcpus,memory_gib,price_per_hour\n{rows}\n"),
        );
        sandbox.refuses("catalog --catalog mine.csv", 2, message);
    }
}

#[test]
fn a_price_is_used_or_refused_but_never_ignored() {
    let sandbox = Sandbox::empty();
    for (heading, cells) in
        [("Price ($/h)", "24"), ("Price per hour (USD)", "24"), ("region,price", "US-East2,24")]
    {
        sandbox.write("mine.csv", &format!("Flavour,{heading}\nc5.large,{cells}\n"));
        assert_eq!(
            sandbox.list("catalog c5.large --catalog mine.csv", "types")[0]["price_per_hour"],
            24.0
        );
    }
    sandbox.write("mine.csv", "Flavour,Price/day\nc5.large,24\n");
    sandbox.refuses("catalog --catalog mine.csv", 2, "`Price/day` may not be US dollars");
}

#[test]
fn a_campus_flavour_takes_nothing_from_a_cloud_type_of_its_name() {
    let sandbox = Sandbox::empty();
    sandbox
        .write("mine.csv", "provider,instance_type,cores,RAM (GB),price\ncampus,m5.large,8,32,0\n");
    let kind = &sandbox.list("catalog m5.large --catalog mine.csv", "types")[0];
    let inherited = json!([
        kind["vcpus"],
        kind["cpu_model"],
        kind["spot_price_per_hour"],
        kind["boot_seconds"]
    ]);
    assert_eq!(inherited, json!([8, null, null, 0.0]));
}
