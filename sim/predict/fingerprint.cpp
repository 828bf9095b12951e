#include "sim/predict/fingerprint.hpp"

#include <bit>

namespace linkcast::predict {

// The structured bindings stop compiling when one of these types gains a field, so that none is left out by mistake.
std::uint64_t fingerprint(const graph::BuiltGraph& built) {
  std::uint64_t hash = 0;
  // Each value has a multiplier of its own, so that a row's values are mixed side by side and not one after another.
  const auto add = [&hash](auto... values) {
    constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
    std::uint64_t multiplier = 1;
    std::uint64_t row = 0;
    ((row += static_cast<std::uint64_t>(values) * (multiplier *= golden)), ...);
    hash = std::rotl((hash ^ row) * golden, 31);
  };
  const auto& [work, unresolved_waits, node_of_step, nccl, decided_otherwise] = built;
  for (Index node = 0; node < work.nodes().size(); ++node) {
    const auto& [recorded, op, turnaround, kind, on_link, queued, is_nccl, loads] = work.nodes()[node];
    add(recorded.start.count(), recorded.end.count(), op, turnaround.count(), kind, on_link, queued, is_nccl);
    for (const auto& [lag, to, cost_digits, cause, inferred, continues, stalled, to_link, cost_shift] :
         work.edges_from(node)) {
      add(lag.count(), to, cost_digits, cost_shift, cause, continues, stalled);
    }
  }
  for (const Index node : node_of_step) add(node);
  for (const auto& [op, exchange, arrival, moving, leads] : nccl) add(op, exchange, arrival, moving, leads);
  return hash;
}

}  // namespace linkcast::predict
