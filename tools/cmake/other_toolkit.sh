#!/usr/bin/env bash
# Compiles every public name and the manual with a CUDA version from conda-forge, and runs nothing:
# other_toolkit.sh VERSION [ARCHITECTURES]
source "$(dirname "$0")/setup.sh"

version=${1:?usage: other_toolkit.sh VERSION [ARCHITECTURES]}
toolkit=$build-cuda-$version/toolkit
if [[ ! -x $toolkit/bin/nvcc ]]; then
  echo "Installing CUDA $version into $toolkit" >&2
  micromamba create -q -y -p "$toolkit" -c conda-forge cuda-version="$version" \
    cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl cuda-nvtx-dev
fi
build=$build-cuda-$version/build
configure -DCMAKE_CUDA_COMPILER="$toolkit/bin/nvcc" -DMUDA_LIKE_TESTS=ON \
  -DCMAKE_CUDA_ARCHITECTURES="${2:-90}"
cmake --build "$build" --target release_1 release_2 manual quicksort cloth_physics dam_break_physics
