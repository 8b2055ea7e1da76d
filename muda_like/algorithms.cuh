// This header gives the steps that CUB runs, and everything in muda_like.cuh.
#pragma once
#include "muda_like/algorithms/runs.cuh"
#include "muda_like/algorithms/scan.cuh"
#include "muda_like/algorithms/select.cuh"
#include "muda_like/algorithms/sort.cuh"
#include "muda_like/algorithms/transform.cuh"
#include "muda_like/muda_like.cuh"
