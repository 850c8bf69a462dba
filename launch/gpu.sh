#!/usr/bin/env bash
# Checks a run, then trains it on all of this host's NVIDIA GPUs. Run it again to resume.
#   launch/gpu.sh [--dry-run] [--no-check] --config C --workdir DIR [flags of `extsum train`]
#   launch/gpu.sh [--dry-run] prepare|evaluate [flags of that command]
# EXTSUM_JAX is cuda12 (the default; driver 525 or later) or cuda13 (driver 580 or later).
set -euo pipefail
source "$(dirname "$0")/common.sh"

action=train
case ${1:---help} in
  -h | --help) usage ;;
  train | prepare | evaluate) action=$1 && shift ;;
esac
[ "$action" != train ] || require_workdir "$@"
if [ "$action" != prepare ] && ! $dry_run; then
  nvidia-smi --list-gpus >&2 || fail "no NVIDIA GPU found; launch/local.sh uses the CPU"
fi
enter_venv cuda12 cuda13
# exec, so that a SIGTERM sent to this script reaches the command.
case $action in
  train)
    if $checks; then run extsum train --dry-run --config.runtime.platform=gpu "$@"; fi
    run exec extsum train --config.runtime.platform=gpu "$@"
    ;;
  prepare) run exec env JAX_PLATFORMS=cpu extsum prepare "$@" ;;
  evaluate) run exec env JAX_PLATFORMS=cuda,cpu extsum evaluate "$@" ;;
esac
