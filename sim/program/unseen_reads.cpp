#include "sim/program/unseen_reads.hpp"

#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "traces/ranks/kernel_names.hpp"

namespace linkcast::program {
namespace {

// More than the L2 cache of an H100, and than the buffers that the driver pins for itself.
constexpr std::uint64_t least_unexplained_bytes = 64 * mebibyte;
// NCCL pins a buffer for each channel and peer: 9.2 MiB with its default settings.
constexpr std::uint64_t largest_exchange_buffer = 16 * mebibyte;

// The kernels of PyTorch, Inductor, XLA and TensorFlow take only tensors in the GPU's memory.
bool may_gather_from_host(std::string_view kernel) {
  constexpr std::string_view gathers[] = {"gather", "take", "indexselect", "index_select", "embedding"};
  constexpr std::string_view frameworks[] = {"at::", "triton_", "fusion", "tensorflow::"};
  const std::string function = to_lower(traces::parse_kernel_name(kernel).function);
  const auto has = [&](std::string_view word) { return function.find(word) != std::string::npos; };
  return std::ranges::any_of(gathers, has) && std::ranges::none_of(frameworks, has);
}

double uncopied_bytes(const Program& program) {
  const traces::Trace& trace = program.trace;
  const Interval span = program.span;
  const bool exchanges = std::ranges::any_of(trace.ops, &traces::Op::is_nccl);
  double uncopied = 0;
  for (const traces::HostAllocation& allocation : trace.host_allocations) {
    if (exchanges && allocation.bytes <= largest_exchange_buffer) continue;
    const bool is_held = allocation.held.start < span.end && allocation.held.end > span.start;
    if (is_held && !allocation.copied) uncopied += static_cast<double>(allocation.bytes);
  }
  return uncopied;
}

// A pool has spare buffers that one window does not use, so memory counts only if it is more than all that was copied.
bool holds_unexplained_memory(const Program& program) {
  const traces::Trace& trace = program.trace;
  const Interval span = program.span;
  double copied = 0;
  for (const traces::Op& op : trace.ops) {
    const bool may_be_of_it = op.crosses_host_link() && op.memory != traces::HostMemory::pageable;
    if (may_be_of_it && op.time.end > span.start && op.time.start < span.end) copied += static_cast<double>(op.bytes);
  }
  if (uncopied_bytes(program) > copied + least_unexplained_bytes) return true;
  // Other recordings tell only that the program mapped or managed some memory. NCCL does so too.
  return trace.host_allocations.empty() && trace.warnings.contains(traces::warning::host_memory_mapped) &&
         trace.exchanges.empty() && copied < least_unexplained_bytes;
}

// By name: the gathers, if they take most of the kernels' time. That is how programs use a table in host memory.
std::vector<bool> leading_gathers(const Program& program) {
  const traces::Trace& trace = program.trace;
  std::vector<Duration> times(trace.names.size());
  for (const Index index : program.by_end) {
    const traces::Op& op = trace.ops[index];
    if (op.kind == traces::OpKind::kernel && !op.is_nccl) times[op.name] += op.time.length();
  }
  std::vector<bool> gathers(times.size());
  Duration lead{};
  for (traces::NameId name = 0; name < times.size(); ++name) {
    gathers[name] = times[name] > Duration(0) && may_gather_from_host(trace.names[name]);
    lead += gathers[name] ? times[name] : -times[name];
  }
  return lead > Duration(0) ? gathers : std::vector<bool>(gathers.size());
}

}  // namespace

bool shows_host_allocations(const traces::Trace& trace) {
  return trace.waits_recorded || trace.recorder.records_all_order || !trace.host_allocations.empty();
}

bool holds_uncopied_memory(const Program& program) { return uncopied_bytes(program) > least_unexplained_bytes; }

std::vector<bool> suspected_readers(const Program& program) {
  const std::size_t names = program.trace.names.size();
  if (holds_unexplained_memory(program)) return std::vector<bool>(names, true);
  return shows_host_allocations(program.trace) ? std::vector<bool>(names) : leading_gathers(program);
}

}  // namespace linkcast::program
