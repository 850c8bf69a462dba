# shellcheck shell=bash disable=SC2154 # tpu.sh and common.sh set the variables
# Sees one run to its end: makes the TPU, makes it again after each preemption, and resumes.
readonly MOST_STARTS=3 MOST_SETBACKS=30 # on one TPU, and in a row

note() { echo "$(date +%T) $*" >&2; }

# Checks the run here, before anything bills, among the very files that the workers will have.
check_here() (
  if ! $checks; then return; fi
  unset EXTSUM_JAX
  enter_venv cpu
  if ! $dry_run; then
    mkdir "$scratch/copy" && cd "$scratch/copy" && tar -xzf ../extsum-jax.tar.gz || exit
  fi
  # EXTSUM_CACHE is a folder on the workers.
  check_on_cpu run env -u EXTSUM_CACHE extsum train "$@" || {
    echo "Workers get only the package and configs/; see docs/tpu.md. Nothing was created." >&2
    exit 1
  }
)

finish() {
  note "$2"
  if $delete_at_end; then
    delete_tpu --quiet || fail "$TPU_NAME could not be deleted, and may still bill"
    note "$TPU_NAME is deleted"
  else
    note "$TPU_NAME bills until it is deleted"
  fi
  exit "$1"
}

# Takes the job one step on. Like tend_tpu, it fails if the step must be tried again.
tend_job() {
  local state
  state=$(job_state) || return
  if [ "$starts" = 0 ] && [ "$state" = running ]; then # from before this script began
    case $(on_workers 0 compare "${trainer[@]}" "$@") in
      same) starts=1 && note "the run is already running" ;;
      other) fail "another job is running on $TPU_NAME; stop it first" ;;
      *) return 1 ;;
    esac
  fi
  if [ "$starts" -gt 0 ]; then
    case $state in
      running) restarting=false && return ;;
      finished) on_workers all logs >&2; finish 0 "the run has finished" ;;
      stopped)
        if ! $restarting; then delete_at_end=false && finish 1 "the run was stopped"; fi
        ;;
    esac
    on_workers all logs >&2
    [ "$starts" -lt $MOST_STARTS ] || finish 1 "the run has ended $starts times without finishing"
    note "the run has ended ($state)"
  fi
  restarting=true
  if [ "$state" != idle ]; then on_workers all stop --kill || return; fi # any that hang on
  set_up && send_token && start_training "$@" || return
  restarting=false starts=$((starts + 1))
  note "the run has started"
}

tend_tpu() {
  local state
  state=$(tpu_state) || return
  [ "$state" = "$last_state" ] || note "$TPU_NAME is $state"
  last_state=$state
  case $state in
    READY) exists=true && tend_job "$@" ;;
    PREEMPTED | TERMINATED | SUSPENDED | FAILED)
      if [ "$state" = FAILED ] && ! $has_run; then finish 1 "the request for $TPU_NAME failed"; fi
      exists=false starts=0
      delete_tpu --quiet
      ;;
    ABSENT)
      if $exists; then fail "$TPU_NAME was deleted by something else, so it is not made again"; fi
      # shellcheck disable=SC2086 # several flags
      if create_tpu --quiet $create_flags; then
        exists=true
      elif ! $has_run; then # later, it is capacity that is lacking, and waiting for it is free
        fail "$TPU_NAME could not be created. If the zone is full, --queued waits for a place."
      fi
      ;;
    STOPPED) finish 1 "$TPU_NAME has been stopped" ;;
    DELETING | SUSPENDING) ;;
    *) exists=true ;; # on its way
  esac
}

supervise() {
  local flag create_flags='' delete_at_end=false
  local exists=false has_run=false restarting=false starts=0 setbacks=0 last_state=''
  for flag; do
    shift
    case $flag in
      --spot | --queued) create_flags+=" $flag" ;;
      --delete) delete_at_end=true ;;
      *) set -- "$@" "$flag" ;;
    esac
  done
  require_shared --workdir "$@"
  tpu_image >/dev/null
  pack_code # once, so that the run keeps its code however the checkout changes
  check_here "$@"
  if $dry_run; then
    # shellcheck disable=SC2086 # several flags
    create_tpu --quiet $create_flags && set_up && send_token && start_training "$@"
    if $delete_at_end; then delete_tpu --quiet; fi
    return
  fi
  load_ssh_key
  trap 'note "no longer supervising; $TPU_NAME bills until it is deleted"; exit 130' INT TERM HUP
  while true; do
    if tend_tpu "$@"; then setbacks=0; else setbacks=$((setbacks + 1)); fi
    [ "$starts" = 0 ] || has_run=true
    [ $setbacks -lt $MOST_SETBACKS ] || finish 1 "giving up after $setbacks failed attempts"
    sleep "$poll_seconds"
  done
}
