#pragma once

#include <array>
#include <string>
#include <vector>

#include "models/system.hpp"

namespace linkcast::placement {

// The kernels of the generated workflows, on square blocks of doubles. Each one's work grows with the cube of the side.
enum class BlockKernel : std::uint8_t {
  factor,       // A = LU, without pivoting
  solve_lower,  // B = inverse(L) B
  solve_upper,  // B = B inverse(U)
  product,      // C = C - A B
  sweep,        // each cell of a cube becomes the mean of its neighbours to the west and north
};
inline constexpr std::array block_kernels{BlockKernel::factor, BlockKernel::solve_lower, BlockKernel::solve_upper,
                                          BlockKernel::product, BlockKernel::sweep};
std::string_view to_string(BlockKernel kernel);

// The kernels of K-means: one assigns a block of points to their nearest centres and sums them up, and the other merges
// the sums of all blocks into new centres.
enum class KmeansKernel : std::uint8_t { assign, merge };
inline constexpr std::array kmeans_kernels{KmeansKernel::assign, KmeansKernel::merge};
std::string_view to_string(KmeansKernel kernel);
inline constexpr std::size_t kmeans_dimensions = 128;
inline constexpr std::size_t kmeans_clusters = 256;
inline constexpr std::size_t kmeans_timed_blocks = 64;  // a table's `merge` is for this many

// The kernels' times on one kind of processor.
struct KernelTable {
  struct Row {
    std::size_t block = 1;                               // the block's side, or its points
    std::array<Duration, block_kernels.size()> times{};  // by BlockKernel, or by KmeansKernel
  };

  models::Origin origin = models::Origin::assumed;
  std::string source;
  Duration overhead{};    // the part of each time that does not grow with the work
  std::vector<Row> rows;  // sorted by block; a file gives one row
  bool is_shipped = false;

  // The kernel's time for `cells` of work, which is the block's side cubed. Between two rows it follows a power law.
  // Outside the rows, the time beyond `overhead` is proportional to the work.
  Duration time(BlockKernel kernel, double cells) const;
  // The same for K-means, where the work is a number of points to assign, or of blocks to merge.
  Duration time(KmeansKernel kernel, double work) const;
  // Marks the times as assumed, because they are used for something that was not measured. `how` says what differs, as
  // in ", for smaller blocks".
  void take_as_assumed(std::string_view how = {});
};

struct TaskTimes {
  KernelTable cpu;  // one core
  KernelTable gpu;
  KernelTable kmeans_cpu;
  KernelTable kmeans_gpu;
};

TaskTimes shipped_task_times();
// Marks shipped times as assumed, unless the system names the processor that they were measured on. Those of the
// GPU are re-timed for the system's, if it is known.
TaskTimes as_times_of(const models::System& system, TaskTimes times);
// Reads a file of task times. A kind of processor that it leaves out keeps its shipped times. Throws InputError.
TaskTimes load_task_times(const std::string& path);
// Writes that file. Shipped tables are left out.
std::string to_yaml(const TaskTimes& times);

}  // namespace linkcast::placement
