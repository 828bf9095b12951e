#include "sim/analysis/what_if.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/analysis/summary.hpp"
#include "sim/graph/occupancy.hpp"

namespace linkcast {
namespace {

// Between the repeats of a traced copy, the GPU writes timestamps for this long on H100.
constexpr Duration traced_repeat_gap = std::chrono::nanoseconds(1500);

}  // namespace

std::string describe(const WhatIf& what_if) {
  std::string text = what_if.to ? what_if.to->name : "the same machine";
  if (what_if.bandwidth_scale != 1) text += fmt::format(", bandwidth x{:g}", what_if.bandwidth_scale);
  if (what_if.pinned) text += ", pinned";
  return text;
}

System target_system(const System& source, const WhatIf& what_if) {
  System target = what_if.to.value_or(source);
  for (const Direction direction : directions) {
    target.host_link.pinned[direction].bandwidth.value.bytes_per_second *= what_if.bandwidth_scale;
  }
  return target;
}

double CopyModel::repeat_ratio(const Op& op) const {
  const int recorded = op.call == none ? 0 : trace_.calls[op.call].repeats;
  return what_if_.copy_repeats && recorded > 0 ? static_cast<double>(*what_if_.copy_repeats) / recorded : 1;
}

double CopyModel::staging_ratio(const Op& op) const {
  return target_.host.pageable[direction_of(op)].time(op.bytes) /
         source_.host.pageable[direction_of(op)].time(op.bytes);
}

Duration CopyModel::time(const Op& op, Duration own) const {
  if (op.bytes == 0) return own;
  const int gaps = op.call == none ? 0 : std::max(0, trace_.calls[op.call].repeats - 1);
  return time_once(op, own - std::min(gaps * traced_repeat_gap, own / 2)) * repeat_ratio(op);
}

Duration CopyModel::time_once(const Op& op, Duration own) const {
  const Curve& source = source_.host_link.pinned[direction_of(op)];
  const Curve& target = target_.host_link.pinned[direction_of(op)];
  // A small pageable upload is staged inside its call, and its record is a pinned copy.
  const bool staged_in_call = op.copy == CopyKind::h2d && op.bytes <= staging_buffer_bytes;
  if (op.memory != HostMemory::pageable || staged_in_call) return own * (target.time(op.bytes) / source.time(op.bytes));

  const Duration link_bound = target.time(op.bytes) * std::min(1.0, own / source.time(op.bytes));
  if (what_if_.pinned) return link_bound;
  // The host fills one staging buffer while the link drains another, and only one buffer's transfer is not hidden.
  const std::uint64_t buffer = std::min(op.bytes, staging_buffer_bytes);
  const Duration staging = std::max(Duration(0), own - source.time(buffer));
  const Duration host_bound =
      staging * staging_ratio(op) + (own - staging) * (target.time(buffer) / source.time(buffer));
  return std::max(host_bound, link_bound);
}

Bandwidth CopyModel::load(const Op& op) const {
  const Curve& link = target_.host_link.pinned[direction_of(op)];
  Duration time = link.time(op.bytes);
  if (stays_pageable(op)) time = std::max(time, target_.host.pageable[direction_of(op)].time(op.bytes));
  if (op.bytes == 0) return {};
  return {std::min(link.bandwidth.value.bytes_per_second, 1e9 * static_cast<double>(op.bytes) / time.count())};
}

Duration CopyModel::call_time(const Op& op, Duration recorded) const {
  if (op.memory == HostMemory::pageable && op.bytes > 0) {
    const Duration bare = std::min(recorded, source_.host.launch_latency.value);
    recorded = bare + (recorded - bare) * (what_if_.pinned ? 0 : staging_ratio(op));
  }
  return recorded * repeat_ratio(op);
}

}  // namespace linkcast
