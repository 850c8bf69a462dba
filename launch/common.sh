# shellcheck shell=bash
# Sourced by gpu.sh, tpu.sh and slurm.sbatch. Takes --dry-run and --no-check out of their arguments.
dry_run=false checks=true
for argument; do
  shift
  case $argument in
    --dry-run) dry_run=true ;;
    --no-check) checks=false ;;
    *) set -- "$@" "$argument" ;;
  esac
done
launch=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# Prints the script's opening comment.
usage() {
  sed -n -e '/^set /q' -e 's/^# //p' "$0" >&2
  exit 2
}

fail() {
  echo "error: $*" >&2
  exit 2
}

# Runs a command, or with --dry-run prints it in a form that can be pasted.
run() {
  if $dry_run; then
    printf '%q ' "$@"
    echo
  else
    "$@"
  fi
}

# Prints the last value that the other arguments give to the flag $1.
flag_value() {
  local flag=$1 value=
  while shift && [ $# -gt 0 ]; do
    case $1 in
      "$flag") value=${2:-} ;;
      "$flag"=*) value=${1#*=} ;;
    esac
  done
  printf '%s' "$value"
}

require_workdir() { [ -n "$(flag_value --workdir "$@")" ] || fail "give --workdir"; }

# Enters the venv of $EXTSUM_JAX, which must be one of the arguments and by default is the first.
enter_venv() {
  [[ " $* " == *" ${EXTSUM_JAX:=$1} "* ]] ||
    fail "EXTSUM_JAX must be one of $* here, not $EXTSUM_JAX"
  run export "EXTSUM_JAX=$EXTSUM_JAX"
  run source "$launch/venv.sh"
}

# Checks a run without the accelerators that it will train on. The arguments are a command that
# ends in `train` and its flags.
check_on_cpu() {
  if $checks; then "$@" --dry-run --config.runtime.platform= --config.encoder.attention=plain; fi
}
