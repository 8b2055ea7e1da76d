#!/usr/bin/env bash
# Runs a command, or skips the test if there is no GPU for PyTorch and CuPy to use.
python3 -c 'import cupy, torch; torch.zeros(1, device="cuda")' && exec "$@"
[[ ${MUDA_LIKE_REQUIRE_GPU:-} == 1 ]] || exit 77
exit 1
