#include "sim/library/run.hpp"

#include <fmt/core.h>

#include <mutex>

#include "models/base/errors.hpp"
#include "models/base/parallel_tasks.hpp"
#include "models/base/rounding.hpp"
#include "models/yaml/gpu_catalog.hpp"
#include "sim/choice/pricing.hpp"
#include "sim/predict/gpu_findings.hpp"
#include "sim/replay/link_guess.hpp"
#include "traces/importers/counters.hpp"
#include "traces/load.hpp"

namespace linkcast::library {
namespace {

// A value that is made at its first use. No thread waits for another to make it, since a wait could not be cancelled.
template <class T>
class Remembered {
 public:
  template <class Make>
  const T& get(const Make& make) {
    std::unique_lock lock(mutex_);
    if (value_) return *value_;
    lock.unlock();
    T made = make();
    lock.lock();
    if (!value_) value_.emplace(std::move(made));
    return *value_;
  }

 private:
  std::mutex mutex_;
  std::optional<T> value_;
};

}  // namespace

// What each question would otherwise work out again.
struct Run::Findings {
  Remembered<program::MainLoop> loop;
  Remembered<std::optional<program::Phases>> phases;
  Remembered<std::shared_ptr<const predict::Predictor>> steady_predictor;
  Remembered<std::shared_ptr<Findings>> of_steady;
};

std::shared_ptr<Run::Findings> Run::no_findings() { return std::make_shared<Findings>(); }

std::vector<std::string> RunRequest::files() const {
  std::vector<std::string> files = traces::trace_files(paths);
  if (counters) files.push_back(*counters);
  files.insert(files.end(), prices.files.begin(), prices.files.end());
  return files;
}

Run::Run(RunRequest request, GraphLifetime lifetime) : request_(std::move(request)) {
  if (request_.paths.empty()) throw InputError("no trace was given; name at least one file or folder");
  // Every question looks up the recording's GPU and its link, and parsing those takes as long as reading a small trace.
  const auto parse_hardware = [this] {
    yaml::shipped_gpus();
    if (!request_.from) replay::load_link_families();
  };
  in_parallel(
      {[this] { trace_ = std::make_shared<traces::Trace>(traces::load_trace(request_.paths)); }, parse_hardware});
  if (request_.counters) traces::load_counters(*request_.counters, *trace_);
  prepare(lifetime);
}

Run::Run(traces::Trace trace, RunRequest request, GraphLifetime lifetime)
    : request_(std::move(request)), trace_(std::make_shared<traces::Trace>(std::move(trace))) {
  if (request_.counters) traces::load_counters(*request_.counters, *trace_);
  prepare(lifetime);
}

Run::Run(const Run& whole, const program::Window& part, GraphLifetime lifetime)
    : request_(whole.request_), prices_(whole.prices_), trace_(whole.trace_), window_(part) {
  request_.range = program::steady_phase;
  found_ = whole.found_->of_steady.get(no_findings);
  if (whole.kept_) {
    kept_ = whole.found_->steady_predictor.get([this] { return predictor(); });
  } else if (lifetime == GraphLifetime::kept) {
    kept_ = predictor();
  }
}

Run::Run(const Run& same, RunRequest request) : request_(std::move(request)), trace_(same.trace_) {
  prepare(GraphLifetime::kept);
}

Run::Run(const Run& same, choice::PriceRequest prices)
    : request_(same.request_),
      prices_(read_prices(prices)),
      trace_(same.trace_),
      window_(same.window_),
      kept_(same.kept_),
      found_(same.found_) {
  request_.prices = std::move(prices);
}

std::shared_ptr<const choice::PriceList> Run::read_prices(const choice::PriceRequest& request) {
  return request.empty() ? nullptr : std::make_shared<const choice::PriceList>(request);
}

void Run::prepare(GraphLifetime lifetime) {
  try {
    window_ = program::select_window(*trace_, request_.selection());
  } catch (const traces::TraceError& error) {
    if (request_.paths.empty()) throw;
    throw traces::TraceError(fmt::format("{}: {}", request_.paths.front(), error.what()));
  }
  if (lifetime == GraphLifetime::kept) kept_ = predictor();
}

std::shared_ptr<const predict::Predictor> Run::predictor() const {
  return kept_ ? kept_ : std::make_shared<const predict::Predictor>(*trace_, window_, request_.from);
}

const program::MainLoop& Run::main_loop() const {
  return found_->loop.get([this] { return program::find_main_loop(*trace_, window_); });
}

std::vector<predict::Prediction> Run::predict(std::span<const what_if::WhatIf> what_ifs, Ranges ranges) const {
  if (what_ifs.empty()) return {};
  std::optional<predict::Predictor> own;
  if (!kept_) {
    own.emplace(*trace_, window_, request_.from,
                predict::Predictor::Meanwhile{[this] { main_loop(); }, ranges == Ranges::found});
  }
  const predict::Predictor& asked = own ? *own : *kept_;
  const predict::StepTimer timer = analysis::step_timer(main_loop());
  std::vector<predict::Prediction> predictions = ranges == Ranges::left_out ? asked.quickly(what_ifs, timer)
                                                 : own ? std::move(*own).with_ranges(what_ifs, timer)
                                                       : asked.with_ranges(what_ifs, timer);
  if (prices_) choice::add_prices(*prices_, asked.recording(), predictions);
  return predictions;
}

predict::Prediction Run::predict(const what_if::WhatIf& what_if, Ranges ranges) const {
  return std::move(predict(std::span(&what_if, 1), ranges).front());
}

Nanoseconds Run::time_allowed_by(const choice::Target& target) const {
  if (!target.is_per_step) return target.time;
  return rounded(Duration(target.time) * choice::run_over_step(predict(what_if::WhatIf(), Ranges::left_out)));
}

std::vector<what_if::WhatIf> Run::with_own_gpus(std::span<const what_if::WhatIf> what_ifs) const {
  const models::Gpu* recorded = replay::identify_gpu(*trace_);
  if (recorded == nullptr && request_.from) recorded = yaml::find_gpu(request_.from->gpu);
  return predict::with_own_gpus(what_ifs, recorded);
}

AnalysisResult Run::analyze(const std::optional<what_if::WhatIf>& what_if) const {
  AnalysisResult result;
  if (what_if) result.prediction = predict(*what_if);
  if (kept_) {
    const analysis::Analyzer analyzer(kept_->replayer());
    result.analysis = what_if ? analyzer.predicted(*what_if) : analyzer.recorded();
  } else {
    result.analysis = analysis::analyze(*trace_, window_, request_.from, what_if);
  }
  if (result.prediction) {
    result.analysis.summary.warnings = result.prediction->warnings;
    result.analysis.summary.warning_details = result.prediction->warning_details;
  }
  return result;
}

advise::Advice Run::advise() const { return advise::advise(*predictor()); }

std::optional<program::Phases> Run::phases() const {
  if (request_.selection().is_set()) return std::nullopt;
  return found_->phases.get([this] { return program::find_phases(*trace_, window_, main_loop()); });
}

std::optional<program::Phases> Run::phases_for_steps() const {
  const std::optional<program::Phases> found = phases();
  return found ? found : program::find_warm_steps(*trace_, window_, main_loop());
}

Run Run::steady_run(const program::Phases& phases, GraphLifetime lifetime) const {
  return {*this, phases.steady, lifetime};
}

void add_warnings(std::span<const predict::Prediction> predictions, traces::Warnings& warnings) {
  for (const predict::Prediction& one : predictions) warnings.insert(one.warnings.begin(), one.warnings.end());
}

}  // namespace linkcast::library
