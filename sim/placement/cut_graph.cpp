#include "sim/placement/cut_graph.hpp"

#include <metis.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "models/base/errors.hpp"

namespace linkcast::placement {
namespace {

// METIS takes weights as 32-bit integers, and adds them up.
std::vector<idx_t> to_integers(const std::vector<double>& weights) {
  const double scale = (1 << 24) / std::max(1e-9, std::accumulate(weights.begin(), weights.end(), 0.0));
  std::vector<idx_t> integers(weights.size() + 1);
  std::ranges::transform(weights, integers.begin(),
                         [scale](double weight) { return weight > 0 ? 1 + static_cast<idx_t>(weight * scale) : 0; });
  return integers;
}

}  // namespace

// A radix sort, by `to` and then by `from`.
std::vector<CutGraph::Arc> CutGraph::sorted_arcs(std::size_t vertices) const {
  const auto sorted_by = [vertices](const std::vector<Arc>& arcs, Index Arc::*end) {
    std::vector<std::size_t> next(vertices + 1);
    for (const Arc& arc : arcs) ++next[arc.*end + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<Arc> sorted(arcs.size());
    for (const Arc& arc : arcs) sorted[next[arc.*end]++] = arc;
    return sorted;
  };
  return sorted_by(sorted_by(arcs_, &Arc::to), &Arc::from);
}

std::array<Members, 2> CutGraph::cut(const Members& members, double share) const {
  std::vector<idx_t> rows(members.size() + 1);
  std::vector<idx_t> columns;
  std::vector<double> strengths;
  for (const Arc& arc : sorted_arcs(members.size())) {
    if (rows[arc.from + 1] == 0 || columns.back() != static_cast<idx_t>(arc.to)) {
      ++rows[arc.from + 1];
      columns.push_back(static_cast<idx_t>(arc.to));
      strengths.push_back(0);
    }
    strengths.back() += arc.weight;
  }
  std::partial_sum(rows.begin(), rows.end(), rows.begin());
  columns.push_back(0);  // so that METIS never gets a null pointer
  std::vector<real_t> targets(balances_, static_cast<real_t>(share));
  targets.resize(2 * targets.size(), static_cast<real_t>(1 - share));
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_NCUTS] = tries_;
  options[METIS_OPTION_UFACTOR] = 30;  // thousandths of imbalance

  auto vertices = static_cast<idx_t>(members.size());
  auto balances = static_cast<idx_t>(balances_);
  idx_t parts = 2;
  idx_t cut_weight = 0;
  std::vector<idx_t> sides(members.size());
  static std::mutex one_at_a_time;  // METIS uses the global rand()
  const std::lock_guard lock(one_at_a_time);
  if (METIS_PartGraphRecursive(&vertices, &balances, rows.data(), columns.data(), to_integers(weights_).data(), nullptr,
                               to_integers(strengths).data(), &parts, targets.data(), nullptr, options.data(),
                               &cut_weight, sides.data()) != METIS_OK) {
    throw UnanswerableError("METIS could not cut the graph; free some memory, or make the graph smaller");
  }
  std::array<Members, 2> halves;
  for (std::size_t at = 0; at < members.size(); ++at) halves[sides[at]].push_back(members[at]);
  return halves;
}

}  // namespace linkcast::placement
