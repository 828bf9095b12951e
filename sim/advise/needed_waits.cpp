#include "sim/advise/needed_waits.hpp"

#include "sim/advise/sites.hpp"

namespace linkcast::advise {
namespace {

bool shares_memory_with_kernels(const replay::Recording& recording) {
  const traces::Trace& trace = recording.program.trace;
  return trace.warnings.contains(traces::warning::host_memory_mapped) || !recording.host_use.kernels.empty() ||
         std::ranges::any_of(trace.ops, [](const traces::Op& op) {
           return op.migration != traces::Migration::none || op.memory == traces::HostMemory::managed;
         });
}

// By thread, and sorted: the times at which it touches a pinned buffer or hands something to another thread.
std::vector<std::vector<Nanoseconds>> find_uses(const traces::Trace& trace) {
  std::vector<std::vector<Nanoseconds>> uses(trace.threads.size());
  for (const traces::HostCopy& copy : trace.host_copies) uses[copy.thread].push_back(copy.time.start);
  for (const traces::Thread& thread : trace.threads) {
    for (const traces::Thread::Wait& wait : thread.waits) {
      if (wait.waker != none && wait.kind == traces::WaitKind::signal) uses[wait.waker].push_back(wait.signalled);
    }
  }
  for (std::vector<Nanoseconds>& times : uses) std::ranges::sort(times);
  return uses;
}

bool has_time_in(const std::vector<Nanoseconds>& sorted, Interval time) {
  const auto first = std::ranges::lower_bound(sorted, time.start);
  return first != sorted.end() && *first <= time.end;
}

}  // namespace

std::vector<bool> find_needed_waits(const replay::Recording& recording) {
  const program::Program& program = recording.program;
  const traces::Trace& trace = program.trace;
  const bool shares_memory = shares_memory_with_kernels(recording);
  std::vector<bool> needed(program.steps.size(), shares_memory);
  if (shares_memory) return needed;

  std::map<std::uint32_t, std::vector<Nanoseconds>> results;  // the ends of large downloads, by process
  for (const Index index : program.by_end) {
    const traces::Op& op = trace.ops[index];
    if (op.copy == traces::CopyKind::d2h && op.bytes > few_values_bytes)
      results[trace.streams[op.stream].process].push_back(op.time.end);
  }
  const std::vector<std::vector<Nanoseconds>> uses = find_uses(trace);
  std::vector<Nanoseconds> next_launch(trace.threads.size(), Nanoseconds::min());
  for (std::size_t index = program.steps.size(); index-- > 0;) {
    const program::Step& step = program.steps[index];
    needed[index] = has_time_in(results[trace.threads[step.thread].process], program.time_of(step)) ||
                    has_time_in(uses[step.thread], {program.time_of(step).end, next_launch[step.thread]});
    if (step.op_count > 0) next_launch[step.thread] = program.time_of(step).start;
  }
  return needed;
}

}  // namespace linkcast::advise
