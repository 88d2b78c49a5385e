#!/usr/bin/env bash
# Sets up what is missing, and opens the app. Arguments go to sparc-gui.
set -euo pipefail
here=$(dirname "$0")
bash "$here/scripts/setup.sh"
exec "$here/.venv/bin/sparc-gui" "$@"
