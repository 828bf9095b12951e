#pragma once

#include <filesystem>
#include <stdexcept>

namespace linkcast::capture {

// Ends a command with exit status 3.
struct NoGpuError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The path of the capture library. Throws NoGpuError, naming what is missing, unless a program can be captured here.
std::filesystem::path require_capture_support();

}  // namespace linkcast::capture
