#pragma once

#include <array>
#include <vector>

#include "models/base/index.hpp"

namespace linkcast::placement {

using Members = std::vector<Index>;

// A weighted graph that METIS cuts in two.
class CutGraph {
 public:
  // A cut is the best of `tries`.
  CutGraph(std::size_t vertices, Index balances, int tries)
      : weights_(vertices * balances), balances_(balances), tries_(tries) {}

  void weigh(Index vertex, Index balance, double weight) { weights_[vertex * balances_ + balance] = weight; }
  // The weights of repeated edges add up.
  void join(Index one, Index other, double weight) {
    arcs_.push_back({one, other, weight});
    arcs_.push_back({other, one, weight});
  }

  // Splits `members`, one for each vertex, in two. The first half gets `share` of each balance constraint.
  std::array<Members, 2> cut(const Members& members, double share) const;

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
  int tries_;
};

}  // namespace linkcast::placement
