#pragma once

#include "models/system.hpp"
#include "sim/replay/data_model.hpp"
#include "sim/replay/gpu_model.hpp"
#include "sim/replay/loader_plan.hpp"
#include "sim/replay/nccl_model.hpp"

namespace linkcast::replay {

// Changes to a replay's uncertain inputs, for finding the range of a prediction. The first four are factors.
struct Perturbation {
  double copy_time = 1;
  double kernel_time = 1;
  double host_time = 1;
  double pageable_time = 1;  // of pageable copies, on top of copy_time
  double profiler_cost = 1;
  double cache_refill = 1;                 // of the time that the host saves on refilling its caches when staging goes
  bool kernels_overlap = false;            // kernels' computing fully overlaps their waits for host memory
  bool unseen_reads = false;               // kernels read as much host memory as the trace leaves open
  double leg_overlap = 0;                  // added to the overlap of a staged transfer's two legs
  double ddp_work = 1;                     // of the calls and copies of a gradient exchange that --ranks adds
  const models::System* source = nullptr;  // if set, replaces the recording system in every ratio of times
  LoaderPerturbation loader;
  DataPerturbation data;
  NcclPerturbation nccl;
  GpuPerturbation gpu;
};

}  // namespace linkcast::replay
