#!/usr/bin/env bash
# Remakes models/default.json. Usage: experiments/train_model.sh DATA
set -euo pipefail
data=$(cd "${1:?name the data folder; datasets/README.md describes it}" && pwd)
cd "$(dirname "$0")/.."
# Refreshed prices and measured networks in the user's data folder would change the model.
XDG_DATA_HOME=$(mktemp -d)
export XDG_DATA_HOME
trap 'rm -r "$XDG_DATA_HOME"' EXIT
cargo run --release --quiet -- train "$data"/grids/{pb3opt,scout}/runs.csv "$data"/more-runs/*.csv \
  --output models/default.json
