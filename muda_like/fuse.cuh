// This header gives `Fuse`, and everything in muda_like.cuh.
#pragma once
#include "muda_like/fuse/fuse.cuh"
#include "muda_like/muda_like.cuh"
