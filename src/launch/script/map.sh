# Ranks that talk most share a node: each word is a rank's node and cores. The map is tried with a
# command that only says where it runs, and is used if the launcher has followed it.
mpick_map=@FOLDER@
mkdir -p $mpick_map
rm -f $mpick_map/followed
tr ' ' '\n' >$mpick_map/seats <<'.'
@SEATS@
.
@HOSTS@ | awk '{ sub(/.*@/, "") } !seen[$1]++ { print $1 }' >$mpick_map/nodes
awk -F: -v map=$mpick_map 'NR == FNR { name[NR - 1] = $0; next }
  { print "rank " FNR - 1 "=" name[$1] " slot=" $2 >(map "/rankfile"); print name[$1] >(map "/hosts") }
  ' $mpick_map/nodes $mpick_map/seats
@CHOOSE@
timeout -k 10 120 "${mpick_launcher[@]}" sh -c 'echo "mpick-seat ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} $(uname -n)" \
  "${OMPI_COMM_WORLD_LOCAL_SIZE:-$MPI_LOCALNRANKS} $(sed -n "s/^Cpus_allowed_list:.//p" /proc/self/status)"' \
  >$mpick_map/trial.log 2>&1 </dev/null &&
  awk -v pinned=@PINNED@ 'NR == FNR { node[ranks++] = $0 + 0; share[$0 + 0]++; next }
    sub(/.*mpick-seat /, "") {
      own = node[$1]
      if (!(own in host)) { host[own] = $2; wrong += taken[$2]++ }
      wrong += seen[$1]++ || $2 != host[own] || $3 != share[own] || pinned && bound[$2, $4]++
      answers++
    }
    END { exit wrong || answers != ranks }' $mpick_map/seats $mpick_map/trial.log &&
  : >$mpick_map/followed
if [ ! -e $mpick_map/followed ]; then
  echo "The launcher did not follow the map, so ranks are in blocks; see $mpick_map/trial.log" >&2
  mpick_launcher=(@IN_BLOCKS@)
fi
