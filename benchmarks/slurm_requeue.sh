#!/usr/bin/env bash
# Runs launch/slurm.sbatch under a real one-node Slurm, with two tasks on the CPU. One job is warned
# of its time limit, and later overruns it; it must still end with the weights of an unbroken one.
#   apt-get install slurm-wlm iproute2 && benchmarks/slurm_requeue.sh    as root
# The daemons live in namespaces of their own, which have only loopback and end with this script.
set -euo pipefail
cd "$(dirname "$0")/.."
export EXTSUM_JAX=cpu
source launch/venv.sh
flags=(--config quickstart --config.encoder.layers=1 --config.train.epochs=6)

if [ $$ != 1 ]; then
  python -c 'import huggingface_hub as hub, extsum_jax
encoder = extsum_jax.load_config("quickstart").encoder.name
hub.snapshot_download(encoder, allow_patterns=["*.json", "*.txt", "*.safetensors"])'
  exec unshare --net --uts --pid --mount-proc --kill-child benchmarks/slurm_requeue.sh
fi

ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, getaddrinfo gives Slurm none
hostname localhost
scratch=$(mktemp -d)
chmod 755 "$scratch" # as munged demands
trap '[ $? = 0 ] || tail -n 30 "$scratch"/*.log; rm -rf "$scratch"' EXIT
export SLURM_CONF=$scratch/slurm.conf EXTSUM_CACHE=$scratch/cache HF_HUB_OFFLINE=1

start_slurm() {
  cat >"$SLURM_CONF" <<CONF
ClusterName=extsum
SlurmctldHost=localhost
AuthInfo=socket=$scratch/munge.socket,cred_expire=10
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SelectType=select/cons_tres
GresTypes=gpu
SlurmdParameters=config_overrides
NodeName=localhost CPUs=2 RealMemory=8192
PartitionName=cpu Nodes=localhost Default=YES
CONF
  mkdir "$scratch/state" "$scratch/spool"
  mungekey --create --keyfile="$scratch/munge.key"
  munged --key-file="$scratch/munge.key" --socket="$scratch/munge.socket" \
    --pid-file="$scratch/munged.pid" --log-file="$scratch/munged.log" --seed-file="$scratch/seed"
  slurmctld -D >"$scratch/slurmctld.log" 2>&1 &
  slurmd -D >"$scratch/slurmd.log" 2>&1 &
}

# Waits up to ten minutes for a command to succeed.
await() {
  for _ in $(seq 3000); do
    if "$@"; then return; fi
    sleep 0.2
  done
  echo "gave up waiting for: $*" >&2
  return 1
}

cluster=(--gpus-per-node=0 --ntasks-per-node=2 --cpus-per-task=1)
submit() { # a name, then the arguments of slurm.sbatch
  job=$(sbatch --parsable "${cluster[@]}" --output="$scratch/$1.log" launch/slurm.sbatch "${@:2}")
  log=$scratch/$1.log
}
has_logged() { [ "$(grep -cs "$2" "$log")" = "$1" ]; }
job_shows() { [[ $(scontrol show job "$job") =~ $1 ]]; }
has_ended() { [ -z "$(squeue --noheader --jobs="$job")" ]; }
succeeds() { await has_ended && job_shows JobState=COMPLETED; }
is_idle() { [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]; }

# Paused trainers cannot finish before Slurm next looks at the clock, however fast the machine. It
# wakes them when it signals them.
pause_trainers() {
  await has_logged "$1" "trainable parameters"
  mapfile -t trainers < <(scontrol listpids "$job.0" | awk '$4 ~ /^[0-9]+$/ { print $1 }')
  kill -STOP "${trainers[@]}"
}
await_requeue() {
  await job_shows "Restarts=$1"
  await job_shows JobState=PENDING
  scontrol update JobId="$job" TimeLimit=60
}

start_slurm
await is_idle

submit prepare prepare "${flags[@]}"
succeeds
echo "prepared in two shards"

submit unbroken "${flags[@]}" --workdir "$scratch/unbroken"
succeeds

submit broken --no-check "${flags[@]}" --workdir "$scratch/broken"
pause_trainers 1
scontrol update JobId="$job" TimeLimit=5 # so that the warning is due
await_requeue 1
has_logged 1 "stopping on"
echo "requeued after saving on the warning"

pause_trainers 2
await job_shows 'RunTime=00:0[1-9]'
scontrol update JobId="$job" TimeLimit=1 # so that the limit comes with the warning, before the save
await_requeue 2
grep -q "DUE TO TIME LIMIT" "$log"
echo "requeued after overrunning the time limit"
succeeds
grep "resuming after" "$log"

submit cancelled --no-check "${flags[@]}" --workdir "$scratch/cancelled"
await has_logged 1 "trainable parameters"
scancel "$job"
await has_ended
job_shows JobState=CANCELLED
echo "a cancelled job stays cancelled"

submit evaluate evaluate --model "$scratch/broken"
succeeds
grep "^| quickstart" "$log"

python - "$scratch/unbroken" "$scratch/broken" <<'PYTHON'
import sys

import jax
import numpy as np

from extsum_jax.saved.models import load_model

for kind in ("latest", "best"):
    weights = (load_model(f"{run}/checkpoints/{kind}").params for run in sys.argv[1:])
    jax.tree.map(np.testing.assert_array_equal, *weights)
print("the weights equal those of the unbroken run")
PYTHON
