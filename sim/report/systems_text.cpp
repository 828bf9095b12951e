#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "models/base/units.hpp"
#include "models/base/wrap.hpp"
#include "sim/report/systems.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::report {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string hanging(const std::string& label, std::string_view words) {
  constexpr std::size_t terminal_width = 116;
  return wrap_after(label, words, terminal_width);
}

// Shows figures, and numbers their sources for a list below them.
class Footnotes {
 public:
  template <class T>
  std::string cite(const std::string& value, const models::Figure<T>& figure) {
    std::string cell = value + (figure.spread > 0 ? " +-" + format_share(figure.spread) : "");
    cell += fmt::format(" {}", to_string(figure.origin));
    if (figure.source.empty()) return cell;
    const std::size_t index = std::ranges::find(sources_, figure.source) - sources_.begin();
    if (index == sources_.size()) sources_.push_back(figure.source);
    return fmt::format("{} [{}]", cell, index + 1);
  }

  std::string list() const {
    std::string text;
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      text += hanging(fmt::format("[{}] ", index + 1), sources_[index]);
    }
    return text.empty() ? text : "\n" + text;
  }

 private:
  std::vector<std::string> sources_;
};

class FigureTable {
 public:
  void add_link(std::string_view key, const models::Link& link) {
    heading(link.name.empty() ? std::string(key) : fmt::format("{}: {}", key, link.name));
    add_curves("pinned", link.pinned);
    add_directions("kept both ways", [&](models::Direction direction) {
      const models::Figure<double>& kept = link.both_ways[direction];
      return std::vector{notes_.cite(format_share(kept.value), kept)};
    });
    for (const auto& [method, curves] : link.methods) add_curves(to_string(method), curves);
    add_curves("random_access", link.random_access);
    if (link.load_latency) add_time("load_latency", *link.load_latency);
  }

  void add_host(const models::Host& host) {
    heading("host");
    add_curves("pageable", host.pageable);
    add_time("launch_latency", host.launch_latency);
    add_time("sync_latency", host.sync_latency);
  }

  std::string regimes(const models::System& system) {
    Table rows{{"Collectives", "Start", "Step (a hop)", "Efficiency", "Drain", "Further terms"}};
    for (const auto& [key, row] : system.collectives) {
      const models::Regime& regime = row.value;
      std::vector<std::string> terms;
      for (const auto& [name, value] : models::further_terms(regime))
        terms.push_back(fmt::format("{} {}", name, value));
      rows.push_back({"  " + key, format_duration(regime.start), format_duration(regime.step),
                      format_share(regime.efficiency), format_share(regime.drain),
                      fmt::format("{}", fmt::join(terms, ", ")), notes_.cite("", row)});
    }
    return system.collectives.empty()
               ? ""
               : format_table(rows, "lrrrrll") +
                     "These are fitted to NCCL's times, by link and algorithm; docs/model.md gives the equation.\n\n";
  }

  // A heading may be longer than its column, so it joins the table after the columns are laid out.
  std::string table() const {
    const std::string lines = format_table(rows_, "llll");
    std::string text;
    for (std::size_t row = 0, start = 0; row < rows_.size(); ++row) {
      if (const auto found = headings_.find(row); found != headings_.end()) text += printable(found->second) + "\n";
      const std::size_t end = lines.find('\n', start) + 1;
      text += lines.substr(start, end - start);
      start = end;
    }
    return text;
  }
  std::string sources() const { return notes_.list(); }

 private:
  void heading(std::string text) { headings_.emplace(rows_.size(), std::move(text)); }

  void add_time(std::string_view name, const models::Figure<Duration>& time) {
    rows_.push_back({fmt::format("  {}", name), "", "", notes_.cite(format_duration(time.value), time)});
  }

  template <class T>
  void add_curves(std::string_view name, const models::PerDirection<T>& curves) {
    add_directions(name, [&](models::Direction direction) -> std::vector<std::string> {
      const std::optional<models::Curve>& curve = curves[direction];
      if (!curve) return {};
      const models::Figure<Duration>& latency = curve->latency;
      return {notes_.cite(format_bandwidth(curve->bandwidth.value), curve->bandwidth),
              latency.value == Duration(0) ? "" : notes_.cite(format_duration(latency.value), latency)};
    });
  }

  // The two directions share one row if their figures are the same.
  template <class Cells>
  void add_directions(std::string_view name, Cells cells_of) {
    const models::PerDirection<std::vector<std::string>> cells{cells_of(models::Direction::h2d),
                                                               cells_of(models::Direction::d2h)};
    const bool alike = cells.h2d == cells.d2h;
    for (const models::Direction direction : models::directions) {
      if (cells[direction].empty() || (alike && direction == models::Direction::d2h)) continue;
      rows_.push_back(
          {fmt::format("  {}", std::exchange(name, "")), alike ? "both" : std::string(to_string(direction))});
      rows_.back().insert(rows_.back().end(), cells[direction].begin(), cells[direction].end());
    }
  }

  Table rows_{{"", "Direction", "Bandwidth", "Latency"}};
  std::map<std::size_t, std::string> headings_;  // by the row that they stand above
  Footnotes notes_;
};

std::string describe_layout(const models::System& system) {
  Table rows{{"From", "To", "Link"}};
  for (const models::Bundle& bundle : models::to_bundles(system.topology)) {
    rows.push_back({bundle.from, fmt::format("{}", fmt::join(bundle.to, ", ")),
                    bundle.lanes == 1 ? bundle.link : fmt::format("{} x {}", bundle.lanes, bundle.link)});
  }
  std::string text = system.topology.empty() ? "No topology: each GPU has a host link of its own, and shares nothing.\n"
                                             : format_table(rows, "lll") + "\n";
  const models::Topology topology(system);
  const auto say = [&](bool applies, const char* who, bool direct, const char* how) {
    if (applies) text += fmt::format("{} {}.\n", who, direct ? how : "go through host memory");
  };
  say(topology.gpus() > 1, "Copies between GPUs", system.direct.peers,
      system.direct.peers_over_pcie ? "are direct" : "are direct over NVLink, and otherwise go through host memory");
  say(!topology.nodes(models::NodeKind::drive).empty(), "Drives", system.direct.storage, "reach GPUs directly");
  say(!topology.nodes(models::NodeKind::remote).empty(), "Remote nodes", system.direct.network, "reach GPUs directly");
  if (system.network) {
    text += fmt::format("Network cards to like nodes: {}, {} GPUDirect RDMA.\n", system.network->cards,
                        system.network->gpudirect_rdma ? "with" : "without");
  }
  return text + fmt::format("Copy engines for host copies: {} per GPU.\n", system.copy_engines);
}

std::string rate_and_origin(const models::Figure<Bandwidth>& figure) {
  return fmt::format("{} {}", format_bandwidth(figure.value), to_string(figure.origin));
}

std::string describe_reach(const SystemSummary::Reach& reach) {
  return fmt::format("{} {} {}", reach.direction == models::Direction::d2h ? "to" : "from", reach.node,
                     rate_and_origin(reach.rate));
}

std::string describe_query(const fabric::Cost& cost) {
  const fabric::CostQuery& query = cost.query;
  std::string text = fmt::format("{} of {}", to_string(query.operation), format_bytes(query.bytes));
  if (cost.transfers.size() > 1) text = fmt::format("{} x {} at once", cost.transfers.size(), text);
  text += fmt::format(" on {}, {}", cost.system, to_string(query.method));
  if (query.access_size) text += fmt::format(", at random in {} pieces", format_bytes(*query.access_size));
  return printable(text) + (query.both_ways ? ", with the other direction busy\n" : "\n");
}

std::string describe_rate(const fabric::Cost& cost, Bandwidth fabric::PricedTransfer::*field, Bandwidth total) {
  if (cost.transfers.size() == 1) return format_bandwidth(total);
  const auto [low, high] = std::ranges::minmax_element(
      cost.transfers, {},
      [field](const fabric::PricedTransfer& transfer) { return (transfer.*field).bytes_per_second; });
  const std::string least = format_bandwidth((*low).*field);
  const std::string most = format_bandwidth((*high).*field);
  return fmt::format("{} per GPU, {} in total", least == most ? least : least + " to " + most, format_bandwidth(total));
}

std::string describe_time(Duration time, Duration least, Duration most) {
  const std::string low = format_duration(least);
  const std::string high = format_duration(most);
  const std::string range = low == high ? "its figures state no uncertainty" : fmt::format("range {} to {}", low, high);
  return fmt::format("{}, simulated; {}", format_duration(time), range);
}

std::string describe_figures_used(std::span<const fabric::UsedFigure> figures,
                                  std::span<const std::string> assumptions) {
  Footnotes notes;
  Table rows{{"Figures used", "", "Time if 10% worse"}};
  for (const fabric::UsedFigure& used : figures) {
    rows.push_back({"  " + used.label, notes.cite(used.figure.value, used.figure), signed_percent(used.effect)});
  }
  std::string text = format_table(rows, "llr") + "+- is a figure's uncertainty, from which the range comes.\n";
  if (std::ranges::any_of(figures, [](const fabric::UsedFigure& used) { return used.name.starts_with("both_ways"); }))
    text += "A two-way bandwidth is the share that a direction keeps while the other is busy.\n";
  if (std::ranges::count(figures, "collectives", &fabric::UsedFigure::link) > 0)
    text +=
        "A hop is from one GPU to the next. A share over 100% means that NCCL was timed faster than the link's "
        "figure.\n";
  for (const std::string& assumption : assumptions) text += hanging("Assumed: ", assumption + ".");
  return text + notes.list();
}

}  // namespace

std::string to_text(std::span<const SystemSummary> systems) {
  Table rows{{"System", "GPUs", "Host link", "Host to GPU", "GPU to host", "GPU to GPU, or from other storage"}};
  for (const SystemSummary& system : systems) {
    const models::Link& link = system.host_link;
    rows.push_back({system.name, std::to_string(system.gpus), link.name, rate_and_origin(link.pinned.h2d.bandwidth),
                    rate_and_origin(link.pinned.d2h.bandwidth),
                    system.beyond_host ? describe_reach(*system.beyond_host) : ""});
  }
  return format_table(rows, "lrllll");
}

std::string to_text(const models::System& system) {
  FigureTable figures;
  figures.add_link(models::host_link_key, system.host_link);
  for (const auto& [key, link] : system.links) figures.add_link(key, link);
  if (system.network) figures.add_link("network", system.network->link);
  figures.add_host(system.host);
  const std::string regimes = figures.regimes(system);
  std::string text = hanging("", system.description.empty() ? system.name : system.name + ": " + system.description);
  text += hanging("GPU: ", system.gpu);
  text += hanging(
      "",
      "On every link, h2d is towards the GPU, d2h away from it, and \"pinned\" a plain copy. Where the wiring below "
      "says \"N x\", the bandwidth is that of one of the N lanes. +- is a figure's uncertainty, and [N] its source. "
      "\"kept both ways\" is the share of its bandwidth that a direction keeps while the other is busy.");
  return fmt::format("{}\n{}\n{}{}{}", text, figures.table(), regimes, describe_layout(system), figures.sources());
}

std::string to_text(const fabric::Cost& cost) {
  const fabric::PricedTransfer& slowest = cost.transfers[cost.slowest];
  Table answer{{"Time", describe_time(cost.time(), cost.low, cost.high)},
               {"Rate", describe_rate(cost, &fabric::PricedTransfer::rate, cost.total_rate())}};
  if (cost.query.both_ways) {
    answer.push_back(
        {"Other way", describe_rate(cost, &fabric::PricedTransfer::opposite_rate, cost.total_opposite_rate())});
  }
  answer.push_back(
      {cost.transfers.size() > 1 ? "Slowest route" : "Route", fmt::format("{}", fmt::join(slowest.path.nodes, " > "))});
  const fabric::UsedFigure& limit = cost.figures.front();
  answer.push_back({"Limited by", limit.owner() + (limit.name.ends_with("latency") ? ", by its latency" : "") +
                                      (cost.sharers > 1 ? fmt::format(", which {} GPUs share", cost.sharers) : "")});
  return fmt::format("{}\n{}\n{}", describe_query(cost), format_table(answer, "ll"),
                     describe_figures_used(cost.figures, cost.assumptions));
}

std::string to_text(const fabric::CollectiveCost& cost) {
  const fabric::CollectiveQuery& query = cost.query;
  const models::CollectiveTime& time = cost.time;
  std::vector<std::string> loads;
  for (const auto& [link, bytes] : cost.link_bytes) {
    loads.push_back(fmt::format("{} {}", link, format_bytes(static_cast<std::uint64_t>(std::min(bytes, 1e19)))));
  }
  const Table answer{
      {"Time", describe_time(time.time, cost.low, cost.high)},
      {"Rate", fmt::format("{}; bus bandwidth {} (algbw and busbw in nccl-tests)", format_bandwidth(cost.rate()),
                           format_bandwidth(cost.bus_rate()))},
      {"Algorithm", fmt::format("NCCL's {}{}, protocol {}; latency {}", to_string(time.pattern),
                                time.pattern == models::Pattern::in_switch ? " (NVLS: the NVSwitch reduces)" : "",
                                to_string(time.protocol), format_duration(time.latency))},
      {"Traffic", fmt::format("{} (summed over the links of each kind)", fmt::join(loads, ", "))},
      {"Limited by", cost.limited_by == "memory" ? "the host's memory" : cost.limited_by}};
  return fmt::format("{} of {} on {} GPUs of {}{}\n\n{}\n{}", to_string(query.operation), format_bytes(query.bytes),
                     query.gpus.size(), printable(cost.system),
                     cost.nodes > 1 ? fmt::format(", in {} nodes", cost.nodes) : "", format_table(answer, "ll"),
                     describe_figures_used(cost.figures, cost.assumptions));
}

std::string to_text(std::span<const fabric::CheckedSweep> sweeps) {
  Table rows{{"Operation", "GPUs", "Nodes", "Sizes", "Mean error", "Worst", "Worst at", "Largest", "Measured there",
              "Simulated there"}};
  for (const fabric::CheckedSweep& sweep : sweeps) {
    const auto& points = sweep.measured.points;
    const std::size_t worst = sweep.worst_point();
    rows.push_back({std::string(to_string(sweep.measured.operation)), std::to_string(sweep.measured.ranks.size()),
                    std::to_string(sweep.measured.nodes()), std::to_string(points.size()),
                    format_share(fabric::mean_error({&sweep, 1})), signed_percent(sweep.error(worst)),
                    format_bytes(points[worst].bytes), format_bytes(points.back().bytes),
                    format_duration(points.back().time), format_duration(sweep.predicted.back().time)});
  }
  return fmt::format("{}\nMean error: {}\n", format_table(rows, "lrrrrrrrrr"),
                     format_share(fabric::mean_error(sweeps)));
}

}  // namespace linkcast::report
