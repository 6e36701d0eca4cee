#!/bin/bash
# Runs the system tests beside four sshd hosts and a Slurm with six nodes. All of it lives in
# network, mount and process namespaces of its own, and ends with the tests. Needs root, Debian's
# packages that .ci/run installs, and install.sh's. Arguments go to the test program.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ -z "${RIG-}" ]; then
  build=(cargo test --features system-tests --test system --no-run)
  "${build[@]}"
  tests=$("${build[@]}" 2>&1 | sed -n 's/.*Executable.*(\(.*\))/\1/p')
  RIG=/run/mpick-rig exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child "$0" "$(realpath "$tests")" "$@"
fi

mount -t tmpfs rig /run
mkdir -p "$RIG/state" /run/sshd /run/netns
cd "$RIG"
hostname hub
{ echo "127.0.0.1 localhost"; echo "10.77.0.1 hub"; for i in 1 2 3 4; do echo "10.77.0.1$i host$i"; done; } >hosts
mount --bind hosts /etc/hosts
ip link set lo up
ip link add bridge type bridge
ip addr add 10.77.0.1/24 dev bridge
ip link set bridge up

ssh-keygen -q -t ed25519 -N '' -f host_key
ssh-keygen -q -t ed25519 -N '' -f user_key
echo "host? $(cat host_key.pub)" >known_hosts
printf '%s\n' "IdentityFile $RIG/user_key" 'IdentitiesOnly yes' "UserKnownHostsFile $RIG/known_hosts" >ssh_config
mount --bind ssh_config /etc/ssh/ssh_config
printf '%s\n' "HostKey $RIG/host_key" "AuthorizedKeysFile $RIG/user_key.pub" 'StrictModes no' 'UsePAM no' \
  'PasswordAuthentication no' 'PidFile none' >sshd_config
for i in 1 2 3 4; do
  ip netns add "host$i"
  ip link add "link$i" type veth peer name eth0 netns "host$i"
  ip link set "link$i" master bridge up
  ip -n "host$i" addr add "10.77.0.1$i/24" dev eth0
  ip -n "host$i" link set eth0 up
  ip -n "host$i" link set lo up
  # No host sees the tests' folders, another host's, or root's own start-up files.
  ip netns exec "host$i" unshare --uts --mount sh -c "hostname host$i
    for folder in /tmp /var/tmp /dev/shm /root; do mount -t tmpfs host \$folder; done
    exec /usr/sbin/sshd -f $RIG/sshd_config"
done
for i in 3 4; do tc -n "host$i" qdisc add dev eth0 root tbf rate 50mbit burst 64kb latency 50ms; done

mungekey --create --keyfile=munge.key
munged --force --key-file="$RIG/munge.key" --socket="$RIG/munge.socket" --pid-file="$RIG/munge.pid" \
  --log-file="$RIG/munge.log" --seed-file="$RIG/munge.seed"
export SLURM_CONF=$RIG/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=rig
SlurmctldHost=hub
SlurmUser=root
AuthInfo=socket=$RIG/munge.socket
StateSaveLocation=$RIG/state
SlurmdSpoolDir=$RIG/spool-%n
TmpFS=$RIG/tmp-%n
SlurmctldPidFile=$RIG/slurmctld.pid
SlurmdPidFile=$RIG/slurmd-%n.pid
SlurmctldLogFile=$RIG/slurmctld.log
SlurmdLogFile=$RIG/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
NodeName=n[1-2] NodeHostname=hub Port=[17001-17002] CPUs=1 RealMemory=1000 Features=red
NodeName=n[3-4] NodeHostname=hub Port=[17003-17004] CPUs=1 RealMemory=1000 Features=blue
NodeName=host[1-2] CPUs=2 RealMemory=1000
PartitionName=batch Nodes=n[1-4] Default=YES
PartitionName=hosts Nodes=host[1-2]
END
mkdir tmp-{n1,n2,n3,n4,host1,host2}
slurmctld -c
for node in n1 n2 n3 n4; do slurmd -N "$node"; done
# These have names and addresses of their own, so a rank can tell where it is.
for host in host1 host2; do nsenter "--net=/run/netns/$host" unshare --uts sh -c "hostname $host; exec slurmd"; done
for _ in $(seq 60); do [ "$(sinfo --noheader --format=%t:%D)" = idle:6 ] && break; sleep 0.5; done

# The machine's cores are few, and the tests share the hosts.
"$@" --test-threads=1
