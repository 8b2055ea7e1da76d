#!/usr/bin/env bash
# Installs the Python sample, and what its tests lack, into a folder: install.sh FOLDER
set -euo pipefail
export PYTHONPATH=$1
pip() { python3 -m pip install --quiet --disable-pip-version-check --upgrade --target "$PYTHONPATH" "$@"; }

python3 -c 'import nanobind, numpy, pytest, scikit_build_core' 2>/dev/null ||
  pip nanobind numpy pytest scikit-build-core
pip --no-build-isolation "$(dirname "$0")/../../samples/python"
