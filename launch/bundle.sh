#!/usr/bin/env bash
# Trains one of the bundled models from the corpora under $EXTSUM_DATA, and puts it in the package.
#   launch/bundle.sh general|dialogue [WORKDIR]
set -euo pipefail
case ${1:-} in
  general | dialogue) ;;
  *) echo "usage: $0 general|dialogue [WORKDIR]" >&2 && exit 2 ;;
esac
source "$(dirname "$0")/venv.sh"

workdir=${2:-runs/$1}
extsum train --config "$1" --workdir "$workdir"
exported=$(mktemp -d)
trap 'rm -r "$exported"' EXIT
extsum export "$workdir" "$exported" --public-corpus
rm "$exported/README.md"  # the bundled models have written cards
cp "$exported"/* "$root/extsum_jax/resources/models/$1/"
echo "Now update the scores in extsum_jax/resources/models/$1/README.md." >&2
