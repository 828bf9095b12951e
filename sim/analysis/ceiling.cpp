#include "sim/analysis/ceiling.hpp"

namespace linkcast::analysis {

what_if::WhatIf endless_link(const replay::Recording& recording) {
  constexpr double least_latency_scale = 0.001;  // that of --latency-scale
  const bool waits_for_latency = std::ranges::any_of(recording.host_use.kernels, [](const auto& kernel) {
    return std::ranges::any_of(kernel.second.accesses, [](const traces::HostAccess& access) {
      return access.pattern != traces::AccessPattern::sequential;
    });
  });
  return what_if::with_endless_host_route({.latency_scale = waits_for_latency ? least_latency_scale : 1});
}

replay::Rewrite without_exchanges(const replay::Replayer& /*recorded*/) { return {.spares_exchanges = true}; }

}  // namespace linkcast::analysis
