// This header gives what one program needs to run on a GPU or on the CPU's cores, and everything in
// muda_like.cuh.
#pragma once
#include "muda_like/muda_like.cuh"
#include "muda_like/portable/arena.cuh"
#include "muda_like/portable/atomics.cuh"
