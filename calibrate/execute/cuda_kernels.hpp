#pragma once

#include "calibrate/execute/block.hpp"

// The kernels that cuBLAS lacks. Each is queued on the calling thread's own stream.

namespace linkcast::execute {

// The block's side may be up to 1,024.
void queue_small_factor(Block a);
// Both faces must be square.
void queue_sweep(Block east, Block south);
// Device describes their operands.
void queue_add_to_nearest(Block points, Block centres, Block scores, Block sums);
void queue_average(Block sums, Block centres);

}  // namespace linkcast::execute
