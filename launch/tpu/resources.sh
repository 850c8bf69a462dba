# shellcheck shell=bash
# Makes, finds and deletes the TPU. A queued resource has the same name as its TPU.

# Only gcloud's alpha track has IAP. All commands use it then, so that its absence shows at once.
gcloud=(gcloud)
[[ ${TPU_SSH_FLAGS:-} != *--tunnel-through-iap* ]] || gcloud+=(alpha)

tpus() { run "${gcloud[@]}" compute tpus "$@" --zone="$TPU_ZONE"; }

tpu_image() {
  [ -n "${TPU_TYPE:-}" ] || fail "set TPU_TYPE, such as v5litepod-32"
  case ${TPU_IMAGE:+chosen}$TPU_TYPE in
    chosen*) echo "$TPU_IMAGE" ;;
    v6e-*) echo v2-alpha-tpuv6e ;;
    v5p-*) echo v2-alpha-tpuv5 ;;
    v5litepod-*) echo v2-alpha-tpuv5-lite ;;
    v[234]-*) echo tpu-ubuntu2204-base ;;
    *) fail "TPU_TYPE is $TPU_TYPE, not v2-N, v3-N, v4-N, v5litepod-N (which is v5e), v5p-N or" \
      "v6e-N. For another type, name its software version in TPU_IMAGE." ;;
  esac
}

create_tpu() {
  local queued=false flag image
  image=$(tpu_image) || exit
  for flag; do
    shift
    if [ "$flag" = --queued ]; then queued=true; else set -- "$@" "$flag"; fi
  done
  # shellcheck disable=SC2086 # several flags
  set -- "$@" ${TPU_CREATE_FLAGS:-}
  if $queued; then
    tpus queued-resources create "$TPU_NAME" --node-id="$TPU_NAME" \
      --accelerator-type="$TPU_TYPE" --runtime-version="$image" "$@"
  else
    tpus tpu-vm create "$TPU_NAME" --accelerator-type="$TPU_TYPE" --version="$image" "$@"
  fi
}

# Prints the fields $2 of the resource of kind $1, or nothing if there is none. Unlike `describe`,
# `list` fails only when it cannot tell.
look_up() {
  tpus "$1" list --format="value(name.basename(),$2)" |
    awk -v name="$TPU_NAME" '$1 == name { $1 = ""; print substr($0, 2) }'
}

# Prints ABSENT, or the TPU's state, or failing that its queued resource's.
tpu_state() {
  local request node
  request=$(look_up queued-resources state.state,state.stateInitiator) || return
  node=$(look_up tpu-vm state) || return
  case $request in
    SUSPEND*\ USER) echo DELETING ;;
    "") echo "${node:-ABSENT}" ;;
    ACTIVE*) echo "${node:-ACTIVE}" ;;
    *) echo "${request%% *}" ;;
  esac
}

delete_tpu() {
  local request
  request=$(look_up queued-resources state.state) || return
  if [ -n "$request" ]; then # which would count against the quota if it were left
    tpus queued-resources delete "$TPU_NAME" --force "$@"
  else
    tpus tpu-vm delete "$TPU_NAME" "$@"
  fi
}
