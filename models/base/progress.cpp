#include "models/base/progress.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace linkcast::inline base {
namespace {

struct Cancelled {};

}  // namespace

class ProgressContext::Watch {
 public:
  explicit Watch(const ProgressWatcher& watcher)
      : watcher_(watcher), outer_(std::exchange(of_this_thread(), {.watch = this})) {}
  Watch(const Watch&) = delete;
  ~Watch() { of_this_thread() = outer_; }

  void open(ProgressStage& stage) {
    std::unique_lock lock(mutex_);
    stages_.push_back(&stage);
    lock.unlock();
    if (!is_watching_thread() || stage.outer_.stage != nullptr) return;
    shown_ = {stage.name_};
    report();
  }

  void close(ProgressStage& stage) {
    std::unique_lock lock(mutex_);
    std::erase(stages_, &stage);
    lock.unlock();
    if (!is_watching_thread() || stage.outer_.stage != nullptr) return;
    shown_ = {};
    report();
  }

  void checkpoint() {
    if (is_watching_thread() && std::chrono::steady_clock::now() >= next_report_) {
      update();
      report();
    }
    if (is_cancelled_) throw Cancelled();
  }

  void rethrow_if_cancelled() const {
    if (reason_) std::rethrow_exception(reason_);
  }

 private:
  bool is_watching_thread() const { return std::this_thread::get_id() == thread_; }

  double share_of(const ProgressStage& stage) const {
    auto done = static_cast<double>(stage.done_);
    for (const ProgressStage* inner : stages_) done += inner->outer_.stage == &stage ? share_of(*inner) : 0;
    return stage.all_ == 0 ? 0 : std::min(1.0, done / static_cast<double>(stage.all_));
  }

  // The oldest open stage is an outermost one.
  void update() {
    const std::lock_guard lock(mutex_);
    const std::string_view name = stages_.empty() ? "" : stages_.front()->name_;
    if (name != shown_.stage) shown_ = {name};
    if (!stages_.empty()) shown_.share = std::max(shown_.share, share_of(*stages_.front()));
  }

  // It never throws, because a stage's destructor calls it.
  void report() {
    if (is_cancelled_) return;
    // The watcher may itself call the library.
    const ProgressContext own = std::exchange(of_this_thread(), {});
    try {
      watcher_(shown_);
    } catch (...) {
      reason_ = std::current_exception();
      is_cancelled_ = true;
    }
    of_this_thread() = own;
    next_report_ = std::chrono::steady_clock::now() + progress_period;
  }

  const ProgressWatcher& watcher_;
  ProgressContext outer_;
  std::thread::id thread_ = std::this_thread::get_id();
  std::atomic<bool> is_cancelled_ = false;

  std::mutex mutex_;
  std::vector<const ProgressStage*> stages_;  // the open ones, oldest first

  // Only the watching thread uses these.
  ProgressReport shown_;
  std::chrono::steady_clock::time_point next_report_ = std::chrono::steady_clock::now() + progress_period;
  std::exception_ptr reason_;
};

ProgressContext& ProgressContext::of_this_thread() {
  thread_local ProgressContext context;
  return context;
}

void watch_progress(const ProgressWatcher& watcher, const std::function<void()>& action) {
  ProgressContext::Watch watch(watcher);
  try {
    action();
  } catch (...) {
    watch.rethrow_if_cancelled();
    throw;
  }
  watch.rethrow_if_cancelled();
}

void checkpoint() {
  if (ProgressContext::Watch* watch = ProgressContext::of_this_thread().watch) watch->checkpoint();
}

void advance_stage(std::uint64_t units) {
  ProgressStage* stage = ProgressContext::of_this_thread().stage;
  stage == nullptr ? checkpoint() : stage->advance(units);
}

ProgressStage::ProgressStage(std::string_view name, std::uint64_t units)
    : name_(name), all_(units), outer_(ProgressContext::of_this_thread()) {
  if (outer_.watch != nullptr) outer_.watch->open(*this);
  ProgressContext::of_this_thread().stage = this;
}

ProgressStage::~ProgressStage() {
  ProgressContext::of_this_thread().stage = outer_.stage;
  if (outer_.watch != nullptr) outer_.watch->close(*this);
}

void ProgressStage::advance(std::uint64_t units) {
  done_ += units;
  checkpoint();
}

}  // namespace linkcast::inline base
