#include "traces/ranks/kernel_calls.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "models/base/parallel.hpp"

namespace linkcast::traces {
namespace {

using NcclCall = References::Nccl;
using NcclCalls = std::vector<NcclCall>;

bool can_carry_out(const KernelRole& role, CollectiveOperation operation) {
  if (role.operation == CollectiveOperation::unknown) {
    return role.is_of_nccl && (is_message(operation) || operation == CollectiveOperation::all_to_all);
  }
  return operation == role.operation || (role.joins_broadcasts && operation == CollectiveOperation::broadcast);
}

// PyTorch describes a call up to three times: on its operator, on an annotation inside that, and on the kernel. This
// takes the description that says most.
bool take_enclosing_call(Nanoseconds launch, NcclCalls& pending, CalledKernel& kernel) {
  const auto worth = [](const NcclCall& call) { return std::pair(call.record.group_size > 0, call.record.bytes > 0); };
  const NcclCall* best = nullptr;
  std::int32_t peer = -1;
  for (const NcclCall& call : pending) {
    const CollectiveOperation operation = call.record.operation;
    const bool fits = kernel.role.is_of_nccl ? operation != CollectiveOperation::unknown
                                             : !kernel.role.is_barrier && can_carry_out(kernel.role, operation);
    if (call.record.time.end < launch || !fits) continue;
    if (best == nullptr || worth(call) >= worth(*best)) best = &call;
    if (peer < 0) peer = call.record.peer;
  }
  if (best == nullptr) return false;
  NcclRecord& taken = kernel.calls.emplace_back(*best).record;
  if (taken.peer < 0) taken.peer = peer;
  pending.clear();
  return true;
}

// Calls between ncclGroupStart and ncclGroupEnd have returned before their kernel is launched. Those that do not fit it
// ran no kernel, as in a group of one rank.
void take_returned_calls(Nanoseconds launch, NcclCalls& pending, CalledKernel& kernel) {
  std::optional<NcclCall> unnamed;
  std::erase_if(pending, [&](const NcclCall& call) {
    if (!kernel.role.is_of_nccl) return call.record.time.end < launch;
    if (call.record.time.end >= launch) unnamed = call;
    if (!can_carry_out(kernel.role, call.record.operation)) return true;
    if (!kernel.calls.empty()) {
      if (call.record.time.end <= kernel.calls.back().record.time.end) return true;  // inside the call before
      if (call.group != kernel.calls.front().group) return false;
    }
    kernel.calls.push_back(call);
    return true;
  });
  // A call of an unknown operation still tells the group.
  if (kernel.calls.empty() && unnamed) kernel.calls.push_back(*unnamed);
}

// By thread, when its outermost ncclGroupStart began and its ncclGroupEnd returned. A call that has launched nothing by
// the next of these never will: its group has one rank, or it went into a CUDA graph.
std::vector<std::vector<Nanoseconds>> find_group_bounds(const Trace& trace) {
  std::vector<std::vector<Nanoseconds>> bounds(trace.threads.size());
  std::vector<int> depths(bounds.size());
  for (const Range& range : trace.ranges) {
    const std::string_view name = trace.names[range.name];
    int& depth = depths[range.thread];
    if (name == "ncclGroupStart" && depth++ == 0) bounds[range.thread].push_back(range.time.start);
    if (name == "ncclGroupEnd" && (depth = std::max(depth - 1, 0)) == 0) bounds[range.thread].push_back(range.time.end);
  }
  return bounds;
}

class CallFinder {
 public:
  CallFinder(const Trace& trace, std::span<const NcclCall> calls) : trace_(trace), threads_(trace.threads.size()) {
    for (const NcclCall& call : calls) {
      if (call.thread == none) continue;
      threads_[call.thread].calls.push_back(call);
      if (call.record.correlation == 0) starts_[call.process].emplace_back(call.record.time.start, call.thread);
    }
    for (auto& [process, starts] : starts_) std::ranges::sort(starts);
  }

  // A communicator that does not block launches from a thread of its own, for the thread that called last.
  void add(CalledKernel& kernel) {
    const Index index = trace_.ops[kernel.op].call;
    if (index == none || trace_.calls[index].kind == CallKind::graph_launch) return;
    const Call& launch = trace_.calls[index];
    if (!threads_[launch.thread].calls.empty() || !kernel.role.is_of_nccl) {
      return threads_[launch.thread].launches.push_back({index, launch.time.start, &kernel});
    }
    const auto& starts = starts_[trace_.threads[launch.thread].process];
    const auto after = std::ranges::upper_bound(starts, std::pair(launch.time.start, none));
    if (after != starts.begin()) threads_[after[-1].second].launches.push_back({index, after[-1].first, &kernel});
  }

  void give_calls() {
    const std::vector<std::vector<Nanoseconds>> bounds = find_group_bounds(trace_);
    parallel_for(threads_.size(), usable_cores(), {},
                 [&](std::size_t thread) { give_calls(threads_[thread], bounds[thread]); });
  }

 private:
  struct Launch {
    Index call = 0;
    Nanoseconds asked{};  // a moment within the call or group that asked for it
    CalledKernel* kernel = nullptr;
  };
  struct Caller {
    NcclCalls calls;
    std::vector<Launch> launches;
  };

  void give_calls(Caller& thread, const std::vector<Nanoseconds>& bounds) const {
    std::ranges::stable_sort(thread.calls, {}, [](const NcclCall& call) {
      return std::pair(call.record.time.start, -call.record.time.end);
    });
    std::ranges::stable_sort(thread.launches, {}, &Launch::call);
    NcclCalls pending;
    auto next = thread.calls.begin();
    std::vector<CalledKernel*> together;  // launched with no call in between
    for (const Launch& launch : thread.launches) {
      const Nanoseconds time = trace_.calls[launch.call].time.start;
      for (; next != thread.calls.end() && next->record.time.start <= time; ++next) {
        share_calls(std::exchange(together, {}));
        pending.push_back(*next);
      }
      if (const auto after = std::ranges::lower_bound(bounds, launch.asked); after != bounds.begin()) {
        std::erase_if(pending, [&](const NcclCall& call) { return call.record.time.end < after[-1]; });
      }
      if (take_enclosing_call(time, pending, *launch.kernel)) continue;
      take_returned_calls(time, pending, *launch.kernel);
      if (launch.kernel->role.is_of_nccl) together.push_back(launch.kernel);
    }
    share_calls(together);
  }

  // A thread that drives several ranks calls once for each in one group, and the calls do not say for which. A
  // collective has one size on all of them, but a send cannot be placed.
  void share_calls(const std::vector<CalledKernel*>& kernels) const {
    if (kernels.empty() || kernels.front()->calls.empty()) return;
    const auto rank_of = [&](const CalledKernel* kernel) { return trace_.streams[trace_.ops[kernel->op].stream].rank; };
    std::set<Index> ranks;
    const auto end = std::ranges::find_if(kernels, [&](const CalledKernel* kernel) {
      return kernel->role.operation != kernels.front()->role.operation || !ranks.insert(rank_of(kernel)).second;
    });
    if (ranks.size() == 1) return;
    NcclCalls calls = kernels.front()->calls;
    if (std::ranges::any_of(calls, [](const NcclCall& call) { return is_message(call.record.operation); }))
      calls.clear();
    for (auto kernel = kernels.begin(); kernel != end; ++kernel) {
      (*kernel)->calls = calls;
      (*kernel)->sharers = static_cast<std::uint32_t>(ranks.size());
    }
  }

  const Trace& trace_;
  std::vector<Caller> threads_;
  std::map<std::uint32_t, std::vector<std::pair<Nanoseconds, Index>>> starts_;  // by process: its calls, with threads
};

}  // namespace

void find_kernel_calls(const Trace& trace, std::span<const References::Nccl> calls, std::span<CalledKernel> kernels) {
  CallFinder finder(trace, calls);
  for (CalledKernel& kernel : kernels) finder.add(kernel);
  finder.give_calls();
}

}  // namespace linkcast::traces
