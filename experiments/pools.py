#!/usr/bin/env python3
"""Replay the public job traces on a pool with the default policy, under both billing rules."""

import sys

from program import ask, new_parser, print_table

MOST_OVER_HINDSIGHT = 1.03


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a pool costs or waits too much")
    args = parser.parse_args()
    rows, misses = [], []
    for trace in sorted((args.data / "traces").glob("*.swf.gz")):
        for billing in ("hour", "second"):
            pool = ask("pool", trace, "--type", "c6i.8xlarge", "--region", "us-east-2", "--billing", billing)
            ratio = pool["cost"] / pool["hindsight_cost"]
            patient = next(other for other in pool["alternatives"] if other["wait_limit_seconds"] == 4 * 3600)
            savings = [pool["saving"], patient["saving"], 1 - pool["fixed_cost"] / pool["alone_cost"]]
            name = trace.name.removesuffix(".swf.gz")
            shown = [f"{ratio:.4f}", f"{pool['mean_wait_seconds']:.0f} s", f"${pool['cost']:,.0f}", f"${pool['liability']:,.0f}"]
            rows.append([name, billing, *(f"{saving:.1%}" for saving in savings), *shown])
            if ratio > MOST_OVER_HINDSIGHT or pool["mean_wait_seconds"] > pool["alone_mean_wait_seconds"]:
                misses.append(f"{name}, billed by the {billing}")
    headings = ["Saving", "With a 4 h limit", "A fixed cluster's", "Cost / hindsight", "Mean wait", "Cost", "Liability"]
    print_table(["Trace", "Billed by the", *headings], rows)
    if args.check and (misses or not rows):
        sys.exit(f"over the limit: {misses}" if misses else "there are no traces")


if __name__ == "__main__":
    main()
