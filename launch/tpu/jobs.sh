# shellcheck shell=bash disable=SC2154 # tpu.sh and common.sh set the variables
# Sets the workers up, and starts and follows their jobs through worker.sh.

require_shared() {
  case $(flag_value "$@") in
    gs://* | /*) ;;
    *) fail "the workers must share $1: give gs://BUCKET/FOLDER or a mounted absolute path" ;;
  esac
}

# Runs worker.sh on the workers $1 with the other arguments, and the settings that they need.
on_workers() {
  local name settings=(EXTSUM_JAX=tpu)
  for name in EXTSUM_DATA EXTSUM_CACHE TFDS_DATA_DIR; do
    [ -z "${!name:-}" ] || settings+=("$name=${!name}")
  done
  [ -z "${HF_TOKEN:+set}" ] || settings+=(HF_TOKEN_PATH=../extsum-hf-token)
  local absent='echo "run launch/tpu.sh setup first" >&2; exit 1'
  [ "$2" != state ] || absent='echo job idle'
  shell_on "$1" "if [ -f extsum-jax/launch/tpu/worker.sh ]; then
    $(quoted env "${settings[@]}" extsum-jax/launch/tpu/worker.sh "${@:2}"); else $absent; fi"
}

# In a file that only its owner can read: command lines are logged, and shown to other users.
send_token() {
  if [ -n "${HF_TOKEN:+set}" ]; then
    (umask 077 && printenv HF_TOKEN >"$scratch/extsum-hf-token")
    copy_to_workers "$scratch/extsum-hf-token"
  fi
}

# Only code leaves this machine: whatever else lies in the checkout may be data or secrets.
pack_code() (
  if $dry_run; then return; fi
  cd "$launch/.." || exit
  git rev-parse --git-dir >/dev/null || fail "$PWD must be a git checkout"
  {
    git ls-files -z -- extsum_jax launch pyproject.toml 'requirements.*' README.md LICENSE
    git ls-files -z -- 'configs/*.py' 'benchmarks/*.py'
    git ls-files -z --others --exclude-standard -- 'configs/*.py' 'extsum_jax/*.py'
  } | while IFS= read -r -d '' file; do
    if [ -e "$file" ]; then printf '%s\0' "$file"; fi
  done | COPYFILE_DISABLE=1 tar -czf "$scratch/extsum-jax.tar.gz" --null -T -
)

set_up() {
  copy_to_workers "$scratch/extsum-jax.tar.gz" &&
    shell_on all 'set -e; mkdir -p extsum-jax; cd extsum-jax; exec 8>train.lock
    flock -w 1 8 || { echo "a run is in progress; stop it first" >&2; exit 1; }
    rm -rf extsum_jax; tar -xzf ../extsum-jax.tar.gz; EXTSUM_JAX=tpu bash -eu launch/venv.sh'
}

trainer=(launch/local.sh train --distributed --config.runtime.platform=tpu)

start_training() { on_workers all start "${trainer[@]}" "$@"; }

# A line for each worker: its job's state, its name, and how the job failed if it did.
worker_states() { on_workers all state 2>"$scratch/ssh.log" | sed -n 's/^job //p'; }

# The state of the job as a whole, which needs every worker: the first of these that any is in.
job_state() {
  local states state
  states=$(worker_states) || { cat "$scratch/ssh.log" >&2 && return 1; }
  for state in stopped failed interrupted idle running finished; do
    if grep -q "^$state" <<<"$states"; then echo $state && return; fi
  done
  return 1
}

confirm_start() {
  local state
  echo "Started; looking again in $poll_seconds seconds" >&2
  sleep "$poll_seconds"
  state=$(job_state) || state="out of reach"
  case $state in
    running | finished) echo "The run is $state. $TPU_NAME bills until it is deleted." >&2 ;;
    *)
      on_workers all logs >&2 || true
      echo "error: the run is not training ($state), and $TPU_NAME bills until it is deleted" >&2
      exit 1
      ;;
  esac
}

prepare_shards() {
  local workers=1 worker calls=() call status=0
  if ! $dry_run; then
    workers=$(tpus tpu-vm describe "$TPU_NAME" --format='value(networkEndpoints.len())')
  fi
  for ((worker = 0; worker < workers; worker++)); do
    on_workers $worker call JAX_PLATFORMS=cpu launch/local.sh prepare "$@" \
      --shard "$worker/$workers" &
    calls+=($!)
  done
  for call in "${calls[@]}"; do wait "$call" || status=$?; done
  return $status
}

show_status() {
  local state
  if $dry_run; then
    tpus queued-resources list && tpus tpu-vm list && on_workers all state
    return
  fi
  state=$(tpu_state)
  echo "$TPU_NAME: $state"
  [ "$state" = READY ] || return 1
  load_ssh_key
  worker_states >"$scratch/states" || { cat "$scratch/ssh.log" >&2 && return 1; }
  sort -k 2 "$scratch/states"
  ! grep -qvE '^(running|finished)' "$scratch/states"
}
