#!/bin/bash
# Installs the MPIs that Debian lacks into target/mpis: Open MPI 5, MPICH 5 and Intel MPI. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
for package in openmpi=5 mpich=5 impi_rt; do
  prefix=$PWD/target/mpis/${package%=*}
  [ -e "$prefix/bin/mpiexec" ] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$package"
done
