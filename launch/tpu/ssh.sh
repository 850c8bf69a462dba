# shellcheck shell=bash disable=SC2154,SC2086 # tpu.sh sets variables; TPU_SSH_FLAGS is split
# Reaches the workers through gcloud's ssh and scp.
own_agent=

quoted() { printf '%q ' "$@"; }

# Without keep-alives, ssh would wait for hours on a worker that is preempted meanwhile.
shell_on() {
  tpus tpu-vm ssh "$TPU_NAME" --worker="$1" --command="$2" \
    --ssh-flag=-oServerAliveInterval=30 ${TPU_SSH_FLAGS:-}
}

copy_to_workers() { tpus tpu-vm scp "$1" "$TPU_NAME:" --worker=all ${TPU_SSH_FLAGS:-}; }

# gcloud reaches several workers at once only if its key is in the ssh agent. If it is not, this
# script starts an agent of its own, and leaves the user's as it is.
load_ssh_key() {
  if $dry_run; then return; fi
  local key
  key=$(flag_value --ssh-key-file ${TPU_SSH_FLAGS:-})
  key=${key:-$HOME/.ssh/google_compute_engine}
  key=${key/#\~/$HOME}
  if ! [ -f "$key" ]; then # as gcloud would, but before anything waits on a passphrase
    (umask 077 && mkdir -p "$(dirname "$key")")
    ssh-keygen -q -t rsa -f "$key" >&2
  fi
  if ! ssh-add -T "$key.pub" 2>/dev/null; then
    eval "$(ssh-agent -s)" >/dev/null
    own_agent=$SSH_AGENT_PID
    ssh-add -q "$key"
  fi
}

stop_own_agent() { [ -z "$own_agent" ] || kill "$own_agent" 2>/dev/null || true; }
