//! The reports in a real browser. They need `chromium`, `unshare` and `pdftotext`.

mod chromium;
#[path = "../cli/report_profiles.rs"]
mod report_profiles;
#[path = "../cli/report_subjects.rs"]
mod report_subjects;
#[expect(dead_code, reason = "the other tests use the rest of it")]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use chromium::Browser;
use report_profiles::{PROFILE, profile};
use report_subjects::{BUDGET, HOSTILE, JOB, POOL, subjects};
use sandbox::Sandbox;
use serde_json::json;
use std::path::PathBuf;
use std::process::Command;

fn page(sandbox: &Sandbox, command: &str) -> PathBuf {
    sandbox.text(command);
    sandbox.path("report.html")
}

#[test]
fn a_page_asks_for_nothing_but_itself_and_keeps_names_as_text() {
    let sandbox = subjects(HOSTILE);
    sandbox.write("profile.json", &profile(16, 4, HOSTILE).to_string());
    let mut browser = Browser::start(&sandbox.path("profile"));
    for (command, holder) in [
        (PROFILE, "#calls td"),
        (JOB, "h1"),
        (BUDGET, "h1"),
        (BUDGET, "#campaigns td"),
        (POOL, "#users td"),
    ] {
        let path = page(&sandbox, command);
        browser.open(&path);
        let texts =
            format!("[...document.querySelectorAll('{holder}')].map(own => own.textContent)");
        assert!(
            browser.evaluate(&texts).as_array().unwrap().contains(&json!(HOSTILE)),
            "{command}"
        );
        assert_eq!(
            browser.evaluate("document.querySelectorAll('script, img, [src], [href]').length"),
            0
        );
        let tips =
            "[...document.querySelectorAll('path > title')].map(own => own.textContent).join()";
        assert!(browser.evaluate(tips).as_str().unwrap().contains(HOSTILE), "{command}");
        let asked = browser.seen("Network.requestWillBeSent", "/request/url");
        assert_eq!(asked, [format!("file://{}", path.display())], "{command}");
        assert_eq!(browser.seen("Log.entryAdded", "/entry/text"), [""; 0], "{command}");
    }
}

/// This also shows that the test above would see a request.
#[test]
fn the_policy_stops_what_is_slipped_into_a_page() {
    let sandbox = subjects("job");
    let path = page(&sandbox, POOL);
    let slipped = "<script>document.title = 'ran'</script><img src=x.png></main>";
    sandbox
        .write("report.html", &std::fs::read_to_string(&path).unwrap().replace("</main>", slipped));
    let mut browser = Browser::start(&sandbox.path("profile"));
    browser.open(&path);
    assert_ne!(browser.evaluate("document.title"), "ran");
    assert_eq!(browser.seen("Network.requestWillBeSent", "/request/url").len(), 2);
    assert_eq!(browser.seen("Network.loadingFailed", "/blockedReason"), ["csp"]);
}

#[test]
fn no_text_is_covered_or_cut_off_on_a_desk_or_a_phone() {
    let sandbox = subjects(HOSTILE);
    let mut browser = Browser::start(&sandbox.path("profile"));
    let profiles = [2, 100, 16_384].map(|ranks| {
        let mut profile = profile(ranks, 16, HOSTILE);
        // A crowd of them, whose numbers must find room.
        profile["noise"] = vec![profile["noise"][0].clone(); 20].into();
        sandbox.write(&format!("{ranks}.json"), &profile.to_string());
        format!("report profile {ranks}.json")
    });
    let others = ["report --example cmaq", JOB, BUDGET, POOL];
    for command in others.into_iter().chain(profiles.iter().map(String::as_str)) {
        browser.open(&page(&sandbox, command));
        for width in [1200, 380] {
            let window =
                json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
            browser.call("Emulation.setDeviceMetricsOverride", window);
            assert_eq!(
                browser.evaluate(include_str!("layout_faults.js")),
                json!([]),
                "{command} at {width}"
            );
        }
    }
}

#[test]
fn a_chart_alone_is_a_picture() {
    let sandbox = subjects(&format!("{HOSTILE}\u{1b}"));
    sandbox.write("profile.json", &profile(16, 4, &format!("{HOSTILE}\u{1b}")).to_string());
    let mut browser = Browser::start(&sandbox.path("profile"));
    let is_whole = "document.documentElement instanceof SVGSVGElement && !document.querySelector('parsererror')";
    for (command, chart) in [(POOL, "users"), (PROFILE, "heat"), (PROFILE, "traffic")] {
        sandbox.text(&format!("{command} --chart {chart} --output {chart}.svg"));
        browser.open(&sandbox.path(&format!("{chart}.svg")));
        assert_eq!(browser.evaluate(is_whole), true, "{chart}");
    }
}

#[test]
fn a_page_prints_with_each_chart_under_its_heading_and_its_last_column() {
    let sandbox = subjects("study");
    sandbox.write("profile.json", &profile(256, 16, "node").to_string());
    for (command, together, last_column) in [
        ("report --example cmaq", ["The pick", "time of one run"], "cheapest"),
        (JOB, ["How the job scales", "predicted"], "measured"),
        (BUDGET, ["Where the money goes", "holds 9 times in 10"], "hours"),
        (POOL, ["Demand against commitments", "days from the first job"], "committed"),
        (PROFILE, ["Who sends to whom", "on a log scale"], "peak memory"),
    ] {
        let (page, pdf) = (page(&sandbox, command), sandbox.path("report.pdf"));
        let mut print = chromium::command(&sandbox.path("profile"));
        assert!(
            print
                .arg(format!("--print-to-pdf={}", pdf.display()))
                .arg(page)
                .status()
                .unwrap()
                .success()
        );
        let text = Command::new("pdftotext").arg(&pdf).arg("-").output().unwrap().stdout;
        let text = String::from_utf8(text).unwrap();
        let sheets: Vec<&str> = text.split_terminator('\u{c}').collect();
        assert!((2..=5).contains(&sheets.len()) && text.contains(last_column), "{command}: {text}");
        assert!(
            sheets.iter().any(|sheet| together.iter().all(|words| sheet.contains(words))),
            "{text}"
        );
    }
}
