# shellcheck shell=bash
# Sourced by the launch scripts: enters the project's venv, making or updating it if need be.
#   EXTSUM_JAX    the jax build: cpu (the default), cuda12, cuda13 or tpu
#   EXTSUM_VENV   the folder: by default .venv for cpu, and .venv-BUILD for the others
#   PYTHON        the interpreter to make it with: by default python3
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jax_build=${EXTSUM_JAX:-cpu}
# Python 3.11 has no jax that has run on an accelerator, and 3.15 has no TensorFlow.
newest_python=14
case $jax_build in
  cpu) venv=${EXTSUM_VENV:-$root/.venv} oldest_python=11 ;;
  cuda12 | cuda13 | tpu) venv=${EXTSUM_VENV:-$root/.venv-$jax_build} oldest_python=12 ;;
  *) echo "error: EXTSUM_JAX must be cpu, cuda12, cuda13 or tpu, not $jax_build" >&2 && exit 2 ;;
esac
[[ $venv == /* ]] || venv=$PWD/$venv
pythons="Python 3.$oldest_python to 3.$newest_python"
wanted="$jax_build $(cat "$root"/requirements.{txt,lock} "$root/pyproject.toml" | cksum)"

is_installed() { [ "$(cat "$venv/installed" 2>/dev/null)" = "$wanted" ]; }

is_supported() {
  "$1" -c "import sys; sys.exit(not $oldest_python <= sys.version_info[1] <= $newest_python)" \
    2>/dev/null
}

install_uv() { "$1" -m pip install --quiet --constraint "$root/requirements.lock" uv "${@:2}"; }

make_venv() {
  local python=${PYTHON:-python3} uv
  if is_supported "$python" && "$python" -c 'import ensurepip' 2>/dev/null; then
    "$python" -m venv "$venv"
    return
  fi
  echo "$python cannot make a venv of $pythons, so uv finds or downloads one" >&2
  if ! uv=$(command -v uv); then
    uv=$venv/bootstrap/bin/uv
    install_uv "$python" --upgrade --target "$venv/bootstrap" || return
  fi
  "$uv" venv --quiet --allow-existing --seed --no-project \
    --python ">=3.$oldest_python,<3.$((newest_python + 1))" "$venv"
}

if ! is_installed; then
  mkdir -p "$venv"
  (
    # Of the jobs that start together, one installs and the others wait.
    flock 9 2>/dev/null || echo "Cannot lock $venv; start no other job until this is done" >&2
    if is_installed; then exit; fi
    echo "Installing into $venv" >&2
    echo '*' >"$venv/.gitignore"
    if ! [ -x "$venv/bin/pip" ] && ! make_venv; then
      echo "error: install $pythons (conda-forge has them), and name it in PYTHON" >&2 && exit 2
    fi
    if ! is_supported "$venv/bin/python"; then
      echo "error: jax[$jax_build] needs $pythons; remove $venv to have it remade" >&2 && exit 2
    fi
    install_uv "$venv/bin/python" # which installs the rest several times as fast as pip
    cd "$root" || exit
    "$venv/bin/uv" pip install --quiet --compile-bytecode --python "$venv/bin/python" \
      -r requirements.txt -e '.[dev]' "jax[$jax_build]"
    echo "$wanted" >"$venv/installed"
  ) 9>"$venv/install.lock"
fi
# shellcheck source=/dev/null
source "$venv/bin/activate"
