#!/usr/bin/env bash
# Installs what is needed, then works on this machine; gpu.sh and tpu.sh are for accelerators.
#   launch/local.sh                                    the quick start
#   launch/local.sh --config NAME --workdir DIR ...    any flags of `extsum train`
#   launch/local.sh prepare|evaluate ...               or any other command of `extsum`
set -euo pipefail
source "$(dirname "$0")/venv.sh"

case ${1:-} in
  "") ;;
  -*) exec extsum train "$@" ;;
  *) exec extsum "$@" ;;
esac
extsum train --config quickstart --workdir runs/quickstart
printf '\nA summary of sample.txt:\n'
extsum summarize --model runs/quickstart "$root/extsum_jax/resources/quickstart/sample.txt"
