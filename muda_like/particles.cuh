// This header gives scatter, reproducible sums and neighbour search, and everything in portable.cuh
// and algorithms.cuh.
#pragma once
#include "muda_like/algorithms.cuh"
#include "muda_like/particles/cell_list.cuh"
#include "muda_like/particles/scatter_add.cuh"
#include "muda_like/portable.cuh"
