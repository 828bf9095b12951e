#pragma once

#include "sim/replay/routes.hpp"

namespace linkcast::replay {

// The link behind the host link that leaves a job's host transfers the least bandwidth.
struct RouteLimit {
  std::string link;   // as --link takes it
  Bandwidth share;    // for each GPU, while all copy at once
  std::string cause;  // as in 'the "uplink" link of dgx-a100 carries an assumed 26.24 GB/s'
};

// Nothing if the transfers cross only the host link.
std::optional<RouteLimit> limit_behind_host_link(const Routes& routes, models::Direction direction);

}  // namespace linkcast::replay
