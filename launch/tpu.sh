#!/usr/bin/env bash
# Works on every worker of the Cloud TPU named by TPU_NAME and TPU_ZONE.
#   launch/tpu.sh supervise [--spot] [--queued] [--delete] --config C --workdir gs://BUCKET/RUN ...
#                                    check, create, set up and run, through preemptions, to the end
#   launch/tpu.sh create [--spot] [--queued] [gcloud flags]   needs TPU_TYPE, such as v5litepod-32
#   launch/tpu.sh setup                            copy this checkout's code and install jax[tpu]
#   launch/tpu.sh run --config C --workdir gs://BUCKET/RUN [flags of `extsum train`]
#   launch/tpu.sh prepare --config C --config.runtime.prepared_dir=gs://BUCKET/DIR ...
#   launch/tpu.sh evaluate [flags of `extsum evaluate`]
#   launch/tpu.sh status
#   launch/tpu.sh logs [-f] [tail flags]
#   launch/tpu.sh stop [--kill]                    save and exit; the same `run` resumes
#   launch/tpu.sh delete [gcloud flags]
# TPU_SSH_FLAGS go to gcloud's ssh and scp, such as --internal-ip or --tunnel-through-iap.
# --dry-run prints the commands instead, and --no-check leaves out `extsum train --dry-run`.
set -euo pipefail
source "$(dirname "$0")/common.sh"
source "$(dirname "$0")/tpu/resources.sh"
source "$(dirname "$0")/tpu/ssh.sh"
source "$(dirname "$0")/tpu/jobs.sh"
source "$(dirname "$0")/tpu/supervise.sh"

case ${1:-} in
  supervise | create | setup | run | prepare | evaluate | status | logs | stop | delete) ;;
  *) usage ;;
esac
action=$1
shift
[[ -n ${TPU_NAME:-} && -n ${TPU_ZONE:-} ]] || fail "set TPU_NAME and TPU_ZONE"
$dry_run || command -v gcloud >/dev/null || fail "install the Google Cloud CLI, gcloud"
poll_seconds=${TPU_POLL_SECONDS:-60}
scratch=$(mktemp -d)
trap 'stop_own_agent; rm -r "$scratch"' EXIT

case $action in
  supervise) supervise "$@" ;;
  create) create_tpu "$@" ;;
  setup)
    pack_code
    load_ssh_key
    set_up
    ;;
  run)
    require_shared --workdir "$@"
    load_ssh_key
    send_token
    check_on_cpu on_workers 0 call JAX_PLATFORMS=cpu launch/local.sh train "$@"
    start_training "$@"
    $dry_run || confirm_start
    ;;
  prepare)
    require_shared --config.runtime.prepared_dir "$@"
    load_ssh_key
    send_token
    prepare_shards "$@"
    ;;
  evaluate)
    load_ssh_key
    send_token
    # One process cannot use a whole slice, and would wait for the other hosts if it tried.
    on_workers 0 call JAX_PLATFORMS=tpu,cpu TPU_VISIBLE_CHIPS=0 TPU_PROCESS_BOUNDS=1,1,1 \
      TPU_CHIPS_PER_PROCESS_BOUNDS=1,1,1 launch/local.sh evaluate "$@"
    ;;
  status) show_status ;;
  logs)
    load_ssh_key
    on_workers all logs "$@"
    ;;
  stop)
    load_ssh_key
    on_workers all stop "$@"
    ;;
  delete) delete_tpu "$@" ;;
esac
