# Runs on the first node, and sets up all of them. Takes the disk's paths and the private addresses.

install_packages() {
  if command -v apt-get >/dev/null; then
    # The image's own updates hold the lock for a while after boot.
    local apt=(sudo DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update || true
    "${apt[@]}" install -y $1 >/dev/null
  else
    sudo dnf install -q -y $2 >/dev/null
  fi
}

has() { PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin command -v "$1" >/dev/null; }

mount_disk() {
  until disk=$(ls -d $1 2>/dev/null | head -n 1) && [ -n "$disk" ]; do sleep 1; done
  # blkid also fails for a disk that it cannot read, so one that earlier nodes left is never formatted.
  if [ -n "$is_disk_new" ] && ! sudo blkid --probe "$disk" >/dev/null; then
    sudo mkfs.ext4 -q -m 0 -E nodiscard "$disk"
  fi
  sudo mount "$disk" /shared
  sudo chown mpick: /shared
}

keep_key() { [ -e ~/.ssh/login_key ] || (umask 077 && printf %s "$login_key" >~/.ssh/login_key); }

set_up_node() {
  keep_key
  echo "$hosts" | sudo tee -a /etc/hosts >/dev/null
  # A new permission can take minutes to be honoured.
  for try in $(seq 40); do
    if [ -z "$needs_lifetime" ] || sudo bash /etc/mpick/end check >/dev/null 2>&1; then break; fi
    ((try < 40)) || { echo "it could not end its own billing; --no-lifetime launches all the same"; return 1; }
    sleep 10
  done
  if [ "$1" != node1 ]; then
    has mount.nfs || install_packages nfs-common nfs-utils
    sudo mkdir -p /shared
    sudo mount -t nfs -o hard,lookupcache=positive node1:/shared /shared
    echo node1 | sudo tee /etc/mpick/peers >/dev/null
  fi
  [ -z "$needs_mpi" ] || has mpirun || install_packages 'openmpi-bin libopenmpi-dev gcc libc6-dev' 'openmpi-devel gcc'
  bash -ec ". ~/.bashrc || true; $setup" || { echo "the setup under [cloud] failed"; return 1; }
}

main() {
  set -e
  local paths=$1 names=() jobs=() marks=()
  shift
  hosts="$1 $(hostname)"
  for address; do
    names+=("node$((${#names[@]} + 1))")
    hosts+=$'\n'"$address ${names[-1]}"
  done
  sudo mkdir -p /shared
  mount_disk "$paths"
  if (($# > 1)); then
    has exportfs || install_packages nfs-kernel-server nfs-utils
    sudo systemctl start nfs-server
    printf '/shared %s(rw,no_root_squash,no_subtree_check)\n' "${@:2}" | sudo tee -a /etc/exports >/dev/null
    sudo exportfs -ra
  fi
  keep_key
  local steps="set -e; $(declare -p login_key setup needs_mpi needs_lifetime hosts; declare -f)"
  for name in "${names[@]}"; do
    (
      on_node=(ssh -o "HostName=$1" -o ConnectTimeout=10 "$name")
      until "${on_node[@]}" true 2>/dev/null; do sleep 2; done
      "${on_node[@]}" bash -s <<<"$steps; set_up_node $name </dev/null" 2>&1 | sed "s/^/$name: /"
      exit "${PIPESTATUS[0]}"
    ) &
    jobs+=($!)
    shift
  done
  for job in "${jobs[@]}"; do wait "$job"; done
  # Without a compiler, the runs are only timed.
  [ "${profiler_is_for:-linux $(uname -m)}" = "linux $(uname -m)" ] || has rustc || install_packages 'rustc gcc' 'rust gcc' || true
  for name in "${names[@]:1}"; do ssh "$name" sudo touch /etc/mpick/ready & marks+=($!); done
  for job in "${marks[@]}"; do wait "$job"; done
  printf '%s\n' "${names[@]:1}" | sudo tee /etc/mpick/peers >/dev/null
  sudo touch /etc/mpick/first /etc/mpick/ready
}

main "$@" </dev/null
