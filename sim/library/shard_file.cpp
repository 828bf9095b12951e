#include "sim/library/shard_file.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "sim/report/sweep.hpp"
#include "traces/input_file.hpp"

namespace linkcast::library {
namespace {

using Json = nlohmann::ordered_json;

// This allows over 2 kB for each point of the largest sweep.
constexpr std::size_t largest_shard_mebibytes = 256;

void require_sound(bool condition, const char* problem) {
  if (!condition) throw ValueError(problem);
}

Nanoseconds time_in(const Json& object, const char* key) {
  const Json& value = object.at(key);
  require_sound(value.is_number_unsigned() && value.get<std::int64_t>() >= 0, "a time is no count of nanoseconds");
  return Nanoseconds(value.get<std::int64_t>());
}

sweep::TimeRange time_range_in(const Json& object) {
  return {time_in(object, "predicted_low_ns"), time_in(object, "predicted_high_ns")};
}

sweep::BandwidthCurve::Point curve_point_in(const Json& object) {
  return {{object.at("bytes_per_second").get<double>()}, time_in(object, "predicted_ns")};
}

std::optional<sweep::LinkNeeds::Need> need_from(const Json& object) {
  if (object.is_null()) return std::nullopt;
  if (object.at("bytes_per_second").is_null()) return sweep::LinkNeeds::Need{time_in(object, "goal_ns")};
  return sweep::LinkNeeds::Need{time_in(object, "goal_ns"), curve_point_in(object), time_range_in(object)};
}

sweep::LinkNeeds needs_from(const Json& object) {
  sweep::LinkNeeds needs{object.at("what_if").get<std::string>(), curve_point_in(object),
                         time_in(object, "infinite_link_ns"), need_from(object.at("knee")),
                         need_from(object.at("target"))};
  needs.near_best = need_from(object.value("near_best", Json()));
  for (const Json& system : object.at("systems")) {
    const sweep::BandwidthCurve::Point point = curve_point_in(system);
    models::Figure<Bandwidth> rate{point.bandwidth};
    for (const models::Origin origin : {models::Origin::measured, models::Origin::published}) {
      if (system.at("origin").get<std::string>() == to_string(origin)) rate.origin = origin;
    }
    needs.systems.push_back({system.at("name").get<std::string>(), rate, point.time});
  }
  if (object.contains("limit")) {
    const Json& limit = object.at("limit");
    const sweep::BandwidthCurve::Point end = curve_point_in(limit);
    needs.limit = sweep::BandwidthCurve::Limit{
        {limit.at("link").get<std::string>(), end.bandwidth, limit.at("cause").get<std::string>()}, end.time};
  }
  needs.link = {.key = object.value("link", needs.link.key), .lanes = object.value("lanes", 1)};
  const auto& roles = sweep::MachineLink::role_names;
  const auto role = std::ranges::find(roles, object.value("link_kind", std::string(roles.front())));
  require_sound(role != roles.end(), "a link is of no known kind");
  needs.link.role = static_cast<sweep::MachineLink::Role>(role - roles.begin());
  return needs;
}

sweep::LinkNeeds all_needs_from(const Json& object) {
  sweep::LinkNeeds needs = needs_from(object);
  if (object.contains("other_links")) {
    for (const Json& other : object.at("other_links")) needs.other_links.push_back(needs_from(other));
  }
  if (object.contains("all_links_infinite_ns")) needs.floor_of_all_links = time_in(object, "all_links_infinite_ns");
  return needs;
}

std::optional<sweep::PointPrice> price_from(const Json& point) {
  if (!point.contains("price_per_hour")) return std::nullopt;
  return sweep::PointPrice{
      point.at("price_per_hour").get<double>(),

      time_in(point, "priced_ns"),
      point.contains("priced_step_ns") ? std::optional(time_in(point, "priced_step_ns")) : std::nullopt,
      point.value("priced_work", 1.0), !point.value("priced_gpu_too_small", false)};
}

std::optional<sweep::OwnGpuRun> own_gpu_from(const Json& point) {
  if (!point.contains("own_gpu")) return std::nullopt;
  return sweep::OwnGpuRun{point.at("own_gpu").get<std::string>(), time_in(point, "own_gpu_ns")};
}

sweep::SweepPoint sweep_point_from(const Json& object) {
  const auto index = object.at("index").get<std::size_t>();
  if (object.contains("error")) return {.index = index, .error = object.at("error").get<std::string>()};
  return {
      index,
      time_in(object, "predicted_ns"),
      {object.at("upload_bytes_per_second").get<double>()},
      object.at("upload_origin").get<std::string>(),
      object.contains("predicted_low_ns") ? std::optional(time_range_in(object)) : std::nullopt,
      {},
      object.contains("same_data_baseline_ns") ? std::optional(time_in(object, "same_data_baseline_ns")) : std::nullopt,
      price_from(object),
      own_gpu_from(object),
      object.contains("cached_share") ? std::optional(object.at("cached_share").get<double>()) : std::nullopt};
}

sweep::Sweep sweep_from(const Json& root) {
  sweep::Sweep sweep{.study = root.at("study").get<std::string>(),
                     .shard = {root.at("shard").get<std::size_t>(), root.at("shards").get<std::size_t>()},
                     .measured = time_in(root, "measured_ns"),
                     .replayed = time_in(root, "replayed_ns"),
                     .baseline = time_in(root, "baseline_ns"),
                     .source = root.at("from").get<std::string>(),
                     .source_stated = root.at("from_stated").get<bool>(),
                     .fixed = root.at("fixed").get<std::string>()};
  if (!root.at("target_ns").is_null()) sweep.target = time_in(root, "target_ns");
  if (root.contains("currency")) sweep.currency = root.at("currency").get<std::string>();
  for (const Json& factor : root.at("factors")) {
    std::vector<std::string> values;
    for (const Json& value : factor.at("values")) values.push_back(value.get<std::string>());
    sweep.factors.emplace_back(factor.at("name").get<std::string>(), std::move(values));
  }
  for (const Json& point : root.at("points")) sweep.points.push_back(sweep_point_from(point));
  for (const Json& needs : root.at("needs")) sweep.needs.push_back(all_needs_from(needs));
  for (const Json& assumption : root.at("assumptions")) sweep.assumptions.insert(assumption.get<std::string>());
  if (root.contains("notes")) root.at("notes").get_to(sweep.notes);
  for (const auto& [name, count] : root.at("warnings").items()) sweep.warnings[name] = count.get<std::uint64_t>();
  if (root.contains("warning_details")) root.at("warning_details").get_to(sweep.warning_details);

  const std::size_t size = sweep::count_points(sweep.factors);
  const sweep::Shard& shard = sweep.shard;
  require_sound(!sweep.factors.empty() && shard.number >= 1 && shard.number <= shard.count && shard.count <= size,
                "its number does not fit its grid");
  require_sound(std::ranges::equal(sweep.points, shard.points(size), {}, &sweep::SweepPoint::index),
                "it does not hold exactly its own points");
  return sweep;
}

program::Phases phases_from(const Json& list) {
  program::Phases phases;
  for (const Json& phase : list) {
    phases.whole.end = time_in(phase, "end_ns");
    if (phase.at("name").get<std::string>() != program::steady_phase) continue;
    phases.steady.host = {time_in(phase, "start_ns"), phases.whole.end};
    phases.steady_end = phases.whole.end;
  }
  return phases;
}

program::ByPhase<sweep::Sweep> sweeps_from(const Json& root) {
  program::ByPhase<sweep::Sweep> sweeps{sweep_from(root)};
  const auto text_in = [&](const char* key) {
    return root.contains(key) && root.at(key).is_string() ? root.at(key).get<std::string>() : "";
  };
  sweeps.recording = {text_in("trace"), text_in("gpu_name")};
  if (root.contains("steady")) sweeps.steady = {phases_from(root.at("phases")), sweep_from(root.at("steady"))};
  return sweeps;
}

}  // namespace

program::ByPhase<sweep::Sweep> read_shard(const std::string& path) {
  constexpr std::size_t chunk = std::size_t{1} << 20;
  traces::InputFile file(path);
  std::string text;
  for (std::string_view bytes = file.peek(chunk); !bytes.empty(); bytes = file.peek(chunk)) {
    if (text.size() >= largest_shard_mebibytes * chunk) {
      file.fail(
          fmt::format("over {} MiB, which no shard is; give the files that --shard wrote", largest_shard_mebibytes));
    }
    text += bytes;
    file.skip(bytes.size());
  }
  text = to_utf8(text);
  if (text.find("\"sweep_format\"") == std::string::npos) {
    file.fail(fmt::format("{}; give the files that --shard wrote", text.empty() ? "empty" : "not a shard of a sweep"));
  }
  std::string format;
  try {
    const Json root = Json::parse(text);
    format = std::to_string(root.at("sweep_format").get<std::int64_t>());
    if (format == std::to_string(report::sweep_format)) return sweeps_from(root);
  } catch (const Json::parse_error& error) {
    file.fail(fmt::format("the JSON is cut short or damaged at byte {}; run this shard again", error.byte));
  } catch (const Json::exception& error) {
    const std::string_view problem = error.what();  // starts with an id, such as [json.exception.type_error.302]
    file.fail(fmt::format("the shard is damaged: {}; run it again", problem.substr(problem.find(' ') + 1)));
  } catch (const InputError& error) {
    file.fail(fmt::format("the shard is damaged: {}; run it again", error.what()));
  }
  file.fail(fmt::format("sweep_format {} is not one that this release reads; update linkcast", format));
}

}  // namespace linkcast::library
