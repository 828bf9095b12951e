#include "sim/graph/work_graph.hpp"

#include <array>
#include <cassert>
#include <cstring>
#include <numeric>
#include <utility>

#include "models/base/large_tables.hpp"
#include "models/base/pipeline.hpp"

namespace linkcast::graph {
namespace {

// Moves each edge to its place, one half of it at a time. A second table of whole edges would set the peak of memory,
// and swapping in place would make each move wait for the one before.
void permute(std::span<Edge> edges, std::span<const Index> places) {
  using Half = std::array<std::byte, sizeof(Edge) / 2>;
  std::vector<Half> moved = make_table<Half>(edges.size());
  for (const std::size_t offset : {std::size_t{0}, sizeof(Half)}) {
    const auto half_of = [&](std::size_t edge) { return reinterpret_cast<std::byte*>(&edges[edge]) + offset; };
    for_each_row(edges.size(),
                 [&](std::size_t edge) { std::memcpy(&moved[places[edge]], half_of(edge), sizeof(Half)); });
    for_each_row(edges.size(), [&](std::size_t edge) { std::memcpy(half_of(edge), &moved[edge], sizeof(Half)); });
  }
}

}  // namespace

// Boost's compressed sparse row graph would hold each target and each row a second time, and all edges while it sorts.
WorkGraph::WorkGraph(std::vector<Node> nodes, std::vector<Index> sources, std::vector<Edge> edges, BusyTime stalls)
    : nodes_(std::move(nodes)),
      edges_(std::move(edges)),
      rows_(make_table<Index>(nodes_.size() + 1)),
      stalls_(std::move(stalls)) {
  for_each_row(edges_.size(), [&](std::size_t edge) {
    assert(sources[edge] < edges_[edge].to && edges_[edge].to < nodes_.size());
    edges_[edge].to_link = nodes_[edges_[edge].to].on_link;
  });
  for (const Index source : sources) ++rows_[source];
  std::partial_sum(rows_.begin(), rows_.end(), rows_.begin());
  const bool is_sorted = std::ranges::is_sorted(sources);
  std::vector<Index>& places = sources;
  for (std::size_t edge = sources.size(); edge-- > 0;) places[edge] = --rows_[sources[edge]];
  if (!is_sorted) permute(edges_, places);
}

}  // namespace linkcast::graph
