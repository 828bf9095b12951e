#pragma once

#include "sim/locality/locality.hpp"

namespace linkcast::library {

// The options of `linkcast locality`, as a user would type them.
struct LocalityRequest {
  std::string footprints;
  std::vector<std::string> orders;  // files to compare with
  std::string l2_size;              // these two replace the recording's, unless empty
  std::string resident_blocks;
};

locality::Locality order_blocks(const LocalityRequest& request);

}  // namespace linkcast::library
