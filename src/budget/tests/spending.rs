use super::*;

fn tracked(parts: &[&str], stored: Vec<Payment>) -> Budget {
    attempt(&format!("{TWO_YEARS}{}", parts.concat()), stored, Some("2030-12-31"), 0).unwrap()
}

fn run(date: &str, amount: Option<f64>) -> Payment {
    let (date, payer) = (date.parse().unwrap(), Payer::Workload("a".to_owned()));
    Payment {
        date,
        category: Category::Compute,
        amount: amount.map(Dollars),
        payer,
        runs: 1,
        probes: 0,
        settles: None,
    }
}

/// The forecast, what was spent, and how much of that is assumed.
fn sums(tracking: &Tracking, name: &str) -> [f64; 3] {
    let line = tracking.lines.iter().find(|line| line.name == name).unwrap();
    [line.forecast.0, line.spent.0, line.assumed.0]
}

#[test]
fn dearer_runs_raise_the_end_and_leave_fewer_to_buy() {
    let spent = "[[spent]]\ndate = '3 June 2030'\ncampaign = 'A'\nruns = 40\namount = '$5,000'\n";
    let budget = tracked(&["overhead = '50%'\nfunds = 15000\n", HUNDRED_RUNS, SURE, spent], vec![]);
    let tracking = budget.tracking.unwrap();
    assert_eq!((tracking.forecast, tracking.spent), (Dollars(7500.0), Dollars(7500.0)));
    let own = &tracking.campaigns[0];
    assert_eq!([own.runs_due, own.runs_done, own.runs_left], [50, 40, 60]);
    assert_eq!((own.forecast_per_run, own.spent_per_run), (Dollars(100.0), Some(Dollars(125.0))));
    assert_eq!(tracking.at_end.likely, Dollars(18_750.0));
    let left = tracking.funds_left.unwrap();
    assert_eq!((left.sum, left.campaigns[0].runs.likely), (Dollars(7500.0), Some(40)));
    let series = [4, 5, 11, 12].map(|month| budget.months[month].spent_so_far.map(|sum| sum.0));
    assert_eq!(series, [Some(0.0), Some(7500.0), Some(7500.0), None]);
}

#[test]
fn the_forecast_stands_in_for_what_nobody_reported() {
    let top = "storage_per_gb_month = 0.02\negress_per_gb = 0.1\ndata = [{ size = '100GB' }]\n";
    let plan = [top, HUNDRED_RUNS, SURE, "egress = '10GB'\n"].concat();
    let runs = || vec![run("2030-02-01", None), run("2030-03-01", Some(100.0))];
    let budget = tracked(&[&plan], runs());
    let tracking = budget.tracking.unwrap();
    assert_eq!(sums(&tracking, "compute"), [5000.0, 200.0, 100.0]);
    assert_eq!(sums(&tracking, "storage"), [24.0, 24.0, 24.0]);
    assert_eq!(sums(&tracking, "egress"), [50.0, 2.0, 2.0]);
    assert_eq!(tracking.at_end, budget.total);

    let bill = "[[spent]]\ndate = 2030-12-01\ncategory = 'storage'\namount = 30\n";
    assert_eq!(
        sums(&tracked(&[&plan, bill], runs()).tracking.unwrap(), "storage"),
        [24.0, 30.0, 0.0]
    );
}

#[test]
fn a_bill_counts_towards_what_is_assumed_unless_it_is_complete() {
    let costs =
        "cost = [{ name = 'x', amount = 10000 }, { name = 'y', amount = 100, every = 'month' }]\n";
    let other = |bill: &str| {
        let bill = format!("[[spent]]\ndate = '2030-10'\ncategory = 'other'\n{bill}\n");
        sums(&tracked(&[costs, HUNDRED_RUNS, SURE, &bill], vec![]).tracking.unwrap(), "other")
    };
    assert_eq!(other("amount = 100"), [11_200.0, 11_200.0, 11_100.0]);
    assert_eq!(other("amount = 9000\ncomplete = true"), [11_200.0, 9200.0, 200.0]);

    let invoice = "[[spent]]\ndate = 2030-03-01\ncategory = 'compute'\namount = 120\n";
    let budget = tracked(&[HUNDRED_RUNS, SURE, invoice], vec![run("2030-02-01", None)]);
    assert_eq!(sums(&budget.tracking.unwrap(), "compute"), [5000.0, 120.0, 0.0]);
}

#[test]
fn probes_that_are_paid_for_are_not_charged_again() {
    // Eight probes of $50 come before $10,000 of runs.
    let at_end = |bill: &str| {
        let bill = format!("[[spent]]\ndate = 2030-01-05\ncategory = 'probes'\n{bill}\n");
        let budget =
            tracked(&[HUNDRED_RUNS, SURE, "probes = 8\nprobe_share = 0.5\n", &bill], vec![]);
        budget.tracking.unwrap().at_end.likely.0 - 10_000.0
    };
    assert_eq!(at_end("campaign = 'a'\namount = 500"), 500.0);
    assert_eq!(at_end("amount = 500"), 500.0);
    assert_eq!(at_end("amount = 125"), 400.0);
    assert_eq!(at_end("amount = 125\ncomplete = true"), 125.0);
    assert_eq!(at_end("campaign = 'a'\nruns = 6\namount = 60"), 160.0);
    assert_eq!(at_end("campaign = 'a'\nruns = 6"), 400.0);
}

#[test]
fn stored_runs_go_to_the_campaign_that_is_under_way_and_has_room() {
    let first = HUNDRED_RUNS.replace("100", "2");
    let second = HUNDRED_RUNS.replace("'a'", "'b'\nworkload = 'a'\nfrom = 2030-06-01");
    let dates = ["2029-12-31", "2030-01-01", "2030-07-01", "2030-07-02", "2031-01-01"];
    let stored = dates.map(|date| run(date, Some(0.0))).into();
    let tracking =
        tracked(&[&second, SURE, &first, SURE, "by = '2030-09'\n"], stored).tracking.unwrap();
    assert_eq!([0, 1].map(|i| tracking.campaigns[i].runs_done), [1, 2]);
    // Those were free, and the rest will not be.
    assert_eq!(tracking.at_end.likely, Dollars(9900.0));
}

#[test]
fn runs_on_committed_nodes_are_not_paid_for_twice() {
    let budget =
        tracked(&[HUNDRED_RUNS, SURE, "market = '1y'\n"], vec![run("2030-02-01", Some(100.0))]);
    let tracking = budget.tracking.unwrap();
    assert_eq!((tracking.spent, tracking.at_end), (Dollars(52_560.0), budget.total));
}

#[test]
fn runs_that_are_left_after_the_end_still_cost() {
    let text = [TWO_YEARS, "funds = 50\n", HUNDRED_RUNS, SURE].concat();
    let budget = attempt(&text, vec![run("2031-01-01", Some(100.0))], Some("2035-01-01"), 0);
    let tracking = budget.unwrap().tracking.unwrap();
    assert_eq!((tracking.forecast, tracking.at_end.likely), (Dollars(10_000.0), Dollars(10_000.0)));
    let left = tracking.funds_left.unwrap();
    assert_eq!((left.sum, left.campaigns[0].runs.likely), (Dollars(-50.0), Some(0)));
}
