#include "sim/placement/gpu_times.hpp"

#include "models/kernel_time.hpp"

namespace linkcast::placement {
namespace {

models::KernelBounds block_bounds(BlockKernel kernel, std::size_t block, Duration busy, const models::Gpu& gpu) {
  const auto side = static_cast<double>(block);
  const double cells = side * side * side;
  const double block_bytes = sizeof(double) * side * side;
  // Factoring and solving are chains of small kernels, with products in between.
  models::KernelBounds bounds{.unit = models::Arithmetic::tensor_fp64, .blocks = 1};
  switch (kernel) {
    case BlockKernel::factor: set_shares(bounds, gpu, 2 * block_bytes, 2 * cells / 3, busy); break;
    case BlockKernel::solve_lower:
    case BlockKernel::solve_upper: set_shares(bounds, gpu, 3 * block_bytes, cells, busy); break;
    case BlockKernel::product:
      bounds.rest_on_unit = 1;
      set_shares(bounds, gpu, 4 * block_bytes, 2 * cells, busy);
      break;
    case BlockKernel::sweep:
      // A block of threads takes four depths.
      bounds = {.unit = models::Arithmetic::fp64, .blocks = block / 4};
      set_shares(bounds, gpu, 4 * block_bytes, 2 * cells, busy);
      break;
  }
  return bounds;
}

models::KernelBounds kmeans_bounds(KmeansKernel kernel, std::size_t points, Duration busy, const models::Gpu& gpu) {
  constexpr double point_bytes = sizeof(double) * kmeans_dimensions;
  if (kernel == KmeansKernel::merge) {
    models::KernelBounds bounds{.unit = models::Arithmetic::fp64, .blocks = kmeans_clusters};
    constexpr double sums = kmeans_timed_blocks * kmeans_clusters;
    set_shares(bounds, gpu, sums * point_bytes, sums * kmeans_dimensions, busy);
    return bounds;
  }
  // Most of it is a product of the centres and the points. The search for the nearest centres has many blocks.
  models::KernelBounds bounds{.unit = models::Arithmetic::tensor_fp64, .blocks = points / 8};
  const auto count = static_cast<double>(points);
  set_shares(bounds, gpu, count * point_bytes, 2 * count * kmeans_dimensions * kmeans_clusters, busy);
  return bounds;
}

KernelTable retimed(KernelTable table, const auto& kernels, const auto& bounds_of, const models::Gpu& from,
                    const models::Gpu& to) {
  const models::GpuChange change(from, to);
  for (KernelTable::Row& row : table.rows) {
    for (const auto kernel : kernels) {
      Duration& time = row.times[static_cast<std::size_t>(kernel)];
      const Duration busy = time - table.overhead;
      if (busy > Duration(0))
        time = table.overhead + busy * change.time_ratio(bounds_of(kernel, row.block, busy, from));
    }
  }
  table.take_as_assumed(", and re-timed for the " + to.called.front());
  return table;
}

}  // namespace

KernelTable times_on_gpu(KernelTable table, const models::Gpu& from, const models::Gpu& to) {
  return retimed(std::move(table), block_kernels, block_bounds, from, to);
}

KernelTable kmeans_times_on_gpu(KernelTable table, const models::Gpu& from, const models::Gpu& to) {
  return retimed(std::move(table), kmeans_kernels, kmeans_bounds, from, to);
}

}  // namespace linkcast::placement
