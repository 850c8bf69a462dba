#!/usr/bin/env bash
# Writes requirements.lock: one version of every package, for each Python and each build of JAX.
#   launch/lock.sh              follow pyproject.toml, and change as little as possible
#   launch/lock.sh --upgrade    take the newest releases; other flags also go to `uv pip compile`
#   launch/lock.sh --check      fail if the lock does not follow pyproject.toml
set -euo pipefail
cd "$(dirname "$0")/.."

fail() { echo "error: $*" >&2 && exit 2; }
command -v uv >/dev/null || fail "this needs uv: activate the project's venv, or pip install uv"
draft=$(mktemp)
trap 'rm "$draft"' EXIT
cp requirements.lock "$draft" # uv keeps the versions that it finds there

# uv takes all of a release's wheels to need the same, but TensorFlow's differ.
h5py() {
  echo "h5py>=3.11,<3.15; python_version < '3.14'"
  echo "h5py>=3.15.1,<3.16; python_version >= '3.14'"
}

compile() {
  uv pip compile --quiet --no-config --universal --python-version 3.11 --no-annotate \
    --custom-compile-command launch/lock.sh --overrides <(h5py) --output-file "$draft" "$@" \
    pyproject.toml --all-extras - <<'HELD'
transformers==4.57.6  # the last release with FlaxBertModel
jax==0.10.2; python_version < '3.12'  # the last release for Python 3.11
jax==0.11.2; python_version >= '3.12'  # the release that has run on a GPU
# jax[tpu] adds only libtpu, whose release jax itself names.
jax[cuda12,cuda13]; python_version >= '3.12' and sys_platform == 'linux'
HELD
}

if [ "${1:-}" = --check ]; then
  compile
  diff requirements.lock "$draft" || fail "requirements.lock is out of date; run launch/lock.sh"
else
  compile "$@"
  cat "$draft" >requirements.lock
fi
