#include "sim/graph/launch_queue.hpp"

#include <map>

#include "models/base/statistics.hpp"

namespace linkcast::graph {
namespace {

constexpr std::size_t queue_depth = 1021;  // launches that a stream accepted on H100 before the next one blocked
// A slow call with fewer ops than this ahead of it is slow for some other reason.
constexpr std::size_t least_depth = queue_depth / 16;

}  // namespace

LaunchQueue::LaunchQueue(const Draft& draft, const Streams& streams)
    : draft_(draft), streams_(streams), own_cost_(draft.program.trace.names.size()) {
  std::map<traces::NameId, std::vector<Nanoseconds>> lengths;
  for (const program::Step& step : draft.program.steps) {
    lengths[draft.program.call_of(step).name].push_back(draft_.program.time_of(step).length());
  }
  // Estimate each function's unblocked cost. Once the queue is full nearly all calls block, so also look at the first
  // calls, which find it empty.
  for (auto& [name, all] : lengths) {
    std::vector<Nanoseconds> first = all;
    first.resize(std::min(first.size(), least_depth));
    own_cost_[name] = std::min(quantile(std::move(all), 0.1), quantile(std::move(first), 0.1));
  }
}

std::size_t LaunchQueue::ended_by(Index stream, Nanoseconds time) const {
  const std::span<const Index> ops = streams_.history(stream);
  return std::ranges::partition_point(ops, [&](Index node) { return draft_.end_of(node) <= time; }) - ops.begin();
}

Index LaunchQueue::released_by(const program::Step& step, Index stream) const {
  if (draft_.program.time_of(step).length() <= 2 * own_cost(step)) return none;
  const std::span<const Index> ops = streams_.history(stream);
  const std::size_t ended = ended_by(stream, draft_.program.time_of(step).end);
  if (ended == 0 || ops.size() - ended < least_depth) return none;
  return draft_.end_of(ops[ended - 1]) > draft_.program.time_of(step).start ? ops[ended - 1] : none;
}

Index LaunchQueue::makes_room(const program::Step& step, Index stream) const {
  const std::span<const Index> ops = streams_.history(stream);
  if (ops.size() < queue_depth) return none;
  // CUDA graphs and CUDA_SCALE_LAUNCH_QUEUES allow a deeper queue. The recording then shows the op ending after the
  // call.
  const Index oldest = ops[ops.size() - queue_depth];
  return draft_.end_of(oldest) <= draft_.program.time_of(step).start ? oldest : none;
}

}  // namespace linkcast::graph
