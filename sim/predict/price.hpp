#pragma once

#include <string>

#include "models/base/time.hpp"

namespace linkcast::predict {

// What a job pays for the machines that it runs on, by the user's own price list.
struct Price {
  double per_hour = 0;  // for all its machines; replicas share that
  std::size_t machines = 1;
  std::string currency;  // as the list writes it, such as $ or EUR; empty if it does not
  std::string basis;     // for people, as in "2 x $55.04 an hour (us-east-1)"

  double of(Duration time) const { return per_hour * (time / std::chrono::hours(1)); }
  double of_1000_steps(Nanoseconds step) const { return 1000 * of(step); }
};

}  // namespace linkcast::predict
