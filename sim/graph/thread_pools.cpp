#include "sim/graph/thread_pools.hpp"

namespace linkcast {
namespace {

struct Process {
  Index latest_step = none;
  Index last_op = none;  // of those launched so far, the one that ends last
};

bool is_awaited(const Program& program, Stance stance, const Op& op, const Step& step) {
  return program.trace.calls[op.call].thread != step.thread || op.copy == CopyKind::d2h ||
         (stance == Stance::tight && op.crosses_host_link());
}

}  // namespace

void add_pool_handoffs(const Program& program, Stance stance, HostWaits& waits) {
  if (stance == Stance::loose) return;
  const Trace& trace = program.trace;
  std::map<std::uint32_t, Process> processes;
  for (Index index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    Process& process = processes[trace.threads[step.thread].process];
    if (process.latest_step != none) {
      const Step& before = program.steps[process.latest_step];
      Nanoseconds released = before.time.end;
      const Op* last = process.last_op == none ? nullptr : &trace.ops[process.last_op];
      const bool after_op = last != nullptr && last->time.end > released && last->time.end <= step.time.start &&
                            is_awaited(program, stance, *last, step);
      if (after_op) released = last->time.end;
      // Calls that overlap come from threads that really do run side by side.
      if (released <= step.time.start && (after_op || before.thread != step.thread)) {
        HostWait& wait = waits[index];
        wait.released_by = process.latest_step;
        wait.released_by_op = after_op ? process.last_op : none;
        // Behind a loader's wait, the release is followed only by the work around the request.
        if (wait.item_ready)
          wait.after_release = std::max(Nanoseconds(0), wait.own_work - (released - before.time.end));
        wait.own_work = {};
      }
    }
    process.latest_step = index;
    for (const Index op : program.ops_of(step)) {
      if (process.last_op == none || trace.ops[op].time.end > trace.ops[process.last_op].time.end) process.last_op = op;
    }
  }
}

}  // namespace linkcast
