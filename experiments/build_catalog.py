#!/usr/bin/env python3
"""Build the built-in catalog's tables from collected specs and list prices.

DATA/catalog holds types.csv and prices.csv; datasets/README.md gives their columns and sources.
Processor facts are stated once per family, and instruction sets and quota units are derived here.
"""

import argparse
import re
import statistics
from collections import Counter, defaultdict
from pathlib import Path

from program import Row, read_csv, write_csv

# The first pattern that matches names the generation. Where a family mixes processors, the oldest
# comes first, because a job can land on it.
GENERATIONS = [
    ("Sandy Bridge", r"Sandy Bridge", "avx"),
    ("Ivy Bridge", r"Ivy Bridge", "avx"),
    ("Haswell", r"Haswell", "avx avx2"),
    ("Broadwell", r"Broadwell", "avx avx2"),
    ("Skylake", r"Skylake|Platinum 81\d\d", "avx avx2 avx512"),
    ("Cascade Lake", r"Cascade Lake|Platinum 82\d\d", "avx avx2 avx512"),
    ("Ice Lake", r"Ice ?lake|83\d\dC", "avx avx2 avx512"),
    ("Sapphire Rapids", r"Sapphire Rapids", "avx avx2 avx512"),
    ("Emerald Rapids", r"Emerald Rapids|85\d\dC", "avx avx2 avx512"),
    ("Granite Rapids", r"Granite Rapids", "avx avx2 avx512"),
    ("Naples", r"EPYC 75[57]1", "avx avx2"),
    ("Rome", r"Rome|EPYC 7R32", "avx avx2"),
    ("Milan", r"Milan|EPYC 7(R13|763)", "avx avx2"),
    ("Genoa", r"Genoa|EPYC 9(R14|V74)|4th Generation AMD", "avx avx2 avx512"),
    ("Turin", r"Turin|EPYC 9[BRV]45", "avx avx2 avx512"),
    ("Neoverse N1", r"Graviton2|Neoverse-N1|Altra", "neon"),
    ("Neoverse V1", r"Graviton3", "neon sve"),
    ("Neoverse N2", r"Neoverse-N2", "neon sve sve2"),
    ("Neoverse V2", r"Graviton4|Axion", "neon sve sve2"),
]
# Sizes of one family score alike, give or take the host that the benchmark landed on.
OWN_SCORE_BEYOND = 0.2
OWN_SCORE_FROM_VCPUS = 16


def commonest(rows: list[Row], column: str) -> str:
    counts = Counter(row[column] for row in rows if row[column])
    return counts.most_common(1)[0][0] if counts else ""


def generation(sizes: list[Row]) -> tuple[str, str]:
    models = " ".join(size["cpu_model"] for size in sizes)
    for name, pattern, instructions in GENERATIONS:
        if re.search(pattern, models, re.IGNORECASE):
            return name, instructions
    raise SystemExit(f"{sizes[0]['family']}: add a generation for {models!r}")


def median_score(sizes: list[Row]) -> int | None:
    scores = [float(size["core_score"]) for size in sizes if size["core_score"]]
    return round(statistics.median(scores)) if scores else None


def own_score(size: Row, family_score: int | None) -> str:
    if not size["core_score"] or family_score is None or int(size["vcpus"]) < OWN_SCORE_FROM_VCPUS:
        return ""
    return size["core_score"] if abs(float(size["core_score"]) / family_score - 1) > OWN_SCORE_BEYOND else ""


def quota_vcpus(size: Row) -> str:
    """Azure's constrained sizes, such as HB120-16rs_v3, draw on the quota as their parent does."""
    parent = re.match(r"Standard_[A-Z]+(\d+)-\d+", size["instance_type"])
    return parent[1] if parent else ""


def twin_key(size: Row) -> tuple[str, ...]:
    """Sizes that differ only in memory or disks. An HPC size is a whole host with cores switched off."""
    is_whole_host = size["family"].lower().startswith("h")
    host = size["instance_type"] if is_whole_host else size["cpu_model"] or size["family"]
    return size["provider"], host, size["cores"], size["vcpus"]


def pool_bandwidths(types: list[Row]) -> None:
    """Each was measured once, on a shared host, so twins get the median of theirs."""
    measured: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for size in types:
        measured[twin_key(size)] += [float(size["memory_gbs"])] if size["memory_gbs"] else []
    for size in types:
        figures = measured[twin_key(size)]
        size["memory_gbs"] = str(round(statistics.median(figures))) if figures else ""


def write_types(types: list[Row], output: Path) -> None:
    grouped: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in sorted(types, key=lambda row: (row["provider"], row["family"], int(row["vcpus"]))):
        grouped[row["provider"], row["family"]].append(row)
    families: list[list[object]] = []
    sizes: list[list[object]] = []
    for (provider, family), members in grouped.items():
        score = median_score(members)
        arch, clock, burstable = (commonest(members, column) for column in ("arch", "clock_ghz", "burstable"))
        families.append([provider, family, arch, *generation(members), clock, score, burstable.lower()])
        for size in members:
            link = size["fabric_gbps"] or size["network_gbps"]
            counts = [size["cores"], size["vcpus"], quota_vcpus(size)]
            memory = [size["memory_gib"], size["memory_gbs"]]
            sizes.append(
                [provider, family, size["instance_type"], *counts, *memory, own_score(size, score), size["fabric"], link]
            )
    header = "provider family arch generation instructions clock_ghz core_score burstable"
    write_csv(output / "families.csv", header.split(), families)
    header = "provider family name cores vcpus quota_vcpus memory_gib memory_gbs core_score fabric link_gbps"
    write_csv(output / "sizes.csv", header.split(), sizes)


def write_prices(prices: list[Row], names: set[str], output: Path) -> None:
    """One block per dated regional list, with a `type=on-demand/spot/1y/3y` line per type."""
    lists: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for row in prices:
        if row["instance_type"] in names:
            amounts = "/".join(row[column] for column in ("on_demand", "spot", "committed_1y", "committed_3y"))
            entry = f"{row['instance_type']}={amounts.rstrip('/')}"
            lists[row["provider"], row["region"], row["date"]].append(entry)
    blocks = ["\n".join([f"[{' '.join(key)}]", *entries]) for key, entries in sorted(lists.items())]
    (output / "prices.txt").write_text("\n".join(blocks) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent.parent / "datasets/catalog")
    args = parser.parse_args()
    # A size with neither a network figure nor a burstable flag is no longer in its provider's listing.
    types = [row for row in read_csv(args.data / "catalog/types.csv") if row["burstable"]]
    pool_bandwidths(types)
    write_types(types, args.output)
    write_prices(read_csv(args.data / "catalog/prices.csv"), {row["instance_type"] for row in types}, args.output)


if __name__ == "__main__":
    main()
