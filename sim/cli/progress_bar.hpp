#pragma once

#include <unistd.h>

#include <chrono>
#include <string>

#include "models/base/progress.hpp"

namespace linkcast::cli {

// One line on standard error, if that is a terminal. It appears only once the command has taken a noticeable time, and
// is erased between stages, so that it never mixes with other output.
class ProgressBar {
 public:
  void show(const ProgressReport& report);

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) == 1;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::string drawn_;
};

}  // namespace linkcast::cli
