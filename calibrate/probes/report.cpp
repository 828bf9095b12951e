#include "calibrate/probes/report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "calibrate/probes/full/tables.hpp"
#include "calibrate/probes/statistics.hpp"
#include "models/base/units.hpp"

namespace linkcast::probes {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
std::string cell(const models::Figure<T>& figure, std::string (*format)(T)) {
  if (figure.origin == models::Origin::assumed) return format(figure.value) + " (assumed)";
  return fmt::format("{} +-{}", format(figure.value), format_share(figure.spread));
}

std::string row(std::string_view label, std::string_view first, std::string_view second = {}) {
  if (second.empty()) return fmt::format("{:<21}{}\n", label, first);
  return fmt::format("{:<21}{:<22}{}\n", label, first, second);
}

std::string curve_rows(const std::string& memory, const models::PerDirection<models::Curve>& curves) {
  const auto& [up, down] = curves;
  return row(memory + " bandwidth", cell(up.bandwidth, format_bandwidth), cell(down.bandwidth, format_bandwidth)) +
         row(memory + " latency", cell(up.latency, format_duration), cell(down.latency, format_duration));
}

Json curves_json(const models::PerDirection<models::Curve>& curves) {
  Json json;
  for (const models::Direction direction : models::directions) {
    const models::Curve& curve = curves[direction];
    json[std::string(to_string(direction))] = {{"bytes_per_second", curve.bandwidth.value.bytes_per_second},
                                               {"bandwidth_spread", curve.bandwidth.spread},
                                               {"latency_ns", curve.latency.value.count()},
                                               {"latency_spread", curve.latency.spread}};
  }
  return json;
}

Json samples_json(const Survey& survey) {
  Json json = Json::array();
  for (const auto& [copy, times] : survey.copies) {
    if (times.empty()) continue;
    const Estimate time = estimate(times);
    json.push_back({{"memory", copy.memory == HostBuffer::pinned ? "pinned" : "pageable"},
                    {"both_ways", copy.traffic == Traffic::both_ways},
                    {"direction", to_string(copy.direction)},
                    {"bytes", copy.bytes},
                    {"time_ns", time.median},
                    {"spread", time.spread},
                    {"repeats", time.repeats}});
  }
  return json;
}

Json check_json(const CurveCheck& check) {
  Json sizes = Json::array();
  for (const CurveCheck::Row& size : check.rows) {
    sizes.push_back({{"direction", to_string(size.copy.direction)},
                     {"bytes", size.copy.bytes},
                     {"measured_ns", size.measured.count()},
                     {"predicted_ns", size.predicted.count()},
                     {"error", size.error()}});
  }
  return {{"median_error", check.median_error}, {"worst_error", check.worst_error}, {"sizes", sizes}};
}

Json gpus_json(const HostMachine& machine) {
  Json json = Json::array();
  const auto known = [](int number) { return number > 0 ? Json(number) : Json(); };
  for (int gpu = 0; gpu < machine.gpu_count(); ++gpu) {
    const GpuFacts& facts = machine.gpus[gpu];
    const models::Layout::Slot& slot = machine.layout.gpus[gpu];
    json.push_back({{"name", facts.name},
                    {"bus_id", facts.bus_id},
                    {"numa_node", slot.numa_node},
                    {"pcie_generation", known(slot.pcie.generation)},
                    {"pcie_width", known(slot.pcie.width)},
                    {"pcie_switch", slot.pcie_switch ? Json(*slot.pcie_switch) : Json()},
                    {"nvlink_lanes", facts.nvswitch_lanes + std::ssize(facts.nvlink_ends)},
                    {"peers", facts.peers}});
  }
  return json;
}

Json transfer_json(const Probe& probe, const Movement& transfer) {
  Json json{{"from", to_string(transfer.from)}, {"to", to_string(transfer.to)}};
  if (transfer.from.is_gpu() || transfer.to.is_gpu()) {
    json["issued_by"] =
        to_string(probe.name == Case::all_to_one ? Place{Place::Kind::peers} : Place::gpu(transfer.gpu));
  }
  return json;
}

Json probe_json(const Reading& reading) {
  const Probe& probe = reading.probe;
  Json json{{"case", to_string(probe.name)}};
  if (!probe.transfers.empty()) json.update({{"by", to_string(probe.mover)}, {"both_ways", probe.both_ways}});
  Json transfers = Json::array();
  if (reading.series.empty()) {
    json["skipped"] = probe.skipped;
    for (const Movement& transfer : probe.transfers) transfers.push_back(transfer_json(probe, transfer));
  }
  for (const Series& series : reading.series) {
    Json& transfer = transfers.emplace_back(transfer_json(probe, series.transfer));
    if (probe.name != Case::load_latency) transfer["bytes_per_second"] = series.peak().value.bytes_per_second;
    for (const auto& [bytes, time, spread, repeats] : series.samples()) {
      transfer["samples"].push_back(
          {{"bytes", bytes}, {"time_ns", time.count()}, {"spread", spread}, {"repeats", repeats}});
    }
  }
  json["transfers"] = transfers;
  return json;
}

}  // namespace

std::string to_table(const CalibrationReport& report) {
  const models::Link& link = report.system.host_link;
  const models::Host& host = report.system.host;
  std::string table = report.system.gpu + "\n\n" + row("", "host to device", "device to host");
  table += curve_rows("pinned", link.pinned);
  table += row("rate kept both ways", cell(link.both_ways.h2d, format_share), cell(link.both_ways.d2h, format_share));
  table += curve_rows("pageable", host.pageable) + "\n";
  table += row("kernel launch", cell(host.launch_latency, format_duration), "one launch call");
  table += row("sync", cell(host.sync_latency, format_duration), "what waiting for an empty kernel adds to its launch");
  if (const std::optional<CurveCheck>& check = report.check) {
    table += row("check",
                 fmt::format("median error {}, worst {}, over {} copies of sizes that the fit did not use",
                             format_share(check->median_error), format_share(check->worst_error), check->rows.size()));
  }
  table +=
      "\nA copy takes about its latency, plus its size over the bandwidth. +- is how much the repeats varied.\n"
      "Rate kept both ways is the share of its bandwidth that a direction keeps while the other is busy.\n";
  if (report.full) table += "\n" + to_tables(*report.full);
  const double seconds = report.elapsed / std::chrono::seconds(1);
  return table + fmt::format("\nWrote {} in {:.1f} s.\n", report.output_path, seconds);
}

std::string to_json(const CalibrationReport& report) {
  const models::Link& link = report.system.host_link;
  const models::Host& host = report.system.host;
  Json json{{"gpu", report.system.gpu},
            {"output", report.output_path},
            {"elapsed_ns", std::llround(report.elapsed.count())},
            {"pinned", curves_json(link.pinned)},
            {"pageable", curves_json(host.pageable)},
            {"both_ways", {{"h2d", link.both_ways.h2d.value}, {"d2h", link.both_ways.d2h.value}}},
            {"launch_latency_ns", host.launch_latency.value.count()},
            {"sync_latency_ns", host.sync_latency.value.count()},
            {"warnings", report.warnings},
            {"samples", samples_json(report.survey)}};
  if (report.check) json["check"] = check_json(*report.check);
  if (report.full) {
    json["gpus"] = gpus_json(report.full->machine);
    for (const Reading& reading : report.full->readings) json["probes"].push_back(probe_json(reading));
  }
  // A path need not be UTF-8.
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace linkcast::probes
