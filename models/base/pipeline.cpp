#include "models/base/pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "models/base/parallel.hpp"

namespace linkcast::inline base {

class Pipeline {
 public:
  using Take = std::function<bool(std::size_t)>;
  using Work = std::function<void(std::size_t, const Turn&)>;

  // Each worker holds one item at most, so those in flight differ in their remainders.
  explicit Pipeline(std::size_t workers) : wake_ups_(workers) {}

  // Threads beyond the workers are left to the loops inside `work`.
  void run(std::size_t threads, const Take& take, const Work& work) {
    parallel_for(wake_ups_.size(), threads, {}, [&](std::size_t worker) { serve(worker, take, work); });
  }

  void serve(std::size_t worker, const Take& take, const Work& work) {
    while (true) {
      recruit_idle_threads();
      std::unique_lock taking(taking_);
      if (is_drained_ || has_failed_) return;
      const std::size_t item = taken_++;
      try {
        is_drained_ = true;  // unless `take` finds an item
        if (!take(worker)) return;
        is_drained_ = false;
        taking.unlock();
        work(worker, Turn(*this, item));
        wait_for(item);
      } catch (...) {
        if (taking) taking.unlock();
        if (!reaches(item)) return;
        fail();
        throw;
      }
      pass_on(item);
    }
  }

  bool has_reached(std::size_t item) const { return current_ == item; }

  void wait_for(std::size_t item) {
    struct Abandoned {};
    if (!reaches(item)) throw Abandoned();
  }

 private:
  std::condition_variable& wake_up_of(std::size_t item) { return wake_ups_[item % wake_ups_.size()]; }

  // False if an earlier item has failed.
  bool reaches(std::size_t item) {
    if (has_reached(item)) return true;
    std::unique_lock lock(turning_);
    wake_up_of(item).wait(lock, [&] { return has_reached(item) || has_failed_; });
    return has_reached(item);
  }

  void pass_on(std::size_t item) {
    {
      const std::lock_guard lock(turning_);
      current_ = item + 1;
    }
    wake_up_of(item + 1).notify_all();
  }

  void fail() {
    const std::lock_guard lock(turning_);
    has_failed_ = true;
    for (std::condition_variable& wake_up : wake_ups_) wake_up.notify_all();
  }

  std::mutex taking_;
  std::size_t taken_ = 0;
  bool is_drained_ = false;

  std::mutex turning_;
  std::vector<std::condition_variable> wake_ups_;
  std::atomic<std::size_t> current_ = 0;
  std::atomic<bool> has_failed_ = false;
};

bool Turn::has_come() const { return pipeline_.has_reached(item_); }

void Turn::wait() const { pipeline_.wait_for(item_); }

void run_pipeline(std::size_t threads, const std::function<bool(std::size_t)>& take,
                  const std::function<void(std::size_t, const Turn&)>& work) {
  Pipeline(threads).run(threads, take, work);
}

void run_pipeline(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t, std::size_t, const Turn&)>& work) {
  std::vector<std::size_t> index_of_worker(std::min(count, threads));
  std::size_t next = 0;
  Pipeline(index_of_worker.size())
      .run(
          threads, [&](std::size_t worker) { return (index_of_worker[worker] = next++) < count; },
          [&](std::size_t worker, const Turn& turn) { work(index_of_worker[worker], worker, turn); });
}

void for_each_block(std::size_t rows, const std::function<void(std::size_t, std::size_t)>& work) {
  // At 10 ns a row, a block takes ten times as long as starting a thread.
  constexpr std::size_t block_rows = 1 << 15;
  if (rows <= block_rows) return work(0, rows);
  parallel_for((rows + block_rows - 1) / block_rows, usable_cores(), {},
               [&](std::size_t block) { work(block * block_rows, std::min(rows, (block + 1) * block_rows)); });
}

}  // namespace linkcast::inline base
