#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <limits>

#include "calibrate/capture/lane_pool.hpp"
#include "calibrate/capture/wait_lane.hpp"
#include "traces/records.hpp"

// The shared memory between a captured program's processes and the linkcast process that launched it.
//
// The program only copies records into it. Encoding, compression and the file belong to the launcher, so the program
// carries no protobuf of ours and never meets a full disk, and what it wrote outlives a SIGKILL.

namespace linkcast::capture {

inline constexpr const char* channel_variable = "LINKCAST_CHANNEL";  // holds the System V id of the memory
inline constexpr Nanoseconds never = Nanoseconds::max();

// CUPTI's clock.
inline Nanoseconds now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

// A ring of records with one writing thread and one reader.
class Lane {
 public:
  static constexpr std::size_t capacity = std::size_t{2} << 20;  // 50 ms of the fastest launch loop
  static constexpr std::size_t max_name_bytes = std::size_t{16} << 10;

  // False if there is no room.
  bool push(const traces::Record& record);
  void drain(traces::RecordSink& sink);

 private:
  void copy_in(std::uint64_t position, const void* from, std::size_t size);
  void copy_out(std::uint64_t position, void* to, std::size_t size) const;

  alignas(64) std::atomic<std::uint64_t> written_;
  alignas(64) std::atomic<std::uint64_t> read_;
  std::array<std::byte, capacity> bytes_;
};

// Landmarks are the moments by which two runs of a program are aligned: the ends of the chosen NVTX range or, without
// one, the entries and returns of copy and sync calls. They are numbered from 1 across the program's processes.
struct LandmarkSpan {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// Written by the launcher before the program starts.
struct Settings {
  std::int32_t launcher = 0;     // its process id
  bool record = true;            // false: only time the landmarks of `timed`
  bool records_host = false;     // the library that records waits is preloaded
  bool mark_repeatable = false;  // emit a RepeatRecord for each copy that can be slowed
  std::uint32_t copy_repeats = 1;
  Nanoseconds opens_after{};  // the window opens at the first call, or start of the range, from then on
  Nanoseconds duration = never;
  LandmarkSpan timed;
  std::array<char, 1024> range{};  // empty for none
};

struct Landmark {
  std::atomic<std::uint64_t> number = 0;
  std::atomic<Nanoseconds> time{};
};

// Written by both sides as the program runs.
struct Progress {
  // Every thread reads these two all the time, so they share no cache line with what is often written.
  alignas(64) std::atomic<Nanoseconds> opened = never;
  std::atomic<Nanoseconds> closes = never;
  alignas(64) std::atomic<std::uint64_t> landmarks = 0;
  Landmark first, last;  // inside the window
  std::atomic<std::int64_t> open_ranges = 0;
  std::atomic<Nanoseconds> range_ended = never;  // when the chosen or marked range last ended inside the window
  std::atomic<std::uint64_t> dropped_records = 0;
  std::atomic<std::uint64_t> dropped_waits = 0;
  std::atomic<std::uint64_t> repeated_bytes = 0;          // of slowed copies inside the window, each counted once
  std::atomic<std::uint64_t> repeated_bytes_by_last = 0;  // the same, up to the last landmark
  std::atomic<std::uint32_t> cuda_processes = 0;
  std::atomic<std::uint32_t> finished_processes = 0;   // those that owe no records
  std::atomic<std::uint32_t> unwatched_threads = 0;    // those that found no lane for their waits
  std::atomic<std::uint32_t> unwatched_processes = 0;  // those that started CUDA without the preloaded library
  std::atomic<std::uint32_t> failures = 0;
  std::array<char, 512> first_failure{};

  // The window only ever closes sooner.
  void close_by(Nanoseconds time) {
    for (Nanoseconds seen = closes; time < seen;) closes.compare_exchange_weak(seen, time);
  }
};

// The two ends of a socket pair have no names, so only their maker knows that they belong together.
struct SocketPeer {
  std::atomic<std::uint64_t> inode;
  std::atomic<std::uint64_t> peer;
};

// A launcher and a library of different builds must not read each other's memory. This text holds a hash of the
// headers that lay it out. It is in the channel, and in the file of each library, where the launcher looks for it.
using Layout = std::array<char, 40>;
const Layout& this_layout();

struct Channel {
  static constexpr std::size_t max_threads = 512;           // that record CUDA calls or ranges at one time
  static constexpr std::size_t max_waiting_threads = 4096;  // of any kind, alive at one time

  using Lanes = LanePool<Lane, max_threads>;
  using WaitLanes = LanePool<WaitLane, max_waiting_threads>;

  Layout layout = this_layout();
  Settings settings;
  Progress progress;
  Lanes lanes;
  WaitLanes wait_lanes;
  std::array<SocketPeer, 4096> socket_peers{};  // by inode, which the kernel gives out in sequence

  // Null when the process was not started by linkcast, has outlived it, or has no room for the channel.
  static Channel* attach();
  void detach();

  // A process that was killed, or left through _exit, could not release its own.
  void release_lanes_of_dead_processes();

  static constexpr std::size_t bytes = 2 * largest_page_bytes;
};

// Whether the process has ended and been collected.
bool is_gone(std::uint32_t process);

}  // namespace linkcast::capture
