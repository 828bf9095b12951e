#include "sim/cli/commands/compare_command.hpp"

#include "models/base/text.hpp"
#include "sim/cli/print.hpp"
#include "sim/library/outputs.hpp"
#include "sim/report/comparison.hpp"

namespace linkcast::cli {
namespace {

using ComparisonWriter = std::string (*)(const compare::Comparison&);

ComparisonWriter writer_for(const std::string& path) {
  const std::string name = to_lower(path);
  if (name.ends_with(".csv")) return report::to_csv;
  if (name.ends_with(".json")) return report::to_json_text;
  if (name.ends_with(".svg")) return report::to_svg;
  if (name.ends_with(".html") || name.ends_with(".htm")) return report::comparison_page;
  throw InputError(path + ": the ending names no format; use .csv, .json, .svg for a plot or .html for a page");
}

}  // namespace

bool run_compare(const CompareOptions& options) {
  const std::vector<library::RunRequest> runs = options.runs.requests();
  for (const std::string& path : options.outputs) {
    writer_for(path);
    for (const library::RunRequest& run : runs) library::check_output(path, run.files());
  }
  const compare::Comparison comparison = library::compare_runs(runs, options.request);
  for (const std::string& path : options.outputs) library::write_output(path, writer_for(path)(comparison));
  print_result(options.json ? report::to_json_text(comparison) : report::to_text(comparison));
  for (const compare::RunFigures& run : comparison.runs) print_warnings(run.warnings, run.warning_details, run.name);
  return comparison.passed();
}

}  // namespace linkcast::cli
