#include "sim/replay/copy_model.hpp"

#include <algorithm>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "sim/program/occupancy.hpp"
#include "sim/program/summary.hpp"
#include "sim/replay/page_faults.hpp"

namespace linkcast::replay {
namespace {

// Between the repeats of a traced copy, the GPU writes timestamps for this long on H100.
constexpr Duration traced_repeat_gap = std::chrono::nanoseconds(1500);

models::Method recorded_method(const traces::Op& op) {
  return op.memory == traces::HostMemory::pageable ? models::Method::pageable : models::Method::pinned;
}

// With GPUDirect there is no buffer in the host's memory, pageable or not.
bool bypasses_host(const fabric::Path& path, models::Direction direction) {
  return !path.staged() && !fabric::is_memory(models::node_kind(
                               direction == models::Direction::h2d ? path.nodes.front() : path.nodes.back()));
}

}  // namespace

CopyModel::CopyModel(const traces::Trace& trace, const program::Job& job, const Routes& source, const Routes& target,
                     const what_if::WhatIf& what_if)
    : trace_(trace),
      job_(job),
      source_(source),
      target_(target),
      what_if_(what_if),
      method_routes_(job.devices.size()) {
  if (what_if.copy_repeats && std::ranges::none_of(trace.ops, &traces::Op::repeats)) {
    throw UnanswerableError(
        "the trace marks no copy that validate can repeat; use --bandwidth-scale, or record a program with copies of "
        "64 KiB or more by linkcast validate -o FILE");
  }
  for (const models::Direction direction : models::directions) {
    std::optional<models::Method> method = what_if.method_for(direction);
    if (!method && bypasses_host(*target.host_route(0, direction).path, direction)) method = models::Method::pinned;
    if (!method || !job.copies[direction]) continue;
    methods_[direction] = method;
    for (Index gpu = 0; gpu < method_routes_.size(); ++gpu) {
      method_routes_[gpu][direction] = target.route_by(*method, gpu, direction);
    }
  }
}

// A migration's record is one piece of a transfer, without the driver's work around it.
models::Method CopyModel::method_of(const traces::Op& op) const {
  if (op.migration != traces::Migration::none) return models::Method::pinned;
  return applies_to(op) ? methods_[program::direction_of(op)].value_or(recorded_method(op)) : recorded_method(op);
}

bool CopyModel::applies_to(const traces::Op& op) const {
  return what_if_.only_calls.empty() || (op.call != none && what_if_.only_calls[op.call]);
}

bool CopyModel::spares_staging(const traces::Op& op) const {
  return applies_to(op) && methods_[program::direction_of(op)].has_value();
}

double CopyModel::repeat_ratio(int recorded) const {
  return what_if_.copy_repeats && recorded > 0 ? static_cast<double>(*what_if_.copy_repeats) / recorded : 1;
}

double CopyModel::staging_ratio(const traces::Op& op) const {
  return target_.system().host.pageable[program::direction_of(op)].time(op.bytes) /
         source_.system().host.pageable[program::direction_of(op)].time(op.bytes);
}

// What is looked up once for a copy, since each replay times every copy several times.
struct CopyModel::RoutedCopy {
  const traces::Op& op;
  models::Method method;
  const Route& source;
  const Route& target;
  const Route& by_method;  // on the target, unless the method is the recorded one or pinned
  Duration on_target;      // by the pinned curve
};

engine::Task CopyModel::host_copy(const traces::Op& op, Duration own, double factor) const {
  const Index gpu = job_.gpu_of(op);
  const models::Direction direction = program::direction_of(op);
  const Route& target = target_.host_route(gpu, direction);
  const RoutedCopy copy{op,
                        method_of(op),
                        source_.host_route(gpu, direction),
                        target,
                        method_routes_[gpu][direction],
                        target.path->curve.time(op.bytes)};
  if (op.bytes > 0) {
    const int gaps = std::max(0, op.repeats - 1);
    const Duration faults = copy.method == models::Method::pageable ? faults_of(op, own) : Duration(0);
    own -= faults;
    own = time_once(copy, own - std::min(gaps * traced_repeat_gap, own / 2)) * repeat_ratio(op.repeats) + faults;
  }
  return {.kind = engine::Task::Kind::transfer,
          .resource = Routes::host_engine(gpu, direction, copy.method == models::Method::pageable),
          .alone = rounded(own * factor),
          .demand = load(copy).bytes_per_second};
}

// Of these bytes of a pageable copy on the recording machine, with the repeats that the what-if changes.
Duration CopyModel::usual_staged_time(const traces::Op& op, std::uint64_t bytes) const {
  const models::Direction direction = program::direction_of(op);
  const int repeats = what_if_.copy_repeats ? std::max<int>(1, op.repeats) : 1;
  return repeats * std::max(source_.system().host.pageable[direction].time(bytes),
                            source_.host_route(job_.gpu_of(op), direction).time(bytes));
}

Duration CopyModel::time_once(const RoutedCopy& copy, Duration own) const {
  const auto& [op, method, source, target, by_method, on_target] = copy;
  // The drive set the pace of a read or write by GPUDirect Storage.
  if (op.memory == traces::HostMemory::storage) {
    return std::max(own, on_target * std::min(1.0, own / source.time(op.bytes))) + target.extra_latency;
  }
  // Each copy of a batch has a fixed cost, which no link changes.
  const Duration setup = op.copies() > 1 && op.memory != traces::HostMemory::pageable
                             ? std::max(Duration(0), own - source.time(op.bytes))
                             : Duration(0);
  own -= setup;
  // A small pageable upload is staged inside its call, and its record is a pinned copy.
  const bool staged_in_call = op.copy == traces::CopyKind::h2d && op.bytes <= program::staging_buffer_bytes;
  const bool host_was_bound = op.memory == traces::HostMemory::pageable && !staged_in_call;
  const double excess = own / source.path->curve.time(op.bytes);
  const double link_excess = host_was_bound ? std::min(1.0, excess) : excess;
  const Duration link_bound =
      std::max(on_target * link_excess, least_time(source, target, op.bytes)) + setup + target.extra_latency;

  if (models::is_by_kernel(method)) {
    return std::max(by_method.path->curve.time(op.bytes) * link_excess, least_time(source, by_method, op.bytes)) +
           by_method.extra_latency;
  }
  if (method == models::Method::pinned) return link_bound;
  // What slowed the link says nothing of the host's part in a method.
  if (method != recorded_method(op)) return std::max(link_bound, by_method.time(op.bytes));
  if (staged_in_call) return link_bound;
  return staged_time(copy, own, link_bound);
}

// The host fills one staging buffer while the link drains another, and only one buffer's transfer is not hidden.
Duration CopyModel::staged_time(const RoutedCopy& copy, Duration own, Duration link_bound) const {
  const traces::Op& op = copy.op;
  const std::uint64_t buffer = std::min(op.bytes, program::staging_buffer_bytes);
  const Duration drained = copy.source.time(buffer);
  const Duration staging = std::max(Duration(0), own - drained);
  const Duration last_buffer =
      copy.target.path->curve.time(buffer) * ((own - staging) / drained) + copy.target.extra_latency;
  const Duration paced_by_host = std::max(staging * staging_ratio(op) + last_buffer, link_bound);

  // A copy that ran at nearly the link's rate was waiting for the link, and the host may have been much faster.
  const double share = copy.source.path->curve.time(op.bytes) / std::max(own, Duration(1));
  const double weight = op.bytes > buffer ? link_set_pace(share) : 0;
  if (weight == 0) return paced_by_host;
  const Duration usual = std::min(staging, source_.system().host.pageable[program::direction_of(op)].time(op.bytes));
  const Duration paced_by_link = std::max(
      {usual * staging_ratio(op) + last_buffer, copy.on_target / share + copy.target.extra_latency, link_bound});
  return paced_by_host + weight * (paced_by_link - paced_by_host);
}

// A copy that beat the source's curve shows that the curve is too slow, and not that it can beat another link.
Duration CopyModel::least_time(const Route& source, const Route& target, std::uint64_t bytes) const {
  const Bandwidth rate = target.path->curve.bandwidth.value;
  const bool is_other_link = (what_if_.to || what_if_.needs_topology()) &&
                             rate.bytes_per_second != source.path->curve.bandwidth.value.bytes_per_second;
  return is_other_link ? std::min(rate.time_for(static_cast<double>(bytes)), target.path->curve.time(bytes))
                       : Duration(0);
}

// What it puts on the target's links while it runs alone.
Bandwidth CopyModel::load(const RoutedCopy& copy) const {
  const traces::Op& op = copy.op;
  Duration time = copy.on_target + copy.target.extra_latency;
  if (copy.method == models::Method::pageable) {
    time = std::max(time, target_.system().host.pageable[program::direction_of(op)].time(op.bytes));
  } else if (copy.method != models::Method::pinned) {
    time = std::max(time, copy.by_method.time(op.bytes));
  }
  return copy.target.path->load(op.bytes, time);
}

// Outside a copy's record, its call stages a buffer or two: at worst on a busy host, with a fault for every page. A
// call that took longer was waiting for something else, such as work that was queued before the trace began.
Duration CopyModel::longest_staging_in_call(const traces::Op& op) const {
  // Measured on H100 hosts: up to 0.54 ms before an upload, and 1.4 ms after a download into a new array.
  const double most_buffers = op.copy == traces::CopyKind::d2h ? 2 : 1;
  const Duration buffer = source_.system().host.pageable[program::direction_of(op)].time(program::staging_buffer_bytes);
  const auto copies = static_cast<double>(std::max<std::uint64_t>(op.copies(), 1)) * std::max<int>(op.repeats, 1);
  return busiest_host * copies * most_buffers * (buffer + faults_of_new_memory(program::staging_buffer_bytes));
}

Duration CopyModel::faults_of(const traces::Op& op, Duration own) const {
  return faults_in_copy(trace_, op, own, usual_staged_time(op, op.bytes));
}

Duration CopyModel::call_time(const traces::Op& op, Duration recorded) const {
  Duration faults{};
  if (op.memory == traces::HostMemory::pageable && op.bytes > 0) {
    if (method_of(op) == models::Method::pageable) {
      faults = faults_in_call(trace_, op, recorded,
                              usual_staged_time(op, std::min(op.bytes, program::staging_buffer_bytes)));
    }
    recorded -= faults;
    const Duration bare = std::min(recorded, source_.system().host.launch_latency.value);
    const Duration staging = std::min(recorded - bare, longest_staging_in_call(op));
    recorded += staging * (method_of(op) == models::Method::pageable ? staging_ratio(op) - 1 : -1);
  }
  return recorded * repeat_ratio(op.call == none ? 0 : trace_.calls[op.call].repeats) + faults;
}

// Where the recording machine's route is unknown there is no ratio, and the target's curve stands alone.
std::optional<engine::Task> CopyModel::peer_copy(const traces::Op& op, Duration own, double factor) const {
  const Routes::Peer* target = op.bytes == 0 ? nullptr : target_.peer_of(op);
  if (target == nullptr) return std::nullopt;
  const Routes::Peer* source = source_.peer_of(op);
  const double excess = source == nullptr ? 1 : own / source->route.time(op.bytes);
  const Route& route = target->route;
  const Duration least = source == nullptr ? Duration(0) : least_time(source->route, route, op.bytes);
  const Duration time = std::max(route.path->curve.time(op.bytes) * excess, least) + route.extra_latency;
  return engine::Task{.kind = engine::Task::Kind::transfer,
                      .resource = target->engine,
                      .alone = rounded(time * factor),
                      .demand = route.path->load(op.bytes, route.time(op.bytes)).bytes_per_second};
}

}  // namespace linkcast::replay
