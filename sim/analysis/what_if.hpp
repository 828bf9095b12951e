#pragma once

#include <optional>

#include "models/system.hpp"
#include "traces/trace.hpp"

namespace linkcast {

// A change to the machine or the program. The default changes nothing.
struct WhatIf {
  std::optional<System> to;    // its link, and its host's pageable copies
  double bandwidth_scale = 1;  // of the host link, after `to`
  bool pinned = false;         // pageable buffers become pinned
  // The change that `validate` really makes: each copy that it can slow is issued this many times.
  std::optional<std::uint32_t> copy_repeats;
};

std::string describe(const WhatIf& what_if);

// The machine that `what_if` makes of `source`.
System target_system(const System& source, const WhatIf& what_if);

// Re-times copies by the ratio of two systems' curves, so that what is particular to a copy carries over.
class CopyModel {
 public:
  CopyModel(const Trace& trace, const System& source, const System& target, const WhatIf& what_if)
      : trace_(trace), source_(source), target_(target), what_if_(what_if) {}

  bool stays_pageable(const Op& op) const { return op.memory == HostMemory::pageable && !what_if_.pinned; }
  // The copy's time alone on the target, given its time alone on the source.
  Duration time(const Op& op, Duration own) const;
  // The load that it puts on the target's link while it runs alone.
  Bandwidth load(const Op& op) const;
  // The time of a call that returns before its copy ends, given the recorded time. It includes any staging.
  Duration call_time(const Op& op, Duration recorded) const;

 private:
  double repeat_ratio(const Op& op) const;
  double staging_ratio(const Op& op) const;
  Duration time_once(const Op& op, Duration own) const;

  const Trace& trace_;
  const System& source_;
  const System& target_;
  const WhatIf& what_if_;
};

}  // namespace linkcast
