#include "sim/cli/commands.hpp"

#include <fmt/core.h>

#include "models/catalog.hpp"
#include "sim/analysis/counters.hpp"
#include "sim/analysis/predictor.hpp"
#include "sim/report/advice.hpp"
#include "sim/report/analysis.hpp"
#include "sim/report/json.hpp"
#include "sim/report/terminal.hpp"
#include "sim/report/text.hpp"
#include "traces/load.hpp"

namespace linkcast {

OpenTrace open_trace(const TraceOptions& options) {
  Trace trace = load_trace(options.paths);
  if (options.counters) load_counters(*options.counters, trace);
  try {
    const Window window = options.range ? range_window(trace, *options.range) : default_window(trace);
    return {std::move(trace), window};
  } catch (const TraceError& error) {
    throw TraceError(fmt::format("{}: {}", options.paths.front(), error.what()));
  }
}

void run_analyze(const TraceOptions& options, const std::optional<System>& from, const std::vector<WhatIf>& what_ifs,
                 bool json) {
  if (what_ifs.size() > 1) {
    throw std::runtime_error(
        "analyze shows one run; give one --to, or --pick one scenario, or compare them with predict");
  }
  const OpenTrace open = open_trace(options);
  std::optional<WhatIf> what_if;
  std::optional<Prediction> prediction;
  if (!what_ifs.empty()) {
    what_if = what_ifs.front();
    prediction = predict(open.trace, open.window, from, *what_if);
  }
  Analysis analysis = analyze(open.trace, open.window, from, what_if);
  if (prediction) analysis.summary.warnings = prediction->warnings;
  print_warnings(analysis.summary.warnings, open.trace.warning_details);
  print_result(json ? to_json_text(analysis, prediction) : to_text(analysis, prediction));
}

void run_predict(const TraceOptions& options, const std::optional<System>& from, const std::vector<WhatIf>& what_ifs,
                 bool json, bool quick) {
  if (json && what_ifs.size() > 1 && what_ifs.front().name.empty()) {
    throw std::runtime_error("--json prints one prediction; give one --to, or a --scenario file");
  }
  const OpenTrace open = open_trace(options);
  const std::vector<Prediction> predictions = quick ? Predictor(open.trace, open.window, from).quickly(what_ifs)
                                                    : predict_each(open.trace, open.window, from, what_ifs);
  Warnings warnings;
  for (const Prediction& prediction : predictions)
    warnings.insert(prediction.warnings.begin(), prediction.warnings.end());
  print_warnings(warnings, open.trace.warning_details);
  print_result(json ? to_json_text(std::span(predictions)) : to_text(predictions));
}

void run_advise(const TraceOptions& options, const std::optional<std::string>& from, bool json) {
  const std::optional<System> source = from ? std::optional(load_system(*from)) : std::nullopt;
  const OpenTrace open = open_trace(options);
  const Advice advice = advise(open.trace, open.window, source);
  print_warnings(advice.ceiling.warnings, open.trace.warning_details);
  print_result(json ? to_json_text(advice) : to_text(advice));
}

}  // namespace linkcast
