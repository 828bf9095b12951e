#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <queue>

namespace linkcast::programs {

// A queue between threads: `push` blocks while it is full and `pop` while it is empty.
template <typename T>
class BoundedQueue {
 public:
  explicit BoundedQueue(std::size_t capacity) : capacity_(capacity) {}

  void push(T item) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return items_.size() < capacity_; });
    items_.push(item);
    lock.unlock();
    has_items_.notify_one();
  }

  T pop() {
    std::unique_lock lock(mutex_);
    has_items_.wait(lock, [&] { return !items_.empty(); });
    T item = items_.front();
    items_.pop();
    lock.unlock();
    has_room_.notify_one();
    return item;
  }

 private:
  std::size_t capacity_;
  std::queue<T> items_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_items_;
};

}  // namespace linkcast::programs
