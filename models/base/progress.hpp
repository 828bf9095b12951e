#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

// How long work says how far it is, and how its caller stops it. A front end wraps a call in watch_progress(). The code
// that works opens a ProgressStage, and needs no argument for it. Without a watcher, all of this costs next to nothing.

namespace linkcast::inline base {

struct ProgressReport {
  std::string_view stage;  // such as "reading"; empty outside every stage, which is the time to erase a bar
  double share = 0;        // of the stage that is done, from 0 to 1. It never falls
};

using ProgressWatcher = std::function<void(const ProgressReport&)>;

// Often enough for a bar to look alive, and for Ctrl-C to feel immediate.
inline constexpr std::chrono::milliseconds progress_period(100);

// Runs `action`. `watcher` is called as a stage starts and ends, and about once in each progress_period between. It is
// called only on this thread, even while others do the work. To cancel, it throws: each thread then stops at its next
// checkpoint, and that exception leaves this function. What `action` worked on can be used again.
void watch_progress(const ProgressWatcher& watcher, const std::function<void()>& action);

// Throws if the work was cancelled, and gives the watcher its turn. Long loops call it every few milliseconds.
// What it throws is no std::exception, so that no handler of errors stops it.
void checkpoint();

// Counts work for the innermost stage of this thread, if there is one. It is a checkpoint too.
void advance_stage(std::uint64_t units);

class ProgressStage;

// The watcher and the innermost stage of a thread. parallel_for() passes it on to its threads.
struct ProgressContext {
  class Watch;

  static ProgressContext& of_this_thread();

  Watch* watch = nullptr;
  ProgressStage* stage = nullptr;
};

// A piece of work of a known size, for as long as this local variable lives. Only the outermost stage is named to the
// watcher. One inside it stands for one unit of it.
class ProgressStage {
 public:
  // `name` is a literal that completes "linkcast is ...".
  ProgressStage(std::string_view name, std::uint64_t units);
  ProgressStage(const ProgressStage&) = delete;
  ~ProgressStage();

  // Any thread of the work may call these. advance() is a checkpoint too.
  void advance(std::uint64_t units = 1);
  void add_work(std::uint64_t units) { all_ += units; }

 private:
  friend class ProgressContext::Watch;

  std::string_view name_;
  std::atomic<std::uint64_t> all_;
  std::atomic<std::uint64_t> done_ = 0;
  ProgressContext outer_;
};

}  // namespace linkcast::inline base
