#!/usr/bin/env bash
# Compiles the library and the tutorials with CUDA 12.9 from conda-forge. Runs nothing.
source "$(dirname "$0")/setup.sh"

toolkit=$build-cuda-12.9/toolkit
if [[ ! -x $toolkit/bin/nvcc ]]; then
  echo "Installing CUDA 12.9 into $toolkit" >&2
  micromamba create -q -y -p "$toolkit" -c conda-forge cuda-version=12.9 \
    cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl cuda-nvtx-dev
fi
build=$build-cuda-12.9/build
configure -DCMAKE_CUDA_COMPILER="$toolkit/bin/nvcc" -DMUDA_LIKE_TESTS=ON
cmake --build "$build" --target chain collisions quicksort manual interop_tests cloth_physics \
  dam_break_physics
