#pragma once

#include "sim/library/comparisons.hpp"

namespace linkcast::cli {

struct CompareOptions {
  library::RunList runs;
  library::CompareRequest request;
  std::vector<std::string> outputs;
  bool json = false;
};

// False if a run is slower than --max-slowdown allows.
bool run_compare(const CompareOptions& options);

}  // namespace linkcast::cli
