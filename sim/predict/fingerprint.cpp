#include "sim/predict/fingerprint.hpp"

#include <boost/container_hash/hash.hpp>

namespace linkcast::predict {

// The structured bindings stop compiling when one of these types gains a field, so that none is left out by mistake.
std::uint64_t fingerprint(const graph::BuiltGraph& built) {
  std::size_t hash = 0;
  const auto add = [&hash](auto... values) { (boost::hash_combine(hash, values), ...); };
  const auto& [work, unresolved_waits, node_of_step, nccl, decided_otherwise] = built;
  for (Index node = 0; node < work.nodes().size(); ++node) {
    const auto& [recorded, op, turnaround, kind, on_link, queued, is_nccl, loads] = work.nodes()[node];
    add(recorded.start.count(), recorded.end.count(), op, turnaround.count(), kind, on_link, queued, is_nccl);
    for (const auto& [lag, to, cost_digits, cause, inferred, continues, stalled, cost_shift] : work.edges_from(node)) {
      add(lag.count(), to, cost_digits, cost_shift, cause, continues, stalled);
    }
  }
  for (const Index node : node_of_step) add(node);
  for (const auto& [op, exchange, arrival, moving, leads] : nccl) add(op, exchange, arrival, moving, leads);
  return hash;
}

}  // namespace linkcast::predict
