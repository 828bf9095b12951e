#pragma once

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <string>

#include "calibrate/capture/session.hpp"

namespace linkcast::testing {

// A folder to work in, and launches of shell scripts in which `gpu STEPS...` runs the stand-in program.
class StandInRuns {
 public:
  StandInRuns() { REQUIRE(mkdtemp(folder.data()) != nullptr); }
  StandInRuns(const StandInRuns&) = delete;
  StandInRuns& operator=(const StandInRuns&) = delete;
  ~StandInRuns() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  // The script runs in the folder. `become STEPS...` is `gpu` in place of the shell.
  capture::Launch launch(const std::string& script, const capture::Extent& extent = {}) const {
    const std::string prelude = R"(cd "$1"; gpu() { "$0" "$@"; }; become() { exec "$0" "$@"; }; )";
    return {.command = {"sh", "-c", prelude + script, LINKCAST_STAND_IN, folder}, .extent = extent};
  }

  std::string trace_path() const { return folder + "/run.lct"; }

  std::string folder = std::filesystem::temp_directory_path() / "linkcast-test-XXXXXX";
};

// Sends `descriptor` to `target`, which it closes, until the end of the scope.
class Diversion {
 public:
  Diversion(int descriptor, int target) : descriptor_(descriptor), original_(dup(descriptor)) {
    std::fflush(nullptr);
    dup2(target, descriptor);
    close(target);
  }
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;
  ~Diversion() {
    dup2(original_, descriptor_);
    close(original_);
  }

 private:
  int descriptor_;
  int original_;
};

// What this process and its children write to `descriptor` during `action`; at most a pipe's capacity.
template <class Action>
std::string written_to(int descriptor, Action action) {
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) == 0);
  const Diversion diversion(descriptor, ends[1]);
  action();
  std::string text(std::size_t{1} << 16, '\0');
  text.resize(std::max<ssize_t>(read(ends[0], text.data(), text.size()), 0));
  close(ends[0]);
  return text;
}

inline bool mentions(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

}  // namespace linkcast::testing
