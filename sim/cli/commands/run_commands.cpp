#include "sim/cli/commands/run_commands.hpp"

#include <fmt/core.h>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "sim/cli/print.hpp"
#include "sim/library/convert.hpp"
#include "sim/library/outputs.hpp"
#include "sim/library/pages.hpp"
#include "sim/library/systems.hpp"
#include "sim/report/advice.hpp"
#include "sim/report/analysis.hpp"
#include "sim/report/json.hpp"
#include "sim/report/phases.hpp"
#include "sim/report/text.hpp"
#include "traces/load.hpp"

namespace linkcast::cli {

using library::GraphLifetime;

library::RunRequest recorded_on(library::RunRequest request, const std::optional<std::string>& from) {
  if (from) request.from = library::open_system(*from);
  return request;
}

void run_analyze(const library::RunRequest& request, const std::vector<what_if::WhatIf>& what_ifs, bool json) {
  if (what_ifs.size() > 1) {
    throw InputError("analyze shows one run; give one --to, or --pick one scenario, or compare them with predict");
  }
  const library::Run run(request, GraphLifetime::per_question);
  const auto what_if = what_ifs.empty() ? std::nullopt : std::optional(what_ifs.front());
  const auto result = run.by_phase([&](const library::Run& phase) { return phase.analyze(what_if); });
  print_result(json ? report::to_json_text(result) : report::to_text(result));
  print_warnings(result.whole.analysis.summary.warnings, result.whole.analysis.summary.warning_details);
}

void run_list_ranges(const library::RunRequest& request, bool json) {
  const library::Run run(request, GraphLifetime::per_question);
  const std::vector<program::NamedPart> parts = program::list_named_parts(run.trace());
  print_result(json ? report::to_json_text(parts, run.name()) : report::to_text(parts));
}

void run_predict(const library::RunRequest& request, const std::vector<what_if::WhatIf>& what_ifs, bool json,
                 bool quick) {
  const library::Run run(request, GraphLifetime::per_question);
  const library::Ranges ranges = quick ? library::Ranges::left_out : library::Ranges::found;
  // JSON has one object for each what-if that was asked.
  const std::vector<what_if::WhatIf> rows = json ? what_ifs : run.with_own_gpus(what_ifs);
  const auto predictions = run.by_phase([&](const library::Run& phase) { return phase.predict(rows, ranges); });
  print_result(json ? report::to_json_text(predictions) : report::to_text(predictions));
  traces::Warnings warnings;
  library::add_warnings(predictions.whole, warnings);
  print_warnings(warnings, predict::warning_details_of(predictions.whole));
}

void run_advise(const library::RunRequest& request, bool json) {
  const library::Run run(request, GraphLifetime::per_question);
  const auto advice = run.by_phase([](const library::Run& phase) { return phase.advise(); });
  print_result(json ? report::to_json_text(advice) : report::to_text(advice));
  print_warnings(advice.whole.ceiling.warnings, run.trace().warning_details);
}

void run_convert(library::RunRequest request, const std::vector<what_if::WhatIf>& what_ifs, const std::string& output) {
  const std::string name = to_lower(output);
  if (name.ends_with(".pftrace")) {
    request.paths = traces::trace_files(request.paths);
    library::check_output(output, request.files());
    const library::Run run(request, GraphLifetime::per_question);
    const traces::Warnings warnings = library::write_timeline(run, what_ifs, output);
    print_result(fmt::format("Wrote {}; open it at https://ui.perfetto.dev\n", printable(output)));
    return print_warnings(warnings, run.trace().warning_details);
  }
  if (!name.ends_with(".lct")) {
    throw InputError(
        fmt::format("{}: the ending names no format; use .lct for a trace, .pftrace for a timeline for Perfetto, or "
                    ".yaml for a system",
                    output));
  }
  if (request.selection().is_set() || request.counters || !what_ifs.empty()) {
    throw InputError(
        fmt::format("{}: a .lct holds the whole recording as it was; leave out --range and the what-if options, or "
                    "write a .pftrace",
                    output));
  }
  const traces::Warnings warnings = library::convert_to_lct(request.paths, output);
  print_result(fmt::format("Wrote {}\n", printable(output)));
  print_warnings(warnings);
}

void run_report(const library::RunRequest& request, const std::vector<what_if::WhatIf>& what_ifs,
                const std::optional<std::string>& target, const std::string& output) {
  library::check_output(output, request.files());
  // Requiring the ending also keeps a mistyped command from replacing a trace or a system file.
  if (const std::string name = to_lower(output); !name.ends_with(".html") && !name.ends_with(".htm")) {
    throw InputError(fmt::format("{}: a report is a web page; give a name that ends in .html", output));
  }
  const library::Page page = library::page_of(request, what_ifs, target);
  write_page(output, page.html);
  print_warnings(page.warnings, page.warning_details);
}

void write_page(const std::string& output, std::string_view html) {
  library::write_output(output, html);
  print_result(fmt::format("Wrote {}; open it in a browser\n", printable(output)));
}

}  // namespace linkcast::cli
