#include <nanobind/stl/unique_ptr.h>

#include "sim/library/convert.hpp"
#include "sim/library/op_times.hpp"
#include "sim/library/outputs.hpp"
#include "sim/library/pages.hpp"
#include "sim/library/sweeps.hpp"
#include "sim/python/binding.hpp"
#include "sim/report/advice.hpp"
#include "sim/report/analysis.hpp"
#include "sim/report/phases.hpp"
#include "sim/report/text.hpp"
#include "traces/load.hpp"

namespace linkcast::python {
namespace {

using library::Run;
using Questions = std::vector<Question>;

Forms predictions_of(const Run& run, const Questions& questions, bool quick) {
  const std::vector<what_if::WhatIf> what_ifs = what_ifs_of(questions);
  const library::Ranges ranges = quick ? library::Ranges::left_out : library::Ranges::found;
  const auto predictions = run.by_phase([&](const Run& phase) { return phase.predict(what_ifs, ranges); });
  traces::Warnings warnings;
  library::add_warnings(predictions.whole, warnings);
  Forms forms{{"json", report::to_json_text(predictions)},
              {"text", report::to_text(predictions)},
              {"cautions", cautions_of(warnings, predict::warning_details_of(predictions.whole))}};
  for (std::size_t index = 0; what_ifs.size() > 1 && index < what_ifs.size(); ++index) {
    program::ByPhase<std::vector<predict::Prediction>> one{{predictions.whole[index]}};
    if (predictions.steady) one.steady = {predictions.steady->phases, {predictions.steady->answer[index]}};
    forms[form_of_item("text", index)] = report::to_text(one);
  }
  return forms;
}

Forms analysis_of(const Run& run, const Questions& questions) {
  const std::optional<what_if::WhatIf> what_if = one_what_if_of(questions);
  const auto result = run.by_phase([&](const Run& phase) { return phase.analyze(what_if); });
  return {
      {"json", report::to_json_text(result)},
      {"text", report::to_text(result)},
      {"cautions", cautions_of(result.whole.analysis.summary.warnings, result.whole.analysis.summary.warning_details)}};
}

Forms advice_on(const Run& run) {
  const auto advice = run.by_phase([](const Run& phase) { return phase.advise(); });
  return {{"json", report::to_json_text(advice)},
          {"text", report::to_text(advice)},
          {"cautions", cautions_of(advice.whole.ceiling.warnings, run.trace().warning_details)}};
}

Forms ranges_of(const Run& run) {
  const std::vector<program::NamedPart> parts = program::list_named_parts(run.trace());
  return {{"json", report::to_json_text(parts, run.name())}, {"text", report::to_text(parts)}};
}

Forms forms_of(const program::ByPhase<library::SweepResult>& results) {
  const sweep::Sweep& whole = results.whole.sweep;
  const program::ByPhase<report::RankedSweep> shown = library::for_report(results);
  traces::Warnings warnings = whole.warnings;
  // The result holds the steady phase too.
  if (results.steady) warnings.erase(std::string(traces::warning::includes_start_up));
  Forms forms{{"json", report::to_json_text(shown)}, {"cautions", cautions_of(warnings, whole.warning_details)}};
  if (results.whole.is_whole()) {
    forms.insert({{"text", report::to_text(shown)}, {"csv", report::to_csv(whole)}, {"svg", report::to_svg(whole)}});
  }
  return forms;
}

Forms sweep_of(const Run& run, const Texts& vary, const Settings& fixed, const Settings& options) {
  const library::SweepPlan plan({.vary = vary,
                                 .target = value_of(options, "target"),
                                 .shard = value_of(options, "shard"),
                                 .threads = value_of(options, "threads"),
                                 .all_ranges = value_of(options, "all_ranges") == "on"},
                                library::what_if_request(fixed));
  return forms_of(plan.run_by_phase(run));
}

Forms forms_of(const library::Page& page) {
  return {{"html", page.html}, {"cautions", cautions_of(page.warnings, page.warning_details)}};
}

// The ops as columns of 64-bit integers. `kind` and `name` index the lists of texts.
struct OpColumns {
  std::map<std::string, std::vector<std::int64_t>> numbers;
  Texts texts;
  std::int64_t length = 0;
};

OpColumns columns_of(const Run& run, const Questions& questions) {
  const replay::SimulatedRun timed = library::op_times(run, one_what_if_of(questions));
  const traces::Trace& trace = timed.trace_or(run.trace());
  OpColumns columns{.length = timed.length.count()};
  const auto add = [&](const char* name, const auto& value_for) {
    std::vector<std::int64_t>& column = columns.numbers[name];
    for (const auto& [index, time] : timed.ops)
      column.push_back(static_cast<std::int64_t>(value_for(trace.ops[index], time)));
  };
  traces::NameTable texts;
  using traces::Op;
  add("start_ns", [](const Op&, Interval time) { return time.start.count(); });
  add("end_ns", [](const Op&, Interval time) { return time.end.count(); });
  add("kind", [&](const Op& op, Interval) { return texts.intern(library::kind_of(op)); });
  add("name", [&](const Op& op, Interval) {
    return texts.intern(op.kind == traces::OpKind::kernel ? trace.names[op.name] : "");
  });
  add("bytes", [](const Op& op, Interval) { return op.bytes; });
  add("device", [&](const Op& op, Interval) { return trace.streams[op.stream].device; });
  add("stream", [&](const Op& op, Interval) { return trace.streams[op.stream].id; });
  add("rank", [&](const Op& op, Interval) {
    const Index rank = trace.streams[op.stream].rank;
    return rank == none ? -1 : std::int64_t{trace.ranks[rank].number};
  });
  for (traces::NameId id = 0; id < texts.size(); ++id) columns.texts.emplace_back(texts[id]);
  return columns;
}

nb::tuple timeline_of(const Run& run, const Questions& questions, const Watcher& watcher) {
  OpColumns columns;
  work_unlocked(watcher, [&] { columns = columns_of(run, questions); });
  nb::dict numbers;
  for (const auto& [name, column] : columns.numbers) {
    numbers[name.c_str()] = nb::bytes(column.data(), column.size() * sizeof(std::int64_t));
  }
  return nb::make_tuple(columns.length, numbers, columns.texts);
}

}  // namespace

void bind_runs(nb::module_& module) {
  const nb::class_<Run> handle(module, "Run");
  def_unlocked(
      module, "read",
      +[](const Texts& paths, const Settings& options) { return std::make_unique<Run>(run_request(paths, options)); });
  def_unlocked(
      module, "select", +[](const Run& run, const Settings& options) {
        return std::make_unique<Run>(run, run_request(run.request().paths, options));
      });
  def_unlocked(
      module, "with_prices",
      +[](const Run& run, const Settings& options) { return std::make_unique<Run>(run, price_request(options)); });
  def_unlocked(
      module, "files", +[](const Run& run) { return traces::trace_files(run.request().paths); });
  def_unlocked(module, "predict", predictions_of);
  def_unlocked(module, "analyze", analysis_of);
  def_unlocked(module, "advise", advice_on);
  def_unlocked(module, "ranges", ranges_of);
  def_unlocked(module, "sweep", sweep_of);
  def_unlocked(
      module, "merge_shards", +[](const Texts& files) { return forms_of(library::merge_shards(files)); });
  def_unlocked(
      module, "report", +[](const Run& run, const Questions& questions, const Settings& options) {
        return forms_of(library::run_page(run, library::name_of_run(run.request()), what_ifs_of(questions),
                                          value_of(options, "target")));
      });
  def_unlocked(
      module, "report_files", +[](const Texts& paths, const Settings& options, const Questions& questions) {
        return forms_of(
            library::page_of(run_request(paths, options), what_ifs_of(questions), value_of(options, "target")));
      });
  def_unlocked(
      module, "write_timeline", +[](const Run& run, const Questions& questions, const std::string& output) {
        const traces::Warnings warnings = library::write_timeline(run, what_ifs_of(questions), output);
        return Forms{{"cautions", cautions_of(warnings, run.trace().warning_details)}};
      });
  def_unlocked(
      module, "write_trace", +[](const Run& run, const std::string& output) {
        return Forms{{"cautions", cautions_of(library::convert_to_lct(run.request().paths, output))}};
      });
  def_unlocked(
      module, "write_text", +[](const std::string& output, const std::string& text, const Texts& inputs) {
        library::check_is_no_input(output, inputs);
        library::write_output(output, text);
        return Forms();
      });
  module.def("timeline", timeline_of);
}

}  // namespace linkcast::python
