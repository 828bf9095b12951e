#include "sim/graph/work_graph.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/iterator/counting_iterator.hpp>
#include <boost/iterator/transform_iterator.hpp>
#include <cassert>

namespace linkcast::graph {

using Rows =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Edge, boost::no_property, Index, Index>;

// Boost can also sort the edges in place, but there each move waits for the cache miss of the one before.
struct WorkGraph::Storage {
  template <class Ends>
  Storage(Ends ends_of, const std::vector<Edge>& edges, Index nodes)
      : rows(boost::edges_are_unsorted_multi_pass,
             boost::make_transform_iterator(boost::counting_iterator<Index>(0), ends_of),
             boost::make_transform_iterator(boost::counting_iterator<Index>(static_cast<Index>(edges.size())), ends_of),
             edges.begin(), nodes) {}

  Rows rows;
};

WorkGraph::WorkGraph(std::vector<Node> nodes, std::vector<Index> sources, std::vector<Edge> edges, BusyTime stalls)
    : nodes_(std::move(nodes)), stalls_(std::move(stalls)) {
  const auto ends_of = [&](Index edge) {
    assert(sources[edge] < edges[edge].to && edges[edge].to < nodes_.size());
    return std::pair(sources[edge], edges[edge].to);
  };
  storage_ = std::make_unique<Storage>(ends_of, edges, static_cast<Index>(nodes_.size()));
  sources = std::vector<Index>();
  edges = std::vector<Edge>();
  const Rows& rows = storage_->rows;
  rows_.resize(nodes_.size() + 1);
  for (Index node = 0; node < nodes_.size(); ++node) rows_[node + 1] = rows_[node] + boost::out_degree(node, rows);
  if (rows_.back() == 0) return;
  // A compressed sparse row graph keeps its edges in one array, ordered by source.
  edges_ = {&rows[boost::edge_from_index(Index{0}, rows)], rows_.back()};
  assert(&edges_.back() == &rows[boost::edge_from_index(rows_.back() - 1, rows)]);
}

WorkGraph::WorkGraph(WorkGraph&&) noexcept = default;
WorkGraph::~WorkGraph() = default;

}  // namespace linkcast::graph
