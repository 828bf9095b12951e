#pragma once

#include "sim/placement/task_graph.hpp"
#include "sim/placement/task_times.hpp"

namespace linkcast::placement {

enum class WorkflowKind : std::uint8_t { lu, wavefront, matmul, kmeans };
inline constexpr std::array workflow_kinds{WorkflowKind::lu, WorkflowKind::wavefront, WorkflowKind::matmul,
                                           WorkflowKind::kmeans};
std::string_view to_string(WorkflowKind kind);
// The generator of this name. Nothing if there is none, or if a file of that name exists.
std::optional<WorkflowKind> workflow_called(const std::string& name);

inline constexpr std::size_t kmeans_usual_block = 1 << 18;

// The size of the whole problem and of one task's block: matrix sides, or numbers of points for K-means.
struct WorkflowShape {
  std::optional<std::size_t> size;
  std::optional<std::size_t> block;
};

// A generated task graph, with the kernels and buffers that are needed to run it for real.
//
// A task's operands are in the order of BlockKernel's formula, and it updates its output in place. Each datum of the
// graph is one version of a buffer. For LU, the buffers are the blocks in row-major order. For a wavefront, they are
// the faces that travel east, one per row, followed by those that travel south.
struct Workflow {
  struct Step {
    BlockKernel kernel = BlockKernel::product;
    std::vector<Index> operands;  // buffers
  };

  WorkflowKind kind = WorkflowKind::lu;
  std::size_t block = 0;
  Index blocks = 0;  // along a side
  TaskGraph graph;
  std::vector<Step> steps;     // by task; none for K-means
  std::vector<Index> buffers;  // by datum
};

// Throws InputError if the shape is unusable.
Workflow generate_workflow(WorkflowKind kind, const WorkflowShape& shape, const TaskTimes& times);

}  // namespace linkcast::placement
