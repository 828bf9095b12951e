#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "sim/infer/staging.hpp"
#include "sim/program/host_use.hpp"
#include "sim/program/job.hpp"
#include "sim/program/kernel_bounds.hpp"
#include "sim/replay/recent_results.hpp"
#include "sim/replay/recording_system.hpp"

namespace linkcast::replay {

struct DataParallel;

// What is known of one window of a trace. It is worked out once, and shared by every graph and replay of that window.
// It keeps a reference to the trace.
struct Recording {
  // `from` is the machine that made the trace. Without it, that machine is guessed.
  Recording(const traces::Trace& trace, const program::Window& window, const std::optional<models::System>& from)
      : program(trace, window),
        source(identify_recording_system(program, from)),
        job(program),
        host_use(program::find_host_use(program, source.system.host_link)),
        loaders(infer::find_loaders(program)),
        loader(loaders.empty() ? no_loader : loaders.front()),
        staged(trace.ops.size()) {
    for (const infer::HostWait& staging : infer::recorded_staging(program, loaders)) staged[staging.source] = true;
  }
  Recording(const Recording&) = delete;

  // By op, and worked out when first asked for. The recording's GPU must be known.
  std::span<const program::BoundKernel> kernel_bounds() const {
    std::call_once(has_bounds_, [this] { bounds_ = program::find_kernel_bounds(program.trace, *source.gpu); });
    return bounds_;
  }

  program::Program program;
  RecordingSystem source;
  program::Job job;
  program::HostUse host_use;
  std::vector<infer::RecordedLoader> loaders;
  const infer::RecordedLoader& loader;  // the one that what-ifs change; it has no asks if there is none
  std::vector<bool> staged;  // by op: a pinned copy of a pageable array, which a library copied through its own buffer
  std::shared_ptr<const DataParallel> data_parallel;  // if --ranks made this recording from another; it holds the trace
  RecentResults<const models::Gpu*, std::vector<float>> gpu_factors;  // GpuModel's, for other GPUs

 private:
  static inline const infer::RecordedLoader no_loader;

  mutable std::once_flag has_bounds_;
  mutable std::vector<program::BoundKernel> bounds_;
};

}  // namespace linkcast::replay
