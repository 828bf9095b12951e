#include "sim/library/comparisons.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <set>

#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "sim/library/settings.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::library {
namespace {

void check_once_or_each(std::string_view option, std::size_t values, std::size_t runs) {
  if (values <= 1 || values == runs) return;
  throw InputError(
      fmt::format("{} is given {} times for {} runs; give it once for all, or once for each", option, values, runs));
}

std::optional<std::string> value_for_run(const std::vector<std::string>& values, std::size_t run) {
  return values.empty() ? std::nullopt : std::optional(values[values.size() == 1 ? 0 : run]);
}

// With or without its sign.
double parse_percent(std::string_view text) {
  const std::string number = boost::algorithm::trim_copy(std::string(text));
  const bool is_bare = !number.empty() && number.find_first_not_of("0123456789.") == std::string::npos;
  return parse_share(is_bare ? number + "%" : number);
}

// The last `parts` folders and file of a path.
std::string tail_of(const std::string& path, std::size_t parts) {
  std::filesystem::path rest = std::filesystem::absolute(path).lexically_normal();
  if (!rest.has_filename()) rest = rest.parent_path();
  std::filesystem::path tail = rest.filename();
  for (; parts > 1 && (rest = rest.parent_path()).has_filename(); --parts) tail = rest.filename() / tail;
  return tail;
}

// As little of the paths, and of the parts chosen, as tells the runs apart.
std::vector<std::string> default_names(std::span<const RunRequest> runs) {
  const auto path_of = [](const RunRequest& run) { return run.paths.empty() ? std::string("run") : run.paths.front(); };
  const auto count_tails = [&](std::size_t parts) {
    std::set<std::string> tails;
    for (const RunRequest& run : runs) tails.insert(tail_of(path_of(run), parts));
    return tails.size();
  };
  const std::size_t files = count_tails(std::numeric_limits<std::size_t>::max());
  std::size_t parts = 1;
  while (count_tails(parts) < files) ++parts;

  std::vector<std::string> names(runs.size());
  const auto append = [](std::string& name, const std::string& more) { name += (name.empty() ? "" : ", ") + more; };
  for (const auto& [field, word] : {std::pair(&RunRequest::range, ""), std::pair(&RunRequest::window, "window "),
                                    std::pair(&RunRequest::steps, "steps ")}) {
    bool differs = false;
    for (const RunRequest& run : runs) differs |= run.*field != runs.front().*field;
    for (std::size_t index = 0; differs && index < runs.size(); ++index) {
      if (const std::optional<std::string>& part = runs[index].*field) append(names[index], word + *part);
    }
  }
  std::map<std::string, int> uses;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    std::string& name = names[index];
    if (files > 1 || name.empty())
      name = fmt::format("{}{}{}", tail_of(path_of(runs[index]), parts), name.empty() ? "" : ", ", name);
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" ({})", use);
  }
  return names;
}

std::vector<compare::Gain> predict_gains(const Run& run, const CompareRequest& request) {
  std::vector<compare::Gain> gains;
  try {
    for (predict::Prediction& prediction : run.predict(request.what_ifs, request.ranges))
      gains.push_back({std::move(prediction)});
    return gains;
  } catch (const UnanswerableError&) {
    // Some what-if does not apply to this run, as more loader workers do not to a run without a loader.
  }
  for (const what_if::WhatIf& what_if : request.what_ifs) {
    try {
      gains.push_back({run.predict(what_if, request.ranges)});
    } catch (const UnanswerableError& error) {
      gains.push_back({.error = error.what()});
    }
  }
  return gains;
}

// A request that has been checked, so that a mistake is found before a large trace is read.
class ComparisonPlan {
 public:
  ComparisonPlan(std::span<const RunRequest> runs, const CompareRequest& request)
      : request_(request), names_(request.names) {
    if (runs.size() < 2) {
      throw InputError(
          "compare needs two runs or more; name a trace or a folder of ranks for each, or give one trace "
          "and a --range for each");
    }
    if (names_.empty()) names_ = default_names(runs);
    if (names_.size() != runs.size())
      throw InputError(fmt::format("--name: {} given for {} runs; give one for each", names_.size(), runs.size()));
    check_once_or_each("--batch-size", request.batch_sizes.size(), runs.size());
    for (std::size_t index = 0; index < runs.size(); ++index) {
      const std::optional<std::string> size = value_for_run(request.batch_sizes, index);
      batch_sizes_.push_back(size ? std::optional(parse_option("--batch-size", *size, parse_factor)) : std::nullopt);
    }
    if (request.max_slowdown)
      settings_.max_slowdown = parse_option("--max-slowdown", *request.max_slowdown, parse_percent);
    if (!request.per) return;
    const std::string per = to_lower(*request.per);
    if (per != "step" && per != "run")
      throw InputError(fmt::format("--per: {} is unknown; give step or run", quote(*request.per)));
    settings_.per = per == "step" ? compare::Per::step : compare::Per::run;
  }

  void add(const Run& run) {
    const std::shared_ptr<const predict::Predictor> predictor = run.predictor();
    compare::RunFigures figures =
        compare::measure_run(*predictor, analysis::Analyzer(predictor->replayer()).recorded());
    figures.name = names_[figures_.size()];
    figures.batch_size = batch_sizes_[figures_.size()];
    figures.recording = run.name();
    const std::optional<program::Phases> phases =
        figures.steps && settings_.per != compare::Per::run ? run.phases() : std::nullopt;
    if (phases) {
      const Run steady = run.steady_run(*phases, GraphLifetime::kept);
      const analysis::Analysis analysis = steady.analyze().analysis;
      figures.usage = compare::usage_of(analysis, predictor->source().system);
      // The program has said which steps count, and a capture of that range alone would hold only those.
      if (program::find_range(run.trace(), program::steady_phase) && analysis.steps.each.size() > 1)
        figures.steps = compare::measure_run(*steady.predictor(), analysis).steps;
      figures.is_steady_phase = true;
      figures.gains = predict_gains(steady, request_);
    } else {
      figures.gains = predict_gains(run, request_);
    }
    for (const compare::Gain& gain : figures.gains) {
      if (gain.prediction) add_warnings({&*gain.prediction, 1}, figures.warnings);
    }
    figures_.push_back(std::move(figures));
  }

  compare::Comparison finish() && {
    compare::Comparison comparison = compare::compare_figures(std::move(figures_), settings_);
    for (const what_if::WhatIf& what_if : request_.what_ifs)
      comparison.what_ifs.push_back(what_if.name.empty() ? describe(what_if) : what_if.name);
    return comparison;
  }

 private:
  const CompareRequest& request_;
  std::vector<std::string> names_;
  std::vector<std::optional<double>> batch_sizes_;
  compare::CompareSettings settings_;
  std::vector<compare::RunFigures> figures_;
};

}  // namespace

std::vector<RunRequest> RunList::requests() const {
  const std::size_t count =
      paths.size() == 1 ? std::max({paths.size(), ranges.size(), windows.size(), steps.size()}) : paths.size();
  check_once_or_each("--range", ranges.size(), count);
  check_once_or_each("--window", windows.size(), count);
  check_once_or_each("--steps", steps.size(), count);
  std::vector<RunRequest> runs;
  runs.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    runs.push_back({.paths = {paths[paths.size() == 1 ? 0 : index]},
                    .range = value_for_run(ranges, index),
                    .from = from,
                    .window = value_for_run(windows, index),
                    .steps = value_for_run(steps, index)});
  }
  return runs;
}

compare::Comparison compare_runs(std::span<const Run* const> runs, const CompareRequest& request,
                                 const ProgressCallback& progress) {
  std::vector<RunRequest> requests;
  for (const Run* run : runs) requests.push_back(run->request());
  ComparisonPlan plan(requests, request);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    plan.add(*runs[index]);
    if (progress) progress(index + 1, runs.size());
  }
  return std::move(plan).finish();
}

compare::Comparison compare_runs(std::span<const RunRequest> runs, const CompareRequest& request,
                                 const ProgressCallback& progress) {
  ComparisonPlan plan(runs, request);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    plan.add(Run(runs[index]));
    if (progress) progress(index + 1, runs.size());
  }
  return std::move(plan).finish();
}

}  // namespace linkcast::library
