#include "sim/graph/work_graph.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <cassert>

namespace linkcast {

using Rows =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Edge, boost::no_property, Index, Index>;

struct WorkGraph::Storage {
  Rows rows;
};

WorkGraph::WorkGraph(std::vector<Node> nodes, std::vector<Edge> edges) : nodes_(std::move(nodes)) {
  std::vector<std::pair<Index, Index>> ends;
  ends.reserve(edges.size());
  for (const Edge& edge : edges) {
    assert(edge.from < edge.to && edge.to < nodes_.size());
    ends.emplace_back(edge.from, edge.to);
  }
  storage_.reset(new Storage{// NOLINT(modernize-make-unique): the graph has no move constructor to go through
                             Rows(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), edges.begin(),
                                  static_cast<Index>(nodes_.size()))});
}

WorkGraph::WorkGraph(WorkGraph&&) noexcept = default;
WorkGraph::~WorkGraph() = default;

// The rows keep their edges in one array, ordered by source.
std::span<const Edge> WorkGraph::edges() const {
  const Rows& rows = storage_->rows;
  if (num_edges(rows) == 0) return {};
  return {&rows[*boost::edges(rows).first], num_edges(rows)};
}

std::span<const Edge> WorkGraph::edges_from(Index node) const {
  const Rows& rows = storage_->rows;
  if (out_degree(node, rows) == 0) return {};
  return {&rows[*out_edges(node, rows).first], out_degree(node, rows)};
}

}  // namespace linkcast
