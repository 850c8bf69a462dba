#!/usr/bin/env bash
# Regenerates both papers' tables and figures. Run it again to resume.
#   launch/reproduce.sh full|small [--help]
set -euo pipefail
source "$(dirname "$0")/venv.sh"
exec python "$root/scripts/reproduce.py" "$@"
