#include "sim/placement/workflows.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <map>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/base/text.hpp"

namespace linkcast::placement {
namespace {

constexpr std::size_t largest_block_side = 32'768;
constexpr Index kmeans_iterations = 5;

// Takes tasks in the order of a sequential program, and finds the edges from the buffers that they use.
class WorkflowBuilder {
 public:
  WorkflowBuilder(Workflow& workflow, const KernelTable& cpu, const KernelTable& gpu)
      : workflow_(workflow), cpu_(cpu), gpu_(gpu) {}

  void add_lu() {
    const Index n = workflow_.blocks;
    for (Index k = 0; k < n; ++k) {
      const Index pivot = k * n + k;
      update(fmt::format("factor_{}", k), {k, k}, {BlockKernel::factor, {pivot}});
      for (Index i = k + 1; i < n; ++i) {
        update(fmt::format("row_{}_{}", k, i), {k, i}, {BlockKernel::solve_lower, {pivot, k * n + i}});
        update(fmt::format("column_{}_{}", i, k), {i, k}, {BlockKernel::solve_upper, {pivot, i * n + k}});
      }
      for (Index i = k + 1; i < n; ++i) {
        for (Index j = k + 1; j < n; ++j) {
          update(fmt::format("update_{}_{}_{}", i, j, k), {i, j},
                 {BlockKernel::product, {i * n + k, k * n + j, i * n + j}});
        }
      }
    }
    keep_results(0, n * n);
  }

  void add_wavefront() {
    const Index n = workflow_.blocks;
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; ++j) {
        update(fmt::format("cube_{}_{}", i, j), {i, j}, {BlockKernel::sweep, {i, n + j}});
        write(i, block_bytes());
      }
    }
    keep_results(0, 2 * n);
  }

  // The buffers are the blocks of C, then of A, then of B.
  void add_matmul() {
    const Index n = workflow_.blocks;
    for (Index k = 0; k < n; ++k) {
      for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j < n; ++j) {
          update(fmt::format("product_{}_{}_{}", i, j, k), {i, j},
                 {BlockKernel::product, {(n + i) * n + k, (2 * n + k) * n + j, i * n + j}});
        }
      }
    }
    keep_results(0, n * n);
  }

  // The buffers are the blocks of points, then each one's sums, then the centres.
  void add_kmeans() {
    const Index n = workflow_.blocks;
    const Index centres = 2 * n;
    constexpr std::size_t coordinates = kmeans_clusters * kmeans_dimensions;
    for (Index part = 0; part < n; ++part) add_input(part, workflow_.block * kmeans_dimensions * sizeof(double));
    add_input(centres, coordinates * sizeof(double));
    for (Index iteration = 0; iteration < kmeans_iterations; ++iteration) {
      std::vector<Index> sums;
      for (Index part = 0; part < n; ++part) {
        add_task(fmt::format("assign_{}_{}", part, iteration), {part, 0}, {part, centres}, KmeansKernel::assign,
                 static_cast<double>(workflow_.block));
        write(sums.emplace_back(n + part), (coordinates + kmeans_clusters) * sizeof(double));
      }
      add_task(fmt::format("merge_{}", iteration), {0, 0}, sums, KmeansKernel::merge, n);
      write(centres, coordinates * sizeof(double));
    }
    keep_results(centres, centres + 1);
  }

 private:
  std::uint64_t block_bytes() const { return workflow_.block * workflow_.block * sizeof(double); }

  void add_version(Index buffer, TaskGraph::Datum datum) {
    latest_[buffer] = static_cast<Index>(graph_.data.size());
    graph_.data.push_back(std::move(datum));
    workflow_.buffers.push_back(buffer);
  }
  void add_input(Index buffer, std::uint64_t bytes) { add_version(buffer, {.bytes = bytes}); }
  // Records that the task added last writes a new version of the buffer.
  void write(Index buffer, std::uint64_t bytes) {
    add_version(buffer, {.writer = static_cast<Index>(graph_.tasks.size() - 1), .bytes = bytes});
  }

  void add_task(const std::string& name, std::array<Index, 2> tile, const std::vector<Index>& operands, auto kernel,
                double work) {
    if (graph_.tasks.size() == most_tasks) {
      throw InputError(fmt::format("{} has over {} tasks; give a larger --block", graph_.name, most_tasks));
    }
    const auto time_on = [&](const KernelTable& table) {
      const Duration time = table.time(kernel, work);
      if (time <= longest_task) return std::max(rounded(time), Nanoseconds(1));
      throw InputError(fmt::format("{} has tasks of over 10 h; give a smaller --block", graph_.name));
    };
    for (const Index buffer : operands) {
      if (!latest_.contains(buffer)) add_input(buffer, block_bytes());
      graph_.data[latest_[buffer]].readers.push_back(static_cast<Index>(graph_.tasks.size()));
    }
    graph_.tasks.push_back({.name = name, .cpu = time_on(cpu_), .gpu = time_on(gpu_), .tile = tile});
  }

  // A task that overwrites its last operand.
  void update(const std::string& name, std::array<Index, 2> tile, const Workflow::Step& step) {
    add_task(name, tile, step.operands, step.kernel, std::pow(workflow_.block, 3));
    workflow_.steps.push_back(step);
    write(step.operands.back(), block_bytes());
  }

  void keep_results(Index first_buffer, Index end) {
    for (Index buffer = first_buffer; buffer < end; ++buffer) graph_.data[latest_[buffer]].is_result = true;
  }

  Workflow& workflow_;
  TaskGraph& graph_ = workflow_.graph;
  const KernelTable& cpu_;
  const KernelTable& gpu_;
  std::map<Index, Index> latest_;  // by buffer: a datum
};

// Marks the table as assumed unless the workflow's block size is within its rows.
KernelTable as_used_for(const Workflow& workflow, KernelTable table) {
  const std::size_t nearest = std::clamp(workflow.block, table.rows.front().block, table.rows.back().block);
  if (nearest != workflow.block) table.take_as_assumed(fmt::format(", scaled from blocks of {}", nearest));
  return table;
}

}  // namespace

std::string_view to_string(WorkflowKind kind) {
  constexpr std::array<std::string_view, workflow_kinds.size()> names{"lu", "wavefront", "matmul", "kmeans"};
  return names[static_cast<std::size_t>(kind)];
}

std::optional<WorkflowKind> workflow_called(const std::string& name) {
  std::error_code ignored;
  for (const WorkflowKind kind : workflow_kinds) {
    if (to_lower(name) == to_string(kind) && !std::filesystem::is_regular_file(name, ignored)) return kind;
  }
  return std::nullopt;
}

Workflow generate_workflow(WorkflowKind kind, const WorkflowShape& shape, const TaskTimes& times) {
  const bool has_points = kind == WorkflowKind::kmeans;
  const std::size_t size = shape.size.value_or(has_points ? 1 << 24 : 32'768);
  const std::size_t block = shape.block.value_or(has_points                        ? kmeans_usual_block
                                                 : kind == WorkflowKind::wavefront ? 1024
                                                                                   : 2048);
  if (size % block != 0) {
    throw InputError(
        fmt::format("a size of {} is no multiple of the block's {}; change --size or --block", size, block));
  }
  if (!has_points && block > largest_block_side) {
    throw InputError(fmt::format("--block is over the limit of {}; give a smaller one", largest_block_side));
  }
  // Capping the blocks loses nothing: any more would exceed most_tasks anyway.
  Workflow workflow{kind, block, static_cast<Index>(std::min(size / block, most_tasks))};
  workflow.graph.name = fmt::format("{} of {} in blocks of {}", to_string(kind), size, block);
  const KernelTable cpu = as_used_for(workflow, has_points ? times.kmeans_cpu : times.cpu);
  const KernelTable gpu = as_used_for(workflow, has_points ? times.kmeans_gpu : times.gpu);
  workflow.graph.source =
      fmt::format("CPU {}: {}; GPU {}: {}", to_string(cpu.origin), cpu.source, to_string(gpu.origin), gpu.source);
  workflow.graph.assumes_cpu_times = cpu.origin == models::Origin::assumed;
  workflow.graph.assumes_gpu_times = gpu.origin == models::Origin::assumed;
  WorkflowBuilder builder(workflow, cpu, gpu);
  switch (kind) {
    case WorkflowKind::lu: builder.add_lu(); break;
    case WorkflowKind::wavefront: builder.add_wavefront(); break;
    case WorkflowKind::matmul: builder.add_matmul(); break;
    case WorkflowKind::kmeans: builder.add_kmeans(); break;
  }
  link_tasks(workflow.graph);
  return workflow;
}

}  // namespace linkcast::placement
