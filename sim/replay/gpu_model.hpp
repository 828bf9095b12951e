#pragma once

#include "sim/replay/recording.hpp"
#include "sim/what_if/what_if.hpp"

namespace linkcast::replay {

// Each is from -1 to 1: how far an input moves towards one of its limits, which are wider the less is known of a
// kernel.
struct GpuPerturbation {
  double memory = 0;      // the share of a kernel's time that its memory traffic sets
  double efficiency = 0;  // how much slower the other GPU runs it than its rates suggest

  bool operator==(const GpuPerturbation&) const = default;
};

// The GPU that runs the kernels under a what-if. Null if it is not in the table.
inline const models::Gpu* gpu_under(const Recording& recording, const what_if::WhatIf& what_if) {
  return what_if.gpu != nullptr ? what_if.gpu : recording.source.gpu;
}

// Re-times the work within a GPU for the what-if's GPU.
class GpuModel {
 public:
  // Throws UnanswerableError if the what-if names a GPU and the recording's is unknown.
  GpuModel(const Recording& recording, const what_if::WhatIf& what_if, const GpuPerturbation& perturbation);

  bool changes_gpu() const { return factors_ != nullptr; }
  // The op's time on that GPU over its recorded time.
  double time_factor(Index op) const { return factors_ ? (*factors_)[op] : 1; }
  // A hint that it will soon be asked for.
  void prefetch(Index op) const {
    if (factors_) __builtin_prefetch(&(*factors_)[op]);
  }

 private:
  std::shared_ptr<const std::vector<float>> factors_;  // by op; null if the GPU stays
};

}  // namespace linkcast::replay
