#!/usr/bin/env bash
# Builds two programs with clang as the CUDA compiler, and runs one on the CPU: build.sh FOLDER
set -euo pipefail
command -v clang++-22 || exit 77
# CMake 3.25 tries clang only on architectures that CUDA 13 has dropped.
[[ -d $1/cmake ]] || python3 -m pip install --quiet --target "$1" cmake
PATH=$1/cmake/data/bin:$PATH
cmake -S "$(dirname "$0")" -B "$1/out" -G Ninja -DCMAKE_CUDA_COMPILER=clang++-22 \
  -DCMAKE_CUDA_ARCHITECTURES=90 -DCMAKE_BUILD_TYPE=Release
cmake --build "$1/out"
"$1/out/portable"
