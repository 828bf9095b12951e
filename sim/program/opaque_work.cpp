#include "sim/program/opaque_work.hpp"

#include "models/base/busy_time.hpp"
#include "sim/program/job.hpp"

namespace linkcast::program {

OpaqueWork find_opaque_work(const Program& program) {
  using namespace traces::warning;
  const traces::Trace& trace = program.trace;
  const auto warns = [&](std::string_view name) { return trace.warnings.contains(name); };
  const bool has_graphs = warns(whole_graphs);
  if (!has_graphs && !warns(copy_without_size) && !warns(host_memory_unknown)) return {};

  BusyTime graphs;
  models::PerDirection<BusyTime> without_size;
  models::PerDirection<BusyTime> of_unknown_memory;
  for (const traces::Op& op : trace.ops) {
    if (op.crosses_host_link() && op.bytes == 0) {
      without_size[direction_of(op)].add(op.time);
    } else if (op.crosses_host_link()) {
      const bool is_unknown = op.memory == traces::HostMemory::unknown && op.migration == traces::Migration::none;
      if (is_unknown) of_unknown_memory[direction_of(op)].add(op.time);
    } else if (has_graphs) {
      // As the importers of Nsight Systems and XPlane name them.
      const std::string_view name = trace.names[op.name];
      if (name.starts_with("CUDA graph ") || name.starts_with("CudaGraphExec:")) graphs.add(op.time);
    }
  }
  const Interval span = program.span;
  OpaqueWork work{graphs.during(span)};
  for (const models::Direction direction : models::directions) {
    work.without_size[direction] = without_size[direction].during(span);
    work.of_unknown_memory[direction] = of_unknown_memory[direction].during(span);
  }
  return work;
}

}  // namespace linkcast::program
