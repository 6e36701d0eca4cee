#!/bin/bash
# Creates the cluster, runs job.sh on a copy of what `files` lists in JOB_FOLDER, fetches the results
# into results/ and destroys the cluster. If it stops early, the nodes end themselves and the disk is kept:
# run `tofu destroy` here once you need nothing on it. This folder holds the cluster's private keys.
# Usage: bash run.sh JOB_FOLDER
set -euo pipefail
inputs=$(cd "${1:?name the folder with the inputs}" && pwd)
cd "$(dirname "$0")"
pack() { tr '\n' '\0' <files | COPYFILE_DISABLE=1 tar chf - -C "$inputs" --no-recursion --null -T -; }
# Before there are nodes to pay for.
pack >/dev/null
tofu=$(command -v tofu || command -v terraform)
"$tofu" init
"$tofu" apply
value() { "$tofu" output -json cluster | sed -E "s/.*\"$1\":(\[[^]]*\]|\"[^\"]*\").*/\1/; s/[][\"]//g; s/,/ /g"; }
bash connect.sh "$(value address)" "$(value disk_paths)" $(value private_addresses)

in_run() { ssh -F ssh_config -o ServerAliveInterval=20 node1 "mkdir -p /shared/run && cd /shared/run && $1"; }
pack | in_run 'tar xf -'
# The job does not depend on this connection.
in_run 'cat >job.sh && setsid -f sh -c "bash job.sh >output.log 2>&1; echo \$? >.status" >/dev/null 2>&1' <job.sh
misses=0
until status=$(in_run 'cat .status 2>/dev/null || echo running') && [ "${status:-running}" != running ]; do
  if [ -n "$status" ]; then misses=0; elif ((++misses == 30)); then exit 1; fi
  sleep 10
done
mkdir -p results
in_run 'tar cf - .' | tar xf - -C results
"$tofu" destroy -auto-approve
exit "$status"
