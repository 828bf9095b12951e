#pragma once

#include <array>
#include <vector>

#include "traces/trace.hpp"

namespace linkcast::placement {

using Members = std::vector<Index>;

// A weighted graph that METIS cuts in two.
class CutGraph {
 public:
  CutGraph(std::size_t vertices, Index balances) : weights_(vertices * balances), balances_(balances) {}

  void weigh(Index vertex, Index balance, double weight) { weights_[vertex * balances_ + balance] = weight; }
  // The weights of repeated edges add up.
  void join(Index one, Index other, double weight) {
    arcs_.push_back({one, other, weight});
    arcs_.push_back({other, one, weight});
  }

  // Splits `members`, one for each vertex, in two. The first half gets `share` of each balance constraint. The best of
  // `tries` cuts is taken.
  std::array<Members, 2> cut(const Members& members, double share, int tries = 4) const;

 private:
  struct Arc {
    Index from = 0;
    Index to = 0;
    double weight = 0;
  };

  std::vector<Arc> sorted_arcs(std::size_t vertices) const;

  std::vector<Arc> arcs_;
  std::vector<double> weights_;
  Index balances_;
};

}  // namespace linkcast::placement
