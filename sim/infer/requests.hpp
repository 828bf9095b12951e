#pragma once

#include <map>
#include <span>
#include <string_view>

#include "sim/infer/recorded_loader.hpp"

namespace linkcast::infer {

// A thread asks a producer for the next item.
struct Request {
  Index step = 0;           // the first after the request
  Interval time;            // in which the thread may have been waiting
  bool is_blocked = false;  // for all of that time, which therefore holds none of its own work
};
using RequestsByThread = std::map<Index, std::vector<Request>>;

// Taking a ready batch from a DataLoader's queue was measured at 50 to 100 us, and at up to 500 us beside other
// Python threads.
inline constexpr Nanoseconds usual_dequeue = std::chrono::microseconds(100);
inline constexpr Nanoseconds longest_dequeue = std::chrono::microseconds(500);

// Fewer requests show no pace: they span just one round of the default queue's two batches.
inline constexpr std::size_t fewest_batches = 4;

// The ranges with one of these names, each as far as it lies in one gap, for the threads that have `fewest_batches`.
RequestsByThread find_marked_requests(const program::Program& program, std::span<const std::string_view> names);

// The gap before each batch's uploads. Uploads in a row are one batch's, and the place that moves the most is the
// loader's.
RequestsByThread find_requests_before_uploads(const program::Program& program);

std::span<const traces::Thread::Sample> samples_in(const traces::Thread& thread, Interval time);
// Whether its time off the CPU went to sleeps and file reads, which are work, more than to waits.
bool mostly_asleep(const traces::Thread& thread, Interval time);

// The part of a request in which the trace shows its thread waiting, or all of it if the trace cannot tell.
Request blocked_part(const program::Program& program, Request request);

// Splits each request into picking the item up, which takes about as long as the usual request, and waiting for it.
// What is left over turns from work into waiting gradually, so that a little jitter moves the result only a little.
// It learns what is usual from all the requests, and none of at most `longest_dequeue` gets a wait.
class RequestSplitter {
 public:
  explicit RequestSplitter(std::span<const Request> requests);

  RecordedLoader::Ask split(const Request& request) const;

 private:
  Nanoseconds dequeue_;
  Nanoseconds margin_;
};

std::vector<RecordedLoader::Ask> split_requests(std::span<const Request> requests);

}  // namespace linkcast::infer
