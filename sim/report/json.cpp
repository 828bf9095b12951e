#include "sim/report/json.hpp"

#include <nlohmann/json.hpp>

#include "sim/report/text.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::report {
namespace {

using Json = nlohmann::ordered_json;

// As a scenario file would say it.
Json settings_of(const what_if::WhatIf& what_if) {
  Json object = Json::object();
  if (!what_if.name.empty()) object["name"] = what_if.name;
  for (const what_if::Knob& knob : what_if::knobs()) {
    const auto add = [&]<class T>(const T& value) {
      if constexpr (!std::is_same_v<T, std::monostate>) object[std::string(knob.key)] = value;
    };
    std::visit(add, knob.get(what_if));
  }
  return object;
}

}  // namespace

// Anything beyond ASCII is escaped, so that a name cannot control the terminal that shows the JSON.
std::string to_json_text(const Json& object) {
  return object.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json to_json_object(const predict::Prediction& prediction) {
  Json uncertainties = Json::array();
  for (const predict::Uncertainty& uncertainty : prediction.uncertainties) {
    uncertainties.push_back({{"name", uncertainty.name},
                             {"cause", uncertainty.cause},
                             {"remedy", uncertainty.remedy},
                             {"below_ns", uncertainty.below.count()},
                             {"above_ns", uncertainty.above.count()},
                             {"speedup_below", uncertainty.speedup_below},
                             {"speedup_above", uncertainty.speedup_above},
                             {"spread", uncertainty.spread == predict::Spread::limits ? "limits" : "readings"}});
  }
  const auto unless_quick = [&](const Json& value) { return prediction.is_quick ? Json() : value; };
  const std::optional<double> step_rate = steps_per_second(prediction);
  const auto name_of = [](const models::Gpu* gpu) { return gpu != nullptr ? Json(gpu->name) : Json(); };
  const std::optional<predict::Price>& price = prediction.price;
  const auto price_of = [&](Nanoseconds time) { return price ? Json(price->of(time)) : Json(); };
  const predict::Noise& noise = prediction.noise;
  Json object{
      {"measured_ns", prediction.measured.count()},
      {"replayed_ns", prediction.replayed.count()},
      {"baseline_ns", prediction.baseline.count()},
      {"predicted_ns", prediction.predicted.count()},
      {"predicted_low_ns", unless_quick(prediction.low.count())},
      {"predicted_high_ns", unless_quick(prediction.high.count())},
      {"speedup", prediction.speedup()},
      {"speedup_low", unless_quick(prediction.speedup_low)},
      {"speedup_high", unless_quick(prediction.speedup_high)},
      {"step_ns", prediction.step ? Json(prediction.step->count()) : Json()},
      {"steps_per_second", step_rate ? Json(*step_rate) : Json()},
      {"price_per_run", price_of(prediction.predicted)},
      {"price_per_run_low", unless_quick(price_of(prediction.low))},
      {"price_per_run_high", unless_quick(price_of(prediction.high))},
      {"price_per_1000_steps", price && prediction.step ? Json(price->of_1000_steps(*prediction.step)) : Json()},
      {"price_per_hour", price ? Json(price->per_hour) : Json()},
      {"priced_machines", price ? Json(price->machines) : Json()},
      {"price_basis", price ? Json(price->basis) : Json()},
      {"currency", price && !price->currency.empty() ? Json(price->currency) : Json()},
      {"from", prediction.source.name},
      {"from_stated", prediction.source_stated},
      {"to", prediction.target.name},
      {"recorded_gpu", name_of(prediction.recorded_gpu)},
      {"gpu", name_of(prediction.gpu)},
      {"target_gpu", name_of(prediction.target_gpu)},
      {"fits_gpu", prediction.fits_gpu ? Json(*prediction.fits_gpu) : Json()},
      {"what_if", settings_of(prediction.what_if)},
      {"inferred_edge_share", prediction.inferred_edge_share},
      {"uncertainties", uncertainties},
      {"noise", unless_quick({{"copies", noise.copies},
                              {"kernels", noise.kernels},
                              {"host", noise.host},
                              {"link_slowdown", noise.link_slowdown}})},
      {"assumptions", prediction.assumptions},
      {"warnings", prediction.warnings},
      {"warning_details", prediction.warning_details},
      {"notes", prediction.notes}};
  if (prediction.links_alone) object["links_alone_ns"] = prediction.links_alone->count();
  if (prediction.same_data) {
    const predict::Prediction compared = prediction.on_same_data();
    object["same_data_baseline_ns"] = compared.baseline.count();
    object["same_data_speedup"] = compared.speedup();
    object["same_data_speedup_low"] = unless_quick(compared.speedup_low);
    object["same_data_speedup_high"] = unless_quick(compared.speedup_high);
  }
  return object;
}

std::string to_json_text(const predict::Prediction& prediction) { return to_json_text(to_json_object(prediction)); }

}  // namespace linkcast::report
