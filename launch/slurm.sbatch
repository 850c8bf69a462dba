#!/usr/bin/env bash
# Trains on a Slurm cluster, and requeues itself until the run is done. From the repository's root:
#   launch/slurm.sbatch submit [sbatch flags] -- --config C --workdir DIR ...   check, then queue
#   sbatch [sbatch flags] launch/slurm.sbatch --config C --workdir DIR [flags of `extsum train`]
#   sbatch [sbatch flags] launch/slurm.sbatch prepare|evaluate [flags of that command]
#   launch/slurm.sbatch --dry-run ...
# Every node must see the repository, the corpus and DIR. EXTSUM_JAX is as for gpu.sh; for CPU
# nodes set it to cpu, and give sbatch --gpus-per-node=0.
#SBATCH --job-name=extsum
#SBATCH --nodes=1
#SBATCH --gpus-per-node=8
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=4G
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
readonly STOPPED=143 MOST_REQUEUES=50
# Slurm runs a copy of this file, so $0 does not lead to the repository.
[ -f launch/common.sh ] || { echo "error: submit this from the repository's root" >&2 && exit 2; }
source launch/common.sh

enter_cluster_venv() { enter_venv cuda12 cuda13 cpu; }
check() { check_on_cpu run env JAX_PLATFORMS=cpu extsum train "$@"; }

submit() {
  local sbatch=(sbatch)
  while [ $# -gt 0 ] && [ "$1" != -- ]; do sbatch+=("$1") && shift; done
  shift || fail "put -- between the flags of sbatch and those of extsum train"
  require_workdir "$@"
  enter_cluster_venv
  check "$@"
  run "${sbatch[@]}" launch/slurm.sbatch --no-check "$@"
}

requeue() {
  [ "${SLURM_RESTART_COUNT:-0}" -lt $MOST_REQUEUES ] ||
    fail "requeued $MOST_REQUEUES times; submit it again to go on"
  scontrol requeue "$SLURM_JOB_ID"
}

# The warning before the time limit goes to the tasks alone, which save and exit. This shell is
# signalled only when Slurm itself is ending the job: it was cancelled or preempted, or a save has
# lasted until the limit.
on_ending() {
  trap '' TERM
  ended_by_slurm=true
  if [ "$(squeue --noheader --states=all --jobs="$SLURM_JOB_ID" --format=%r)" = TimeLimit ]; then
    requeue
  fi
}

run_tasks() {
  local status=0 cpus=${SLURM_CPUS_PER_TASK:-$(sed -n 's/^#SBATCH --cpus-per-task=//p' "$0")}
  # The first task to end must not get the others killed, however long they take; JAX ends those
  # whose peer has died. In the background, since a foreground command puts off traps.
  run srun --kill-on-bad-exit=0 --wait=0 --cpus-per-task="$cpus" "$@" &
  wait $! || status=$?
  if $ended_by_slurm; then
    wait
  elif [ $status = $STOPPED ]; then
    requeue
  fi
  exit $status
}

action=train
case ${1:---help} in
  -h | --help) usage ;;
  submit) submit "${@:2}"; exit ;;
  train | prepare | evaluate) action=$1 && shift ;;
esac
[ "$action" != train ] || require_workdir "$@"
platform=gpu backends=cuda,cpu
[ "${EXTSUM_JAX:-}" != cpu ] || platform=cpu backends=cpu
if ! $dry_run; then
  [ -n "${SLURM_JOB_ID:-}" ] || fail "submit this with sbatch, or give --dry-run"
  if [ "$action" = train ] && [ $platform = gpu ]; then
    # JAX gives each task the one GPU that its SLURM_LOCALID numbers.
    [ "${SLURM_NTASKS_PER_NODE:-}" = "${SLURM_GPUS_ON_NODE:-0}" ] ||
      fail "--ntasks-per-node must equal the GPUs on a node, ${SLURM_GPUS_ON_NODE:-0}"
  fi
fi
ended_by_slurm=false
trap on_ending TERM
enter_cluster_venv # once, here; the tasks inherit it

case $action in
  train)
    [ "${SLURM_RESTART_COUNT:-0}" -gt 0 ] || check "$@"
    run_tasks extsum train --distributed --config.runtime.platform=$platform "$@"
    ;;
  prepare)
    # shellcheck disable=SC2016 # each task expands them
    run_tasks env JAX_PLATFORMS=cpu \
      sh -c 'exec extsum prepare "$@" --shard "$SLURM_PROCID/$SLURM_NTASKS"' sh "$@"
    ;;
  evaluate) run exec env JAX_PLATFORMS=$backends extsum evaluate "$@" ;;
esac
