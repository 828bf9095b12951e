#pragma once

#include <span>
#include <vector>

#include "traces/trace.hpp"

namespace linkcast {

// A copy engine moves one transfer at a time, over its route.
struct CopyEngine {
  std::vector<std::uint32_t> route;  // positions in Machine::link_bytes_per_second
  double weight = 1;                 // its claim on a full link
};

struct Machine {
  std::vector<double> link_bytes_per_second;
  std::vector<CopyEngine> engines;
};

// What a node of the work graph asks of the machine.
struct Task {
  enum class Kind : std::uint8_t {
    delay,  // needs nothing that others need; a host instant is a delay of zero
    kernel,
    transfer,
  };

  Kind kind = Kind::delay;
  Nanoseconds alone{};        // its time with the machine to itself
  Index resource = 0;         // the GPU or the copy engine
  double demand = 0;          // a kernel's share of the GPU, or a transfer's bytes per second, when alone
  std::int32_t priority = 0;  // of a kernel; lower goes first
  Nanoseconds turnaround{};   // of a transfer: what its engine needs between the previous transfer and this one
};

// Below this speed a task stands still: it is what rounding leaves of a full GPU.
inline constexpr double stalled_speed = 1e-9;

// How fast each of the running kernels and transfers goes, from 0 to 1 of its speed alone. They come in order of start.
//
// Transfers share links max-min fairly. Kernels share as the GPU's block scheduler has them: by priority, then first
// come first served, each taking what the ones before it leave.
std::vector<double> share_machine(const Machine& machine, std::span<const Task* const> running);

}  // namespace linkcast
