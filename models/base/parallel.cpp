#include "models/base/parallel.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "models/base/errors.hpp"
#include "models/base/progress.hpp"
#include "models/base/text.hpp"

namespace linkcast::inline base {
namespace {

// How many more threads an outermost loop and those inside it may start. Null outside every loop.
thread_local std::atomic<std::size_t>* idle_threads = nullptr;

class ParallelLoop;
thread_local ParallelLoop* innermost_loop = nullptr;

class ParallelLoop {
 public:
  ParallelLoop(std::size_t count, std::size_t threads, const ProgressCallback& progress,
               const std::function<void(std::size_t)>& work)
      : count_(count),
        most_workers_(std::max<std::size_t>(threads, 1)),
        progress_(progress),
        work_(work),
        own_idle_(most_workers_ - 1),
        idle_(idle_threads == nullptr ? own_idle_ : *idle_threads) {}

  void run() {
    drain();
    std::unique_lock lock(mutex_);
    while (!all_left_.wait_for(lock, progress_period, [this] { return workers_ == 0; })) {
      lock.unlock();
      attempt(count_, checkpoint);
      lock.lock();
    }
    lock.unlock();
    others_.clear();
    if (!failures_.empty()) std::rethrow_exception(failures_.begin()->second);
  }

  // Threads become idle as other loops end, so this is tried before each index.
  void recruit() {
    if (idle_ == 0) return;
    const std::lock_guard lock(mutex_);
    for (std::size_t unclaimed = next_; unclaimed < count_ && workers_ < most_workers_; ++unclaimed) {
      std::size_t idle = idle_;
      while (idle > 0 && !idle_.compare_exchange_weak(idle, idle - 1)) continue;
      if (idle == 0) return;
      try {
        others_.emplace_back([this] {
          ProgressContext::of_this_thread() = context_;
          drain();
        });
        ++workers_;
      } catch (const std::system_error&) {
        return;  // a limit on memory or processes allows no more threads, so those that started do all the work
      }
    }
  }

 private:
  template <class Action>
  void attempt(std::size_t index, const Action& action) {
    try {
      action();
    } catch (...) {
      next_ = count_;
      const std::lock_guard lock(mutex_);
      failures_.emplace(index, std::current_exception());
    }
  }

  // The last worker to leave passes its turn to the caller, which goes on after the loop.
  void drain() {
    std::atomic<std::size_t>* const outer = std::exchange(idle_threads, &idle_);
    ParallelLoop* const outer_loop = std::exchange(innermost_loop, this);
    for (std::size_t index = next_++; index < count_; index = next_++) {
      attempt(index, [&] {
        checkpoint();
        recruit();
        work_(index);
        if (!progress_) return;
        const std::lock_guard lock(mutex_);
        progress_(++done_, count_);
      });
    }
    idle_threads = outer;
    innermost_loop = outer_loop;
    const std::lock_guard lock(mutex_);
    --workers_ > 0 ? static_cast<void>(++idle_) : all_left_.notify_one();
  }

  const std::size_t count_;
  const std::size_t most_workers_;
  const ProgressCallback& progress_;
  const std::function<void(std::size_t)>& work_;
  const ProgressContext context_ = ProgressContext::of_this_thread();
  std::atomic<std::size_t> own_idle_;
  std::atomic<std::size_t>& idle_;
  std::atomic<std::size_t> next_ = 0;

  std::mutex mutex_;
  std::condition_variable all_left_;
  std::size_t workers_ = 1;
  std::size_t done_ = 0;
  std::map<std::size_t, std::exception_ptr> failures_;
  std::vector<std::jthread> others_;
};

}  // namespace

std::size_t allowed_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : std::thread::hardware_concurrency();
}

std::size_t usable_cores() {
  const char* const given = std::getenv("LINKCAST_THREADS");
  if (given == nullptr || *given == '\0') return allowed_cores();
  const std::string_view text = given;
  std::size_t threads = 0;
  const char* const end = std::from_chars(text.begin(), text.end(), threads).ptr;
  if (end == text.end() && threads >= 1 && threads <= CPU_SETSIZE) return threads;
  throw InputError(
      fmt::format("LINKCAST_THREADS is {}; set it to a number from 1 to {}, or unset it", quote(text), CPU_SETSIZE));
}

void parallel_for(std::size_t count, std::size_t threads, const ProgressCallback& progress,
                  const std::function<void(std::size_t)>& work) {
  ParallelLoop(count, threads, progress, work).run();
}

void recruit_idle_threads() {
  if (innermost_loop != nullptr) innermost_loop->recruit();
}

void parallel_for(std::string_view stage, std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work) {
  ProgressStage progress(stage, count);
  parallel_for(count, threads, {}, [&](std::size_t index) {
    work(index);
    progress.advance();
  });
}

}  // namespace linkcast::inline base
