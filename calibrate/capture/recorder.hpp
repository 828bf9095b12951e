#pragma once

#include <string_view>

#include "calibrate/capture/channel.hpp"

namespace linkcast::capture {

// The captured program's end of the channel. Nothing here throws or allocates, and any thread may call it.
class Recorder {
 public:
  // Null when the process was not started by linkcast, or has outlived it.
  static Recorder* get();

  const Settings& settings() const { return channel_.settings; }
  Progress& progress() { return channel_.progress; }
  bool has_range() const { return settings().range.front() != '\0'; }
  static std::uint64_t thread_id();

  // Call once, as the process starts CUDA.
  void count_cuda_process();

  // Drops and counts the record if the launcher is behind by more than `patience`.
  void emit(std::string_view name, const traces::Record::Body& body, Nanoseconds patience = {});
  // The launcher prints the first failure.
  void fail(std::string_view what, std::string_view detail);

  // Whether a call that starts at `time` is to be recorded. Without a range, the first such call opens the window.
  bool admits_call(Nanoseconds time);
  bool in_window(Nanoseconds time) const;
  void pass_landmark(Nanoseconds time);
  bool between_landmarks() const;

  // True if this is the range that was asked for or, without one, the program's own mark of its window. Pass that on to
  // close_range.
  bool open_range(std::string_view name, std::uint64_t scope);
  void close_range(std::uint64_t scope, bool chosen);

 private:
  explicit Recorder(Channel& channel);
  Lane* own_lane();
  void open_window(Nanoseconds time);

  Channel& channel_;
  MappedLanes<Channel::Lanes> lanes_;
};

}  // namespace linkcast::capture
