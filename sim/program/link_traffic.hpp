#pragma once

#include "models/system.hpp"
#include "sim/program/program.hpp"
#include "traces/counters.hpp"

namespace linkcast::program {

// What kernels themselves moved across the host link, by the samples of its counters. docs/reference/capture.md has the
// method.
struct KernelTraffic {
  struct OfKernel {
    Index op = 0;
    std::vector<traces::HostAccess> accesses;
  };

  std::vector<Index> measured;    // the kernels whose traffic is known, be it none
  std::vector<OfKernel> kernels;  // those of them that have some
  // Kernels during which the link carried traffic that may be another process's, with the share of the link it took.
  std::vector<std::pair<Index, double>> doubtful;
  bool has_foreign_traffic = false;
};

// `link` is the recording machine's host link.
KernelTraffic measure_kernel_traffic(const Program& program, const models::Link& link);

// The counters of a GPU's host link, by the direction of the bytes: NVLink-C2C's if that carried any, else PCIe's.
// Nothing if they were not sampled.
std::optional<models::PerDirection<traces::Counter>> host_link_counters(const traces::GpuCounters& counters);

// The link's own figure for pinned copies or zero_copy, or else the usual one of PCIe, as `source` counts it.
models::ProtocolOverhead protocol_overhead(const models::Link& link, models::Method method, models::Direction direction,
                                           traces::CounterSource source);

}  // namespace linkcast::program
