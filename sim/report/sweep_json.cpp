#include <nlohmann/json.hpp>

#include "sim/report/json.hpp"
#include "sim/report/phases_json.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::report {
namespace {

using Json = nlohmann::ordered_json;

void add_time_range(const sweep::TimeRange& range, Json& object) {
  object["predicted_low_ns"] = range.low.count();
  object["predicted_high_ns"] = range.high.count();
}

Json point_as_json(const sweep::Sweep& sweep, const sweep::SweepPoint& point) {
  Json object{{"index", point.index}};
  const std::vector<std::size_t> levels = sweep::levels_at(sweep.factors, point.index);
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const sweep::Factor& factor = sweep.factors[index];
    object["values"][factor.column()] =
        factor.numbers.empty() ? Json(factor.values[levels[index]]) : Json(factor.numbers[levels[index]]);
  }
  if (!point.error.empty()) {
    object["error"] = point.error;
    return object;
  }
  object["predicted_ns"] = point.time.count();
  if (point.range) add_time_range(*point.range, object);
  object["speedup"] = sweep.speedup(point.time);
  if (point.same_data_baseline) {
    object["same_data_baseline_ns"] = point.same_data_baseline->count();
    object["same_data_speedup"] = sweep.same_data_speedup(point);
  }
  object["upload_bytes_per_second"] = point.upload_rate.bytes_per_second;
  object["upload_origin"] = point.upload_origin;
  if (point.cached_share) object["cached_share"] = *point.cached_share;
  if (point.own_gpu) {
    object["own_gpu"] = point.own_gpu->gpu;
    object["own_gpu_ns"] = point.own_gpu->time.count();
  }
  if (const std::optional<sweep::PointPrice>& price = point.price) {
    object["price_per_hour"] = price->per_hour;
    object["price_per_run"] = price->of_run();
    object["priced_ns"] = price->time.count();
    if (point.own_gpu) object["priced_gpu"] = point.own_gpu->gpu;
    if (price->step) object["priced_step_ns"] = price->step->count();
    if (price->step) object["price_per_1000_steps"] = price->of_1000_steps();
    object["priced_work"] = price->work;
    object["priced_gpu_too_small"] = !price->fits;
  }
  return object;
}

Json need_as_json(const sweep::LinkNeeds& needs, const std::optional<sweep::LinkNeeds::Need>& need) {
  if (!need) return nullptr;
  Json object{{"goal_ns", need->goal.count()}, {"bytes_per_second", nullptr}, {"reached_by", Json::array()}};
  for (const sweep::BandwidthCurve::OnSystem& system : needs.systems) {
    if (system.time <= need->goal) object["reached_by"].push_back(system.name);
  }
  if (!need->least) return object;
  object["bytes_per_second"] = need->least->bandwidth.bytes_per_second;
  object["predicted_ns"] = need->least->time.count();
  add_time_range(need->range, object);
  return object;
}

Json needs_as_json(const sweep::LinkNeeds& needs) {
  Json object{{"what_if", needs.change},
              {"link", needs.link.key},
              {"link_kind", needs.link.role_name()},
              {"lanes", needs.link.lanes},
              {"bytes_per_second", needs.start.bandwidth.bytes_per_second},
              {"predicted_ns", needs.start.time.count()},
              {"infinite_link_ns", needs.floor.count()},
              {"knee", need_as_json(needs, needs.knee)},
              {"near_best", need_as_json(needs, needs.near_best)},
              {"target", need_as_json(needs, needs.target)},
              {"systems", Json::array()}};
  for (const sweep::BandwidthCurve::OnSystem& system : needs.systems) {
    object["systems"].push_back({{"name", system.name},
                                 {"bytes_per_second", system.rate.value.bytes_per_second},
                                 {"origin", to_string(system.rate.origin)},
                                 {"predicted_ns", system.time.count()}});
  }
  if (const std::optional<sweep::BandwidthCurve::Limit>& limit = needs.limit) {
    object["limit"] = {{"link", limit->by.link},
                       {"bytes_per_second", limit->by.share.bytes_per_second},
                       {"cause", limit->by.cause},
                       {"predicted_ns", limit->time.count()}};
  }
  for (const sweep::LinkNeeds& other : needs.other_links) object["other_links"].push_back(needs_as_json(other));
  if (needs.floor_of_all_links) object["all_links_infinite_ns"] = needs.floor_of_all_links->count();
  return object;
}

Json sweep_as_json(const sweep::Sweep& sweep, const sweep::Sensitivity& ranking) {
  Json root{{"sweep_format", sweep_format},          {"study", sweep.study},
            {"shard", sweep.shard.number},           {"shards", sweep.shard.count},
            {"measured_ns", sweep.measured.count()}, {"replayed_ns", sweep.replayed.count()},
            {"baseline_ns", sweep.baseline.count()}, {"from", sweep.source},
            {"from_stated", sweep.source_stated},    {"fixed", sweep.fixed}};
  root["target_ns"] = sweep.target ? Json(sweep.target->count()) : Json();
  if (sweep.currency) root["currency"] = *sweep.currency;
  for (const char* list : {"factors", "points", "needs", "ranking", "assumptions"}) root[list] = Json::array();
  for (const sweep::Factor& factor : sweep.factors) {
    root["factors"].push_back({{"name", factor.name}, {"values", factor.values}});
  }
  for (const sweep::SweepPoint& point : sweep.points) root["points"].push_back(point_as_json(sweep, point));
  for (const sweep::LinkNeeds& needs : sweep.needs) root["needs"].push_back(needs_as_json(needs));
  for (const std::string& assumption : sweep.assumptions) root["assumptions"].push_back(assumption);
  for (const sweep::Sensitivity::Term& term : ranking.terms) {
    root["ranking"].push_back({{"factors", term.factors},
                               {"share", term.share},
                               {"spearman", term.spearman ? Json(*term.spearman) : Json()}});
  }
  if (!sweep.notes.empty()) root["notes"] = sweep.notes;
  root["warnings"] = sweep.warnings;
  root["warning_details"] = sweep.warning_details;
  return root;
}

}  // namespace

std::string to_json_text(const sweep::Sweep& sweep, const sweep::Sensitivity& ranking) {
  return to_json_text(sweep_as_json(sweep, ranking));
}

std::string to_json_text(const program::ByPhase<RankedSweep>& sweeps) {
  return to_json_text(with_phases(sweeps, [](RankedSweep one) { return sweep_as_json(*one.sweep, *one.ranking); }));
}

}  // namespace linkcast::report
