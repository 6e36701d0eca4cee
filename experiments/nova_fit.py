#!/usr/bin/env python3
"""Boot mpick's plans through Nova's own NUMA fitting, offline, and count the VMs that it would refuse.

Run it with a Python that has Nova, such as Debian's with python3-nova. It contacts nothing.
"""

import re
import subprocess
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

from place_vms import CORES, MEMORY_AND_NUMA, RESERVED, VM_SIZES, Limits, moments, write_case
from program import binary, new_parser, print_table

# By name, as Nova is no requirement of the other experiments.
objects = import_module("nova.objects")
objects.register_all()
hardware = import_module("nova.virt.hardware")
settings = import_module("nova.conf").CONF

EXTRA_SPECS = {"hw:cpu_policy": "dedicated", "hw:numa_nodes": "1", "hw:mem_page_size": "small"}
PAGE_KIB = 4


def empty_host(limits: Limits) -> Any:
    each, mib = CORES // limits.nodes, limits.gib * 1024 // limits.nodes

    def cell(node: int) -> Any:
        cpus = set(range(node * each + limits.reserved_per_node, (node + 1) * each))
        pages = objects.NUMAPagesTopology(size_kb=PAGE_KIB, total=mib * 1024 // PAGE_KIB, used=0, reserved=0)
        unused = {"cpuset": set(), "pinned_cpus": set(), "cpu_usage": 0, "memory_usage": 0, "socket": node}
        return objects.NUMACell(id=node, pcpuset=cpus, memory=mib, mempages=[pages], siblings=[{cpu} for cpu in cpus], **unused)

    return objects.NUMATopology(cells=[cell(node) for node in range(limits.nodes)])


def refused(shapes: tuple[tuple[int, int], ...], limits: Limits) -> int:
    host, count = empty_host(limits), 0
    for vcpus, mib in shapes:
        flavor = objects.Flavor(vcpus=vcpus, memory_mb=mib, extra_specs=EXTRA_SPECS)
        wanted = hardware.numa_get_constraints(flavor, objects.ImageMeta.from_dict({}))
        if fitted := hardware.numa_fit_instance_to_host(host, wanted):
            host = hardware.numa_usage_from_instance_numa(host, fitted)
        else:
            count += 1
    return count


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--moments", type=int, default=3, help="of each trace")
    args = parser.parse_args()
    command = [str(binary()), "place", "vms"]
    paths = sorted((args.data / "traces").glob("*.swf.gz"))
    cases = [jobs for path in paths for jobs in moments(path, args.moments, args.seed, list(VM_SIZES))]
    rows = []
    for limits in (MEMORY_AND_NUMA, RESERVED):
        on_host = defaultdict(list)
        for case, jobs in enumerate(cases):
            with tempfile.TemporaryDirectory() as folder:
                files = write_case(Path(folder), jobs, limits, "all-to-all", "in order")
                script = Path(folder) / "create.sh"
                subprocess.run([*command, *files, "--openstack", script], check=True, capture_output=True)
                for vcpus, mib, host in re.findall(r"mpick\.c(\d+)\.m(\d+)\S+ --host (\S+)", script.read_text()):
                    on_host[case, host].append((int(vcpus), int(mib)))
        hosts = [tuple(shapes) for shapes in on_host.values()]
        for packs in (False, True):
            settings.set_override("packing_host_numa_cells_allocation_strategy", packs, group="compute")
            known = {shapes: refused(shapes, limits) for shapes in set(hosts)}
            counts = [sum(map(len, hosts)), sum(known[own] for own in hosts), len(hosts), sum(known[own] > 0 for own in hosts)]
            rows.append([limits.name, "packs" if packs else "spreads", *(f"{count:,}" for count in counts)])
    print_table(["Limits", "Nova", "VMs", "Refused", "Hosts", "With a refusal"], rows)


if __name__ == "__main__":
    main()
