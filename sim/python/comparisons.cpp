#include "sim/library/comparisons.hpp"

#include "sim/python/binding.hpp"
#include "sim/report/comparison.hpp"

namespace linkcast::python {
namespace {

library::CompareRequest compare_request(const Settings& options, const std::vector<Question>& questions) {
  return {.names = list_of(options, "names"),
          .batch_sizes = list_of(options, "batch_size"),
          .per = value_of(options, "per"),
          .max_slowdown = value_of(options, "max_slowdown"),
          .what_ifs = what_ifs_of(questions),
          .ranges = value_of(options, "quick") == "on" ? library::Ranges::left_out : library::Ranges::found};
}

Forms forms_of(const compare::Comparison& comparison) {
  Forms forms{{"json", report::to_json_text(comparison)},
              {"text", report::to_text(comparison)},
              {"csv", report::to_csv(comparison)},
              {"svg", report::to_svg(comparison)},
              {"html", report::comparison_page(comparison)}};
  for (const compare::RunFigures& run : comparison.runs)
    forms["cautions"] += cautions_of(run.warnings, {}, run.name + ": ");
  return forms;
}

Forms comparison_of_runs(const std::vector<const library::Run*>& runs, const Settings& options,
                         const std::vector<Question>& questions) {
  return forms_of(library::compare_runs(runs, compare_request(options, questions)));
}

Forms comparison_of_files(const std::vector<Texts>& runs, const Settings& options,
                          const std::vector<Question>& questions) {
  std::vector<library::RunRequest> requests;
  for (const Texts& paths : runs) requests.push_back(run_request(paths, options));
  return forms_of(library::compare_runs(requests, compare_request(options, questions)));
}

}  // namespace

void bind_comparisons(nb::module_& module) {
  def_unlocked(module, "compare", comparison_of_runs);
  def_unlocked(module, "compare_files", comparison_of_files);
}

}  // namespace linkcast::python
