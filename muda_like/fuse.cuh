// Fuse, with everything in muda_like.cuh.
#pragma once
#include "muda_like/fuse/fuse.cuh"
