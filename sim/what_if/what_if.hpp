#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/gpu.hpp"
#include "models/system.hpp"
#include "sim/what_if/loader_change.hpp"

namespace linkcast::what_if {

// The largest bandwidth_scale, which stands for an infinitely fast link. With it, a terabyte crosses PCIe 3 in under
// 0.1 us.
inline constexpr double endless_scale = 1e9;

// The part of a what-if that is about the data that the program streams in chunks.
struct DataChange {
  double scale = 1;
  std::optional<double> gpu_cache;  // the share of the data that is already on the GPU
  std::string range;                // if not empty, only the chunks launched in ranges of this name count

  bool is_set() const { return scale != 1 || gpu_cache.value_or(0) > 0; }
  // The factor by which this changes the total time of the chunks' uploads.
  double upload_factor() const { return scale * (1 - gpu_cache.value_or(0)); }
};

// The part of a what-if that is about the ranks of a job with collectives.
struct RankChange {
  std::optional<int> ranks;  // the new total; added ranks are data-parallel
  std::optional<int> nodes;
  std::vector<std::uint32_t> gpus;  // the GPUs of the first ranks; the pattern repeats on further nodes
  std::optional<int> nvlink;        // its generation; 0 removes NVLink
  std::optional<bool> gpudirect_rdma;
  Duration delay{};                 // added before each NCCL kernel of one rank
  std::optional<int> delayed_rank;  // by default the first that was recorded

  // For the gradient exchange that `ranks` adds to a recording of one GPU.
  std::optional<std::uint64_t> gradient_bytes;  // by default from the trace
  std::optional<std::uint64_t> bucket_bytes;    // by default DDP's
  std::optional<bool> no_sync;                  // of several backward passes in a step, only the last exchanges

  std::size_t size(std::size_t recorded) const { return ranks ? *ranks : recorded; }
  bool moves_ranks() const { return ranks || nodes || !gpus.empty(); }
};

// A change to the machine or the program. The default changes nothing. Users set it through knobs().
struct WhatIf {
  std::string name;                  // of its scenario, if it has one
  std::optional<models::System> to;  // supplies the links; keep_recorded_host() says when its host comes too

  // These change the link named by `link`, on the machine that `to` gives.
  double bandwidth_scale = 1;
  double latency_scale = 1;
  Duration extra_latency{};
  std::string link{models::host_link_key};

  std::string data_on;                   // the node that holds the host's data; empty for each GPU's nearest memory
  std::optional<models::Method> method;  // of host copies
  bool pinned = false;                   // pageable buffers become pinned, where no `method` applies
  std::vector<bool> only_calls;          // if not empty: by call, whether `method` and `pinned` apply to it

  std::optional<models::Direction> direction;  // restricts all of the above, except `to`

  std::optional<bool> gpudirect;
  std::optional<bool> peer_access;
  std::optional<int> copy_engines;
  const models::Gpu* gpu = nullptr;  // a shipped one that runs the kernels; null for the recording's
  double kernel_speed = 1;
  int replicas = 1;  // the job runs this many times at once, each time on GPUs of its own

  LoaderChange loader;
  DataChange data;
  RankChange ranks;

  // The change that `validate` makes on real hardware: each copy that it can slow is issued this many times.
  std::optional<std::uint32_t> copy_repeats;
  // Set by with_endless_host_route(), and by no option.
  bool spares_links_behind = false;

  bool applies_to(models::Direction candidate) const { return direction.value_or(candidate) == candidate; }
  std::optional<models::Method> method_for(models::Direction candidate) const;
  bool needs_topology() const {
    return !data_on.empty() || link != models::host_link_key || peer_access || replicas > 1 || ranks.moves_ranks() ||
           ranks.nvlink || ranks.gpudirect_rdma;
  }
};

// `what_if` with no limit on the bandwidth of its host link, nor of any link behind that on the way to the host's data.
// It must not scale another link.
WhatIf with_endless_host_route(WhatIf what_if);

// The machine after applying `what_if` to `source`. For a recorded job of `world_size` ranks, it is one node of the
// cluster. Throws UnanswerableError if the machine lacks what the what-if changes.
models::System target_system(const models::System& source, const WhatIf& what_if, std::size_t world_size = 0);

inline constexpr int oldest_nvlink = 2;
inline constexpr int newest_nvlink = 5;
const models::System& dgx_with_nvlink(int generation);
// Replaces a system's NVLinks with those of the DGX of that NVLink generation. The system must have a topology.
void fit_nvlink(models::System& system, int generation);

// Throws UnanswerableError if the what-if changes the data set. Its total time is extrapolated, so it has no timeline.
void check_has_timeline(const WhatIf& what_if);

// Whether the method needs the CPU during the transfer, to stage or to pin the data.
constexpr bool keeps_host_busy(models::Method method) {
  return method == models::Method::pageable || method == models::Method::staged ||
         method == models::Method::pin_on_the_fly;
}

}  // namespace linkcast::what_if
