# shellcheck shell=bash disable=SC2154,SC2086 # tpu.sh sets the variables; TPU_SSH_FLAGS holds several
# Reaches the workers through gcloud's ssh and scp.
own_agent=

quoted() { printf '%q ' "$@"; }

through_gcloud() {
  local track=
  [[ ${TPU_SSH_FLAGS:-} != *--tunnel-through-iap* ]] || track=alpha # the only track that has it
  run gcloud $track compute tpus tpu-vm "$@" --zone="$TPU_ZONE" ${TPU_SSH_FLAGS:-}
}

# Without keep-alives, ssh would wait for hours on a worker that is preempted meanwhile.
shell_on() {
  through_gcloud ssh "$TPU_NAME" --worker="$1" --command="$2" --ssh-flag=-oServerAliveInterval=30
}

copy_to_workers() { through_gcloud scp "$1" "$TPU_NAME:" --worker=all; }

# gcloud reaches several workers at once only if its key is in the ssh agent. If it is not, this
# script starts an agent of its own, and leaves the user's as it is.
connect() {
  if $dry_run; then return; fi
  local key
  key=$(flag_value --ssh-key-file ${TPU_SSH_FLAGS:-})
  key=${key:-$HOME/.ssh/google_compute_engine}
  key=${key/#\~/$HOME}
  [ -f "$key" ] || shell_on 0 true || return # on which gcloud makes the key
  if ! ssh-add -T "$key.pub" 2>/dev/null; then
    stop_own_agent
    eval "$(ssh-agent -s)" >/dev/null
    own_agent=$SSH_AGENT_PID
    ssh-add -q "$key"
  fi
}

stop_own_agent() { [ -z "$own_agent" ] || kill "$own_agent" 2>/dev/null || true; }
