use super::*;

#[test]
fn a_wrong_plan_is_refused_with_its_line_and_the_remedy() {
    let campaign = |rest: &str| format!("{HUNDRED_RUNS}{SURE}{rest}");
    for (rest, expected) in [
        (
            "overhead = 55.5".to_owned(),
            "line 3: `55.5` could be a share or a percentage; write \"55.5%\"",
        ),
        ("funds = '€50,000'".to_owned(), "line 3: `€50,000` is not a sum of US dollars"),
        ("\ncontingancy = 0.1".to_owned(), "line 4: unknown field `contingancy`"),
        ("end = 2031-01-01".to_owned(), "line 3: give `years` or `end`, not both"),
        ("[overhead_on]\ncloud = 0".to_owned(), "line 4: category `cloud` is not one of compute"),
        (
            HUNDRED_RUNS.to_owned(),
            "line 3: campaign `a`: `time` needs `type`, `nodes`, and `time_high`",
        ),
        (format!("{HUNDRED_RUNS}time_high = '9h'"), "`time` must lie from time_low to time_high"),
        (format!("{HUNDRED_RUNS}time_high = ['11h', '12h']"), "for each count of `nodes`"),
        ("[[campaign]]\nname = 'a'\nruns = 1".to_owned(), "give its `job` file, or its type"),
        (
            "[[campaign]]\nname = 'a'\nruns = 1e9".to_owned(),
            "line 5: `1000000000` is not a whole number from 1 to",
        ),
        (campaign("by = '03/04/2031'"), "line 10: `03/04/2031` could be 2031-04-03 or 2031-03-04"),
        (
            campaign("by = 2032-01-01"),
            "line 10: this is outside the plan, which runs from 2030-01-01 to 2031-12-31",
        ),
        (campaign("from = '2031-01'\nby = '2030-01'"), "line 11: `by` is before `from`"),
        (campaign("output = '1TB'"), "set `storage_per_gb_month`"),
        (campaign("egress = '1TB'"), "set `egress_per_gb`"),
        (campaign(&campaign("")), "line 10: two campaigns are called `a`"),
        (campaign("").repeat(51), "a plan may have 50 campaigns"),
        (campaign("[[spent]]\ndate = 2030-01-01\nruns = 3"), "line 10: say which `campaign`"),
        (campaign("").replace("'node'", "'unpriced'"), "no on-demand price is known for unpriced"),
        (
            campaign("market = '1y'").replace("'node'", "'hourly'"),
            "no 1y price is known for hourly",
        ),
        (campaign("").replace("'node'", "'hpc6a.48xlarg'"), "did you mean `hpc6a.48xlarge`"),
        (format!("region = 'us-eats-2'\n{}", campaign("")), "no prices for region `us-eats-2`"),
    ] {
        let message =
            attempt(&format!("{TWO_YEARS}{rest}"), vec![], None, 0).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
