use super::STORED;
use super::feeds::{aws, azure, azure_item, azure_price, skypilot};
use super::server::{Server, found, reply};
use crate::sandbox::Sandbox;
use serde_json::json;

/// With a stored catalog, and in `good.csv` a feed that would change it.
fn refreshed() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("good.csv", &skypilot("c5.large,2,4,,us-east-2,1,"));
    sandbox.text("catalog update good.csv");
    sandbox.write("good.csv", &skypilot("c5.large,2,4,,us-east-2,2,"));
    sandbox
}

fn changes_nothing(sandbox: &Sandbox, feed: &str, code: i32, message: &str) {
    let before = sandbox.read(STORED);
    sandbox.refuses(&format!("catalog update good.csv {feed}"), code, message);
    assert_eq!(sandbox.read(STORED), before, "{feed}");
}

fn cut(text: &str, bytes: usize) -> String {
    text[..text.len() - bytes].to_owned()
}

#[test]
fn a_bad_file_changes_nothing() {
    let sandbox = refreshed();
    let euros = azure_item("D2s_v5", 1.0, json!({"currencyCode": "EUR"}));
    for (feed, message) in [
        (String::new(), "bad: it is empty"),
        ("<html>Sign in</html>".into(), "bad: this is no feed"),
        (json!({"Error": "Invalid filter"}).to_string(), "this is no feed"),
        (json!({"offerCode": "AmazonEC2"}).to_string(), "give index.csv"),
        (aws("2026-09-01", &[]), "bad: it has no CPU type's Linux price"),
        (azure(&[], None), "bad: it has no CPU type's Linux price"),
        (cut(&aws("2026-09-01", &["", ""]), 40), "bad: line 8: it has 15 cells under 19"),
        (aws("2026-09-01", &["Currency=CNY"]), "line 7: its price is in CNY"),
        (aws("2026-09-01", &[""]).replace("Tenancy", "T"), "no column is called `Tenancy`"),
        (aws("soon", &[""]), "its Publication Date is no date"),
        (cut(&azure_price("D2s_v5", 1.0, None), 1), "bad: line 1: the feed is cut short"),
        (azure(&[euros], None), "its prices are in EUR"),
        (cut(&skypilot("c5.large,2,4,,us-east-2,1,0.25"), 2), "cut short"),
        (skypilot("c5.large,2,4,,us-east-2,NaN,"), "line 2: the price `NaN` is not a number"),
        (skypilot("c5.large,2,4,,us-east-2,-1,"), "line 2: c5.large cannot cost -1"),
        (skypilot("c19.large,0,4,,us-east-2,1,"), "line 2: c19.large: 0 cores"),
        (skypilot(&format!("\"{}", "x".repeat(17 << 20))), "over the limit of 16 MiB"),
    ] {
        sandbox.write("bad", &feed);
        changes_nothing(&sandbox, "bad", 2, message);
    }
    sandbox.refuses("catalog --region us-east-2 update good.csv", 2, "put the flags after");
    changes_nothing(&sandbox, "missing", 2, "missing: cannot read it");
    changes_nothing(
        &sandbox,
        "--region us-east-2,us-east-9",
        2,
        "no feed has prices for `us-east-9`",
    );
    changes_nothing(&sandbox, "--price-per-vcpu 1", 2, "only with OpenStack flavours");
    changes_nothing(&sandbox, "--date 2999-01-01", 2, "is to come");
}

#[test]
fn a_failed_download_changes_nothing() {
    let other = Server::start(|_, _| found(""));
    let elsewhere = other.url.clone();
    let server = Server::start(move |url, path| {
        let page = |link: &str| found(&azure_price("D2s_v5", 1.0, Some(link)));
        match path {
            // Cut between two rows, where only the promised length tells.
            "/short" => cut(&found(&(aws("2026-09-01", &[""]) + "the rest")), 8),
            "/first" => page(&format!("{url}/down")),
            "/down" => reply("503 Service Unavailable", ""),
            "/circle" => page(&format!("{url}/circle")),
            "/away" => page(&elsewhere),
            _ => reply("404 Not Found", ""),
        }
    });
    let sandbox = refreshed();
    for (path, message, requests) in [
        ("short", "the download broke off", 1),
        ("first", "503 Service Unavailable; try again later", 5),
        ("circle", "round in a circle", 1),
        ("away", "on another server", 1),
        ("nothing", "404 Not Found", 1),
    ] {
        changes_nothing(&sandbox, &format!("{}/{path}", server.url), 4, message);
        assert_eq!(server.asked().len(), requests, "{path}");
    }
    assert!(other.asked().is_empty());
}

#[test]
fn a_damaged_or_later_stored_catalog_is_named_and_kept() {
    let sandbox = refreshed();
    let sound = String::from_utf8(sandbox.read(STORED)).unwrap();
    for (text, message) in [
        (cut(&sound, 9), "catalog.json: it is damaged"),
        (sound.replace("\"vcpus\":2", "\"vcpus\":0"), "it is damaged (c5.large"),
        (json!({"format": 2}).to_string(), "upgrade mpick"),
    ] {
        sandbox.write(STORED, &text);
        sandbox.refuses("plan", 2, message);
        changes_nothing(&sandbox, "", 2, "`mpick catalog update --reset` removes it");
    }
    sandbox.text("catalog update --reset");
    assert!(sandbox.text("catalog c5.large").contains("0.0850"));
}

#[test]
fn updates_at_the_same_time_all_count() {
    let sandbox = Sandbox::empty();
    std::thread::scope(|scope| {
        for size in 1..=6 {
            let (sandbox, file) = (&sandbox, format!("{size}.csv"));
            sandbox.write(&file, &skypilot(&format!("c19.{size}xlarge,2,4,,us-east-2,1,")));
            scope.spawn(move || sandbox.text(&format!("catalog update {file}")));
        }
    });
    assert_eq!(sandbox.list("catalog c19", "types").len(), 6);
}
