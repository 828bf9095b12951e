#include "sim/graph/work_graph.hpp"

#include <cassert>
#include <numeric>
#include <utility>

#include "models/base/large_tables.hpp"

namespace linkcast::graph {
namespace {

// Moves each edge to its place without a second table. Every swap puts one edge where it belongs. Following a cycle of
// the permutation makes each cache miss wait for the one before, so sweeps of independent swaps come first, each of
// which places at least half of the edges that are left.
void permute(std::span<Edge> edges, std::span<Index> places) {
  constexpr int sweeps = 4;
  const auto send_off = [&](Index at) {
    const Index place = places[at];
    std::swap(edges[at], edges[place]);
    std::swap(places[at], places[place]);
  };
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (Index at = 0; at < places.size(); ++at) send_off(at);
  }
  for (Index at = 0; at < places.size(); ++at) {
    while (places[at] != at) send_off(at);
  }
}

}  // namespace

// Boost's compressed sparse row graph would hold each target and each row a second time, and all edges while it sorts.
WorkGraph::WorkGraph(std::vector<Node> nodes, std::vector<Index> sources, std::vector<Edge> edges, BusyTime stalls)
    : nodes_(std::move(nodes)),
      edges_(std::move(edges)),
      rows_(make_table<Index>(nodes_.size() + 1)),
      stalls_(std::move(stalls)) {
  for (Index edge = 0; edge < sources.size(); ++edge) {
    assert(sources[edge] < edges_[edge].to && edges_[edge].to < nodes_.size());
    ++rows_[sources[edge]];
  }
  std::partial_sum(rows_.begin(), rows_.end(), rows_.begin());
  const bool is_sorted = std::ranges::is_sorted(sources);
  std::vector<Index>& places = sources;
  for (std::size_t edge = sources.size(); edge-- > 0;) places[edge] = --rows_[sources[edge]];
  if (!is_sorted) permute(edges_, places);
}

}  // namespace linkcast::graph
