#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "models/base/index.hpp"
#include "models/base/time.hpp"
#include "sim/placement/recorded_run.hpp"

namespace linkcast::placement {

inline constexpr std::size_t most_tasks = 50'000;
inline constexpr std::size_t most_edges = 10 * most_tasks;
// The limit on one task's time. With most_tasks, it keeps any sum of times from overflowing.
inline constexpr std::chrono::hours longest_task{10};
// A recorded task may be longer, so a recording has this limit on the sum instead.
inline constexpr std::chrono::hours longest_work = longest_task * static_cast<int>(most_tasks);
// The limit on one datum's size, 1 TiB, which keeps any sum of bytes from overflowing.
inline constexpr std::uint64_t largest_datum_bytes = std::uint64_t{1} << 40;

// Tasks, and the data that passes between them.
struct TaskGraph {
  struct Vertex {
    std::string name;
    std::optional<Nanoseconds> cpu;  // on one core; nothing if it cannot run there
    std::optional<Nanoseconds> gpu;
    std::uint64_t scratch_bytes = 0;
    std::optional<std::array<Index, 2>> tile;  // the row and column of the block that it works on
    bool is_main_program = false;              // what a recorded program does itself, between its tasks

    // Indices into `data`, set by link_tasks().
    std::vector<Index> reads;
    std::vector<Index> writes;
  };

  // A piece of data that one task writes and others read. It is copied to a memory once, however many tasks read it
  // there.
  struct Datum {
    Index writer = none;  // none for an input, which starts in the platform's home store
    std::vector<Index> readers;
    std::uint64_t bytes = 0;
    bool is_result = false;  // the run ends only once it is copied to the home store
  };

  std::string name;
  std::vector<Vertex> tasks;
  std::vector<Datum> data;
  std::string source;  // where the task times come from
  bool assumes_cpu_times = false;
  bool assumes_gpu_times = false;
  Nanoseconds task_overhead{};  // the part of each task's time that add_task_overhead() added
  std::optional<RecordedRun> recording;

  // A topological order, set by link_tasks(): by depth, then by index. A task's depth is the length of the longest
  // chain of tasks before it.
  std::vector<Index> order;
  std::vector<Index> depths;  // by task
};

// Fills in the derived fields of a graph whose tasks and data are listed. If the graph has a cycle, returns its tasks.
std::vector<Index> link_tasks(TaskGraph& graph);
// One for each reader of a datum, and for each result.
std::size_t count_edges(const TaskGraph& graph);

}  // namespace linkcast::placement
