#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

namespace linkcast::replay {

// Remembers the results that were last asked for, for any number of threads. Each is worked out once: a thread that
// asks for one that another is working on waits for it.
template <class Key, class Value>
class RecentResults {
 public:
  // At most `most_kept` results stay, this one among them. `make` returns a Value.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, std::size_t most_kept, const Make& make) const {
    std::unique_lock lock(mutex_);
    auto known = std::ranges::find_if(latest_first_, [&](const auto& entry) { return entry->key == key; });
    if (known == latest_first_.end()) known = latest_first_.insert(known, std::make_shared<Entry>(key));
    std::rotate(latest_first_.begin(), known, known + 1);
    const std::shared_ptr<Entry> entry = latest_first_.front();
    latest_first_.resize(std::min(latest_first_.size(), most_kept));
    lock.unlock();

    const std::lock_guard making(entry->mutex);
    if (!entry->value) entry->value = std::make_shared<const Value>(make());
    return entry->value;
  }

 private:
  struct Entry {
    explicit Entry(Key of) : key(std::move(of)) {}

    const Key key;
    std::mutex mutex;
    std::shared_ptr<const Value> value;
  };

  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<Entry>> latest_first_;
};

}  // namespace linkcast::replay
