#include "sim/analysis/ceiling.hpp"

namespace linkcast::analysis {

what_if::WhatIf endless_link(const replay::Recording& recording, what_if::WhatIf what_if) {
  constexpr double least_latency_scale = 0.001;  // that of --latency-scale
  const bool waits_for_latency = std::ranges::any_of(recording.host_use.kernels, [](const auto& kernel) {
    return std::ranges::any_of(kernel.second.accesses, [](const traces::HostAccess& access) {
      return access.pattern != traces::AccessPattern::sequential;
    });
  });
  if (waits_for_latency) what_if.latency_scale = least_latency_scale;
  return what_if::with_endless_host_route(std::move(what_if));
}

replay::Rewrite without_exchanges(const replay::Replayer& /*recorded*/) { return {.spares_exchanges = true}; }

}  // namespace linkcast::analysis
