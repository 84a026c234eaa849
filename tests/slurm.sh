#!/usr/bin/env bash
# Starts a private Slurm of three nodes, and puts the files of deploy/ through it. The ignored test
# `deploy::slurm` stages the nodes and calls this. Needs root, iproute2, Slurm and munge.
# Usage: slurm.sh FOLDER, where FOLDER/n1, n2 and n3 run cuprobe as that node, and n2 is faulty.
set -euo pipefail
nodes=$1
deploy=$(cd "$(dirname "$0")/../deploy" && pwd)
PATH=$PATH:/usr/sbin

# Slurm listens on every interface, so it gets a network with only loopback.
if [[ ${2:-} == isolated ]]; then
  ip link set lo up
  # Without a second address, glibc resolves no IPv4 address for Slurm, not even 127.0.0.1.
  ip address add 127.0.0.2/8 dev lo
elif unshare --net true; then
  exec unshare --net "$BASH" "$0" "$nodes" isolated
else
  echo "Without a network namespace, Slurm listens on this machine's interfaces for the test." >&2
fi

unset "${!SLURM_@}" "${!SBATCH_@}"
scratch=$(mktemp -d)
cd "$scratch"
export SLURM_CONF=$scratch/slurm.conf CUPROBE=$scratch/cuprobe
daemons=()

stop() {
  local status=$? index
  set +e
  if ((status)); then tail -n 30 ./*.log ./*.out cuprobe-*/*.log; fi
  if ((${#daemons[@]} > 1)); then
    timeout 10 scancel --me
    eventually queue_is_empty
  fi
  for ((index = ${#daemons[@]} - 1; index >= 0; index--)); do
    kill "${daemons[index]}"
    wait "${daemons[index]}"
  done
  rm -r "$scratch"
  exit "$status"
}
trap stop EXIT

start() {
  "${@:2}" >"$1.log" 2>&1 &
  daemons+=($!)
}

eventually() {
  local deadline=$((SECONDS + 90))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "never true: $*" && return 1; }
    sleep 0.5
  done
}

queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
has_ended() { ! squeue --noheader --format=%i | grep -x "$1" >/dev/null; }
states_are() { [[ $(sinfo --noheader --Node --format='%N %t %E' | tr '\n' ,) == "$1" ]]; }

# Takes the job's exit code, its nodes' verdicts, and sbatch's arguments.
expect_job() {
  local code=$1 verdicts=$2 job found
  job=$(sbatch --parsable "${@:3}" "$deploy/fleet.sbatch" check)
  eventually has_ended "$job"
  cat "slurm-$job.out"
  scontrol show job "$job" | grep "ExitCode=$code:0"
  found=$(python3 -c 'import json, sys
print(*("/".join([n["name"], n["status"], *n["causes"]]) for n in json.load(sys.stdin)["nodes"]))' \
    <"cuprobe-$job/fleet.json")
  [[ $found == "$verdicts" ]] || { echo "expected $verdicts, found $found" && return 1; }
}

read -r -a ports < <(python3 -c 'import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(4)]
print(*(one.getsockname()[1] for one in sockets))')

cat >slurm.conf <<CONF
ClusterName=cuprobe
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=${ports[0]}
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool-%n
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
HealthCheckProgram=$scratch/health
HealthCheckInterval=3
HealthCheckNodeState=IDLE
NodeName=n[1-3] NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=${ports[1]},${ports[2]},${ports[3]}
PartitionName=all Nodes=n[1-3] Default=YES
CONF

cat >cuprobe <<SCRIPT
#!/bin/sh
[ -e "$scratch/hung-\$SLURMD_NODENAME" ] && [ "\$1" != fleet ] && exec sleep 60
exec "$nodes/\$SLURMD_NODENAME" "\$@"
SCRIPT
# The health check waits for its turn, or it would drain n2 before the jobs.
cat >health <<SCRIPT
#!/bin/sh
[ -e "$scratch/check-health" ] || exit 0
exec /usr/bin/flock --nonblock "$scratch/\$SLURMD_NODENAME.lock" \\
  /usr/bin/env SLURM_CONF="$SLURM_CONF" CUPROBE="$CUPROBE" "$deploy/health-check.sh"
SCRIPT
chmod 755 . cuprobe health
mkdir state spool-n{1,2,3}

(umask 077 && head -c 128 /dev/urandom >munge.key)
start munged munged --foreground --key-file="$scratch/munge.key" --socket="$scratch/munge.socket" \
  --pid-file="$scratch/munge.pid" --seed-file="$scratch/munge.seed"
eventually test -S munge.socket
start slurmctld slurmctld -D
for node in n1 n2 n3; do start "$node" slurmd -D -N "$node"; done
eventually states_are 'n1 idle none,n2 idle none,n3 idle none,'

expect_job 0 'n1/pass n3/pass' --nodes=2 --nodelist=n1,n3
expect_job 1 'n1/pass n2/fail/ecc-error n3/pass' --nodes=3
touch hung-n3
CUPROBE_LIMIT=15 expect_job 1 'n1/pass n2/fail/ecc-error n3/absent/absent-node' --nodes=3
rm hung-n3

touch check-health
eventually states_are 'n1 idle none,n2 drain cuprobe: ecc-error,n3 idle none,'
rm check-health
for node in n1 n2 n3; do flock "$node.lock" true; done

scontrol update NodeName=n2 State=DRAIN Reason=repair
SLURMD_NODENAME=n1 "$deploy/health-check.sh"
SLURMD_NODENAME=n2 "$deploy/health-check.sh" || (($? == 1))
SLURMD_NODENAME=n1 CUPROBE=$scratch/absent "$deploy/health-check.sh" || (($? == 2))
touch hung-n3
SLURMD_NODENAME=n3 CUPROBE_LIMIT=1 "$deploy/health-check.sh" || (($? == 1))
eventually states_are 'n1 idle none,n2 drain repair,n3 drain cuprobe: driver-hang,'
