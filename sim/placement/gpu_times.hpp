#pragma once

#include "models/gpu.hpp"
#include "sim/placement/task_times.hpp"

namespace linkcast::placement {

// The times of `table`, which were measured on `from`, as the kernel model gives them on `to`.
KernelTable times_on_gpu(KernelTable table, const models::Gpu& from, const models::Gpu& to);
KernelTable kmeans_times_on_gpu(KernelTable table, const models::Gpu& from, const models::Gpu& to);

}  // namespace linkcast::placement
