// This header gives `Fuse`, `Cooperative` and everything in muda_like.cuh.
#pragma once
#include <cooperative_groups.h>  // Programs have come to rely on this header including it.

#include "muda_like/engine/fuse/fuse.cuh"
#include "muda_like/muda_like.cuh"
#include "muda_like/steps/cooperative.cuh"
