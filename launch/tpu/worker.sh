#!/usr/bin/env bash
# What tpu.sh does on each worker. A COMMAND may begin with VARIABLE=VALUE.
#   call COMMAND     run it while the connection lasts
#   start COMMAND    run it in the background, into train.log
#   compare COMMAND  same, if it is what was last started, or other
#   state            idle, running, finished, failed, stopped (by `stop`) or interrupted
#   logs [tail flags]
#   stop [--kill]
set -euo pipefail
cd "$(dirname "$0")/../.."

# The command inherits this lock, so it is held for as long as the command lives.
claim() {
  exec 8>train.lock
  flock -w 1 8 || { echo "a run is in progress; stop it first" >&2 && exit 1; }
  rm -f train.pid
}

is_running() { ! flock --shared --nonblock train.lock true; }

become() {
  echo $$ >train.pid
  exec env "$@"
}

state() {
  if is_running; then echo running && return; fi
  if ! [ -e train.command ]; then echo idle && return; fi
  case $(cat train.status 2>/dev/null) in
    0) echo finished ;;
    "" | 143) echo interrupted ;; # a reboot leaves no status
    *) echo failed ;;
  esac
}

action=$1
shift
case $action in
  call) claim && become "$@" ;;
  start)
    claim
    rm -f train.status train.stopped
    printf '%q ' "$@" >train.command
    # With its own session and none of ssh's streams, the job outlives the connection.
    setsid launch/tpu/worker.sh record "$@" </dev/null >>train.log 2>&1 &
    ;;
  record)
    trap : TERM HUP # on a shutdown, wait for the trainer to save
    status=0
    launch/tpu/worker.sh become "$@" || status=$?
    echo $status >train.status
    ;;
  become) become "$@" ;;
  compare) if printf '%q ' "$@" | cmp -s - train.command; then echo same; else echo other; fi ;;
  state)
    state=$(state) detail=
    if [[ $state == failed || $state == interrupted ]] && [ -e train.stopped ]; then
      state=stopped
    fi
    [ "$state" != failed ] || detail=" with exit status $(cat train.status)"
    echo "job $state on $HOSTNAME$detail"
    ;;
  logs) tail -n 40 "$@" train.log ;;
  stop)
    case $* in
      "") signal=TERM ;;
      --kill) signal=KILL ;;
      *) echo "error: stop takes only --kill" >&2 && exit 2 ;;
    esac
    if is_running; then
      touch train.stopped
      kill -s "$signal" "$(cat train.pid)"
    fi
    flock -w 300 train.lock true ||
      { echo "still running after five minutes; \`stop --kill\` ends it unsaved" >&2 && exit 1; }
    ;;
esac
