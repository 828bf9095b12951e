#include "sim/library/installed/boundary.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::installed {

ProgressCallback to_callback(const ProgressHandler& progress) {
  if (!progress) return {};
  return [&progress](std::size_t done, std::size_t all) {
    try {
      progress(done, all);
    } catch (...) {
      throw CallerException{std::current_exception()};
    }
  };
}

library::SweepRequest to_request(const std::vector<std::string>& vary, const GridOptions& options) {
  return {.vary = vary,
          .target = if_given(options.target),
          .shard = if_given(options.shard),
          .threads = options.threads == 0 ? std::nullopt : std::optional(std::to_string(options.threads)),
          .all_ranges = options.all_ranges};
}

SweptGrid to_grid(const sweep::Sweep& sweep, const sweep::Sensitivity& ranking) {
  SweptGrid grid{.assumptions = {sweep.assumptions.begin(), sweep.assumptions.end()},
                 .warnings = to_public(sweep.warnings)};
  for (const sweep::Factor& factor : sweep.factors) grid.factors.push_back(factor.name);
  for (const sweep::SweepPoint& swept : sweep.points) {
    SweptGrid::Point point{.predicted = swept.time, .error = swept.error};
    const std::vector<std::size_t> levels = sweep::levels_at(sweep.factors, swept.index);
    for (std::size_t at = 0; at < levels.size(); ++at) point.values.push_back(sweep.factors[at].values[levels[at]]);
    if (swept.range) {
      point.low = swept.range->low;
      point.high = swept.range->high;
    }
    if (swept.price) point.price_per_run = swept.price->of_run();
    grid.points.push_back(std::move(point));
  }
  for (const sweep::Sensitivity::Term& term : ranking.terms) grid.ranking.push_back({term.factors, term.share});
  if (sweep.shard.count == 1) grid.svg = report::to_svg(sweep);
  return grid;
}

SweptGrid to_public(const program::ByPhase<library::SweepResult>& results) {
  const library::SweepResult& result = results.whole;
  SweptGrid grid = to_grid(result.sweep, result.ranking);
  grid.json = report::to_json_text(library::for_report(results));
  if (result.is_whole()) grid.csv = report::to_csv(result.sweep);
  return grid;
}

}  // namespace linkcast::installed

namespace linkcast::inline v1 {

SweptGrid merge_shards(const std::vector<std::string>& files) {
  return installed::with_public_errors([&] { return installed::to_public(library::merge_shards(files)); });
}

}  // namespace linkcast::inline v1
