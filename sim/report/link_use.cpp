#include "sim/report/link_use.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/base/units.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::report {
namespace {

constexpr std::size_t most_measured_links = 8;
constexpr std::size_t most_host_kernels = 5;

// Leaves out links that carried only commands and flags.
std::vector<analysis::MeasuredLink> busiest_measured(std::span<const analysis::MeasuredLink> links) {
  constexpr double least_use = 0.01;
  std::vector<analysis::MeasuredLink> shown;
  std::ranges::copy_if(links, std::back_inserter(shown), [](const analysis::MeasuredLink& link) {
    return std::ranges::max(link.rates).value_or(0) >= least_use * link.full.bytes_per_second;
  });
  if (shown.size() <= most_measured_links) return shown;
  std::ranges::stable_sort(shown, std::greater(), &analysis::MeasuredLink::bytes);
  shown.resize(most_measured_links);
  return shown;
}

// A character for each thirtieth of the run: its use in tenths, '.' for under one, and '?' without samples.
std::string use_in_tenths(const analysis::MeasuredLink& link) {
  constexpr std::size_t parts_per_character = 8;
  std::string strip;
  for (std::size_t first = 0; first < link.rates.size(); first += parts_per_character) {
    double sum = 0;
    int sampled = 0;
    for (const std::optional<double>& rate : std::span(link.rates).subspan(first, parts_per_character)) {
      sum += rate.value_or(0);
      sampled += rate ? 1 : 0;
    }
    const double tenths = 10 * sum / std::max(1, sampled) / link.full.bytes_per_second;
    strip += sampled == 0 ? '?' : ".123456789"[static_cast<int>(std::min(tenths, 9.0))];
  }
  return strip;
}

std::vector<std::vector<std::string>> host_kernel_rows(std::span<const analysis::HostKernel> kernels) {
  constexpr std::size_t longest_name = 48;
  std::vector<std::vector<std::string>> rows{{"Kernels that use host memory", "Launches", "Read", "Written"}};
  for (const analysis::HostKernel& kernel : kernels.first(std::min(kernels.size(), most_host_kernels))) {
    const std::string name =
        kernel.name.size() > longest_name ? kernel.name.substr(0, longest_name) + "..." : kernel.name;
    rows.push_back({escape_controls(name), std::to_string(kernel.launches), format_bytes(kernel.bytes.h2d),
                    format_bytes(kernel.bytes.d2h)});
  }
  if (kernels.size() > most_host_kernels) {
    rows.push_back({fmt::format("and {} more", kernels.size() - most_host_kernels), "", "", ""});
  }
  return rows;
}

Plot link_use_plot(std::span<const analysis::MeasuredLink> links, Nanoseconds length) {
  Plot plot{.title = "Bytes on each link, by its counters",
            .x = {.label = "Time", .format = [](double ns) { return format_duration(Duration(ns)); }},
            .y = {.label = "Rate", .format = [](double rate) { return format_bandwidth({rate}); }}};
  const double part_ns = Duration(length).count() / analysis::MeasuredLink::parts;
  for (int colour = 0; colour < std::ssize(links); ++colour) {
    const analysis::MeasuredLink& link = links[colour];
    plot.lines.push_back({.label = link.from + " to " + link.to, .colour = colour});
    for (std::size_t part = 0; part < link.rates.size(); ++part) {
      if (const std::optional<double> rate = link.rates[part]) {
        plot.lines.back().points.push_back({(static_cast<double>(part) + 0.5) * part_ns, *rate});
      } else if (!plot.lines.back().points.empty()) {
        plot.lines.push_back({.colour = colour});  // the line breaks where nothing was sampled
      }
    }
    if (plot.lines.back().points.empty()) plot.lines.pop_back();
  }
  return plot;
}

}  // namespace

std::string to_text(std::span<const analysis::MeasuredLink> links) {
  std::vector<std::vector<std::string>> rows{
      {"The GPU's counters", "On the wire", "Of that, by kernels", "Use over time"}};
  for (const analysis::MeasuredLink& link : busiest_measured(links)) {
    const bool is_host_link = link.from == "host" || link.to == "host";
    rows.push_back({link.from + " to " + link.to, format_bytes(link.bytes),
                    is_host_link ? format_bytes(link.kernel_bytes) : "-", use_in_tenths(link)});
  }
  if (rows.size() == 1) return "";
  return format_table(rows, "lrrl") +
         "The wire carries more than the copies, both ways: the protocol's overhead, commands, and kernels' own "
         "accesses.\n"
         "Each character is a thirtieth of the run: 1 to 9 are tenths of the peak, . is less, and ? was not sampled.\n";
}

std::string to_text(std::span<const analysis::HostKernel> kernels) {
  return kernels.empty() ? "" : format_table(host_kernel_rows(kernels), "lrrr");
}

nlohmann::ordered_json to_json_list(std::span<const analysis::MeasuredLink> links) {
  auto list = nlohmann::ordered_json::array();
  for (const analysis::MeasuredLink& link : links) {
    auto rates = nlohmann::ordered_json::array();
    for (const std::optional<double>& rate : link.rates) {
      rates.push_back(rate ? nlohmann::ordered_json(std::llround(*rate)) : nlohmann::ordered_json());
    }
    list.push_back({{"from", link.from},
                    {"to", link.to},
                    {"bytes", link.bytes},
                    {"kernel_bytes", link.kernel_bytes},
                    {"full_bytes_per_second", link.full.bytes_per_second},
                    {"bytes_per_second", std::move(rates)}});
  }
  return list;
}

nlohmann::ordered_json to_json_list(std::span<const analysis::HostKernel> kernels) {
  auto list = nlohmann::ordered_json::array();
  for (const analysis::HostKernel& kernel : kernels) {
    list.push_back({{"name", kernel.name},
                    {"launches", kernel.launches},
                    {"read_bytes", kernel.bytes.h2d},
                    {"written_bytes", kernel.bytes.d2h}});
  }
  return list;
}

Html link_use_section(std::span<const analysis::MeasuredLink> links, std::span<const analysis::HostKernel> kernels,
                      Nanoseconds length) {
  Html body;
  if (const std::vector<analysis::MeasuredLink> shown = busiest_measured(links); !shown.empty()) {
    body += html(
        "<p>{} All that crossed each link during the recording: copies, kernels' own accesses, the protocol's overhead "
        "and any other process.</p>\n<div class=\"single\">{}</div>\n",
        {tag(models::Origin::measured), full_figure(link_use_plot(shown, length))});
  }
  if (kernels.empty()) return body;
  std::vector<std::vector<Html>> rows;
  for (const std::vector<std::string>& row : host_kernel_rows(kernels)) rows.emplace_back(row.begin(), row.end());
  return body + table(rows, "tnnn");
}

}  // namespace linkcast::report
