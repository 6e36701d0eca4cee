# Compiles $source to the file $1 with the wrapper that belongs to $launcher, or says why it cannot.
# $flags make the source refuse another MPI's wrapper.
build_benchmark() {
  local path name suffix wrapper wrappers=() said='no MPI compiler wrapper (mpicc) was found'
  if path=$(command -v -- "$launcher"); then
    name=${path##*/} suffix=
    case $name in mpirun?* | mpiexec?*) suffix=${name#mpirun} suffix=${suffix#mpiexec} ;; esac
    wrappers=("${path%/*}/mpicc$suffix" "$(dirname "$(readlink -f "$path")")/mpicc" "${path%/*}/mpicc")
  fi
  wrappers+=("mpicc.$flavour" mpicc)
  [ -z "${MPICC-}" ] || wrappers=("$MPICC") said="MPICC is $MPICC, which was not found"
  printf %s "$source" >"$1.c"
  local first=
  for wrapper in "${wrappers[@]}"; do
    command -v -- "$wrapper" >/dev/null || continue
    said=$("$wrapper" -O2 $flags -o "$1" "$1.c" 2>&1) && return
    # A wrapper may name a compiler that is only where the MPI was built.
    OMPI_CC=cc MPICH_CC=cc I_MPI_CC=cc "$wrapper" -O2 $flags -o "$1" "$1.c" >/dev/null 2>&1 && return
    : "${first:=$wrapper failed: $(grep '[[:alnum:]]' <<<"$said" | head -n 6)}"
  done
  echo "${first:-$said}"
  return 1
}
