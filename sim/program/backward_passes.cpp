#include "sim/program/backward_passes.hpp"

#include <algorithm>
#include <utility>

#include "models/base/text.hpp"
#include "sim/program/main_loop.hpp"

namespace linkcast::program {
namespace {

// The backward pass finds the gradients of both a layer's input and its weights, so it takes twice as long as the
// forward pass.
constexpr double usual_backward_share = 2.0 / 3;

bool is_backward_kernel(std::string_view name) {
  const std::string lower = to_lower(name);
  constexpr std::array<std::string_view, 5> parts{"backward", "bwd", "_bw_", "dgrad", "wgrad"};
  return std::ranges::any_of(parts, [&](std::string_view part) { return lower.find(part) != std::string::npos; });
}

// None if all counts are zero.
Index largest_count(const std::vector<std::size_t>& counts) {
  const auto most = std::ranges::max_element(counts);
  return most == counts.end() || *most == 0 ? none : static_cast<Index>(most - counts.begin());
}

class TrainingFinder {
 public:
  explicit TrainingFinder(const traces::Trace& trace) : trace_(trace), updates_(trace.names.size()) {
    for (Index op = 0; op < trace.ops.size(); ++op) {
      if (trace.ops[op].call != none && trace.ops[op].kind == traces::OpKind::kernel) kernels_.push_back(op);
    }
    std::ranges::stable_sort(kernels_, {}, [&](Index op) { return trace.ops[op].call; });
    for (traces::NameId name = 0; name < trace.names.size(); ++name) {
      updates_[name] = is_optimizer_kernel(trace.names[name]);
    }
    find_threads();
    find_optimizer_steps();
  }

  Training find(const Window& window) && {
    if (backward_ != none) add_logged_gradients();
    if (training_.passes.empty() && backward_ != none && forward_ != none) add_runs_of_thread();
    if (training_.passes.empty()) {
      add_steps(window);
    } else {
      mark_accumulation();
    }
    if (training_.passes.empty()) return {};
    if (!training_.size) estimate_size();
    share_out();
    training_.has_ddp = std::ranges::any_of(trace_.ranges, [this](const traces::Range& range) {
      return trace_.names[range.name] == "DistributedDataParallel.forward";
    });
    return std::move(training_);
  }

 private:
  const traces::Call& call_of(Index op) const { return trace_.calls[trace_.ops[op].call]; }
  Nanoseconds launched(Index op) const { return call_of(op).time.start; }
  std::span<const Index> kernels_during(Interval time) const {
    const auto from = [this](Nanoseconds start) {
      return std::ranges::lower_bound(kernels_, start, {}, [this](Index op) { return launched(op); });
    };
    return {from(time.start), from(std::max(time.start, time.end))};
  }

  // PyTorch runs the backward pass on a thread for each GPU. The forward pass and the optimizer stay on the caller's.
  void find_threads() {
    std::vector<std::size_t> counts(trace_.threads.size());
    for (Index thread = 0; thread < counts.size(); ++thread) {
      counts[thread] = std::ranges::count(trace_.threads[thread].operators, traces::OperatorRole::gradient,
                                          &traces::OperatorRecord::role);
    }
    if (largest_count(counts) == none) {
      std::vector<bool> goes_backward(trace_.names.size());
      for (traces::NameId name = 0; name < trace_.names.size(); ++name) {
        goes_backward[name] = is_backward_kernel(trace_.names[name]);
      }
      for (const Index op : kernels_) counts[call_of(op).thread] += goes_backward[trace_.ops[op].name] ? 1 : 0;
    }
    backward_ = largest_count(counts);
    if (backward_ == none) return;
    std::ranges::fill(counts, 0);
    std::vector<std::size_t> updates(counts.size());
    for (const Index op : kernels_) {
      const Index thread = call_of(op).thread;
      if (thread == backward_) continue;
      ++counts[thread];
      updates[thread] += updates_[trace_.ops[op].name] ? 1 : 0;
    }
    forward_ = largest_count(largest_count(updates) != none ? updates : counts);
    const auto is_update = [this](Index op) {
      return call_of(op).thread == backward_ && updates_[trace_.ops[op].name];
    };
    // Then one thread does it all, and any other only prepares data.
    if (largest_count(updates) == none && std::ranges::any_of(kernels_, is_update)) forward_ = none;
  }

  void find_optimizer_steps() {
    for (const traces::Range& range : trace_.ranges) {
      if (trace_.names[range.name].starts_with("Optimizer.step#")) optimizer_steps_.push_back(range.time.start);
    }
    for (const traces::Thread& thread : trace_.threads) {
      for (const traces::OperatorRecord& work : thread.operators) {
        if (work.role == traces::OperatorRole::optimizer) optimizer_steps_.push_back(work.time.start);
      }
    }
    if (optimizer_steps_.empty()) {
      for (const Index op : kernels_) {
        if (updates_[trace_.ops[op].name] && call_of(op).thread != backward_) optimizer_steps_.push_back(launched(op));
      }
    }
    std::ranges::sort(optimizer_steps_);
  }

  bool optimizer_runs_during(Interval time) const {
    const auto next = std::ranges::lower_bound(optimizer_steps_, time.start);
    return next != optimizer_steps_.end() && *next < time.end;
  }

  // Until share_out(), a gradient's `share` is in any unit: here bytes, or 1 if the trace has none.
  void add_logged_gradients() {
    std::size_t next = 0;
    Index latest = none;  // the thread's last kernel so far
    Nanoseconds previous{};
    bool has_sizes = false;
    bool is_new_pass = true;
    for (const traces::OperatorRecord& logged : trace_.threads[backward_].operators) {
      if (logged.role != traces::OperatorRole::gradient) continue;
      for (; next < kernels_.size() && launched(kernels_[next]) < logged.time.end; ++next) {
        if (call_of(kernels_[next]).thread == backward_) latest = kernels_[next];
        is_new_pass |= call_of(kernels_[next]).thread == forward_;
      }
      is_new_pass |= optimizer_runs_during({std::exchange(previous, logged.time.end), logged.time.end});
      if (latest == none) continue;
      if (std::exchange(is_new_pass, false)) training_.passes.emplace_back();
      training_.passes.back().gradients.push_back({latest, static_cast<double>(logged.bytes), 1, logged.element_bytes});
      has_sizes |= logged.bytes > 0;
    }
    if (training_.passes.empty()) return;
    training_.evidence = has_sizes ? Training::Evidence::shapes : Training::Evidence::operators;
    if (has_sizes) {
      const double bytes = largest_pass();
      training_.size = {.bytes = bytes, .least_bytes = bytes, .most_bytes = bytes};
      return;
    }
    for (BackwardPass& pass : training_.passes) {
      for (Gradient& gradient : pass.gradients) gradient.share = 1;
    }
  }

  Gradient by_time(Index op) const { return {op, Duration(trace_.ops[op].time.length()).count() + 1}; }

  void add_runs_of_thread() {
    training_.evidence = Training::Evidence::thread;
    bool is_new_pass = true;
    for (const Index op : kernels_) {
      is_new_pass |= call_of(op).thread == forward_;
      if (call_of(op).thread != backward_) continue;
      if (std::exchange(is_new_pass, false)) training_.passes.emplace_back();
      training_.passes.back().gradients.push_back(by_time(op));
    }
  }

  void add_steps(const Window& window) {
    training_.evidence = Training::Evidence::steps;
    std::vector<Interval> steps = find_main_loop(trace_, window).steps;
    if (steps.empty()) steps.push_back(window.host);
    for (const Interval step : steps) {
      std::span<const Index> kernels = kernels_during(step);
      // The optimizer's kernels are those from its first one in the step's second half.
      const auto update = std::ranges::find_if(kernels.subspan((kernels.size() + 1) / 2),
                                               [this](Index op) { return updates_[trace_.ops[op].name]; });
      kernels = {kernels.begin(), update};
      double left = 0;
      for (const Index op : kernels) left += usual_backward_share * by_time(op).share;
      BackwardPass pass;
      for (auto op = kernels.rbegin(); op != kernels.rend() && left > 0; ++op) {
        left -= pass.gradients.emplace_back(by_time(*op)).share;
      }
      std::ranges::reverse(pass.gradients);
      if (!pass.gradients.empty()) training_.passes.push_back(std::move(pass));
    }
  }

  // From a pass's end to the next one's start.
  Interval after_pass(std::size_t pass) const {
    const std::vector<BackwardPass>& passes = training_.passes;
    return {launched(passes[pass].gradients.back().after),
            pass + 1 < passes.size() ? launched(passes[pass + 1].gradients.front().after) : Nanoseconds::max()};
  }

  void mark_accumulation() {
    std::vector<BackwardPass>& passes = training_.passes;
    if (!optimizer_runs_during({after_pass(0).start, Nanoseconds::max()})) return;
    for (std::size_t pass = 0; pass + 1 < passes.size(); ++pass) {
      passes[pass].ends_step = optimizer_runs_during(after_pass(pass));
    }
    // The trace may end before the last pass's optimizer.
    passes.back().ends_step = !training_.accumulates() || optimizer_runs_during(after_pass(passes.size() - 1));
  }

  // An optimizer's first step may skip kernels, and the trace may cut its last, so the median estimate counts.
  void estimate_size() {
    const bool counts_tensors = training_.evidence == Training::Evidence::operators;
    const auto tensors = static_cast<std::size_t>(counts_tensors ? largest_pass() : 0);
    std::vector<ParameterEstimate> estimates;
    for (std::size_t pass = 0; pass < training_.passes.size(); ++pass) {
      const auto estimate = estimate_parameters(trace_, kernels_during(after_pass(pass)), tensors);
      if (estimate) estimates.push_back(*estimate);
    }
    if (estimates.empty()) return;
    std::ranges::sort(estimates, {}, &ParameterEstimate::bytes);
    training_.size = estimates[estimates.size() / 2];
  }

  static double sum_of(const BackwardPass& pass) {
    double sum = 0;
    for (const Gradient& gradient : pass.gradients) sum += gradient.share;
    return sum;
  }
  double largest_pass() const { return sum_of(std::ranges::max(training_.passes, {}, sum_of)); }

  // Logged passes may differ, as those of a GAN's two models do. Others are all taken to cover the whole model.
  void share_out() {
    const bool is_logged = training_.evidence <= Training::Evidence::operators;
    const double largest = largest_pass();
    for (BackwardPass& pass : training_.passes) {
      const double whole = is_logged ? largest : sum_of(pass);
      for (Gradient& gradient : pass.gradients) {
        gradient.share /= whole;
        if (!is_logged && training_.size) gradient.tensors = gradient.share * training_.size->tensors;
      }
    }
  }

  const traces::Trace& trace_;
  std::vector<Index> kernels_;  // in the order of their calls
  std::vector<bool> updates_;   // by name: an optimizer's kernel
  Index backward_ = none;       // threads
  Index forward_ = none;
  std::vector<Nanoseconds> optimizer_steps_;
  Training training_;
};

}  // namespace

bool Training::accumulates() const { return !std::ranges::all_of(passes, &BackwardPass::ends_step); }

Training find_training(const traces::Trace& trace, const Window& window) { return TrainingFinder(trace).find(window); }

}  // namespace linkcast::program
