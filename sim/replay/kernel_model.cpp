#include "sim/replay/kernel_model.hpp"

#include <algorithm>
#include <cmath>

#include "sim/program/summary.hpp"

namespace linkcast::replay {
namespace {

// Measured on H200: a scan with about 21,000 migrations on demand took 152 ms traced and 89 ms untraced.
constexpr Duration traced_fault_cost = std::chrono::microseconds(3);

// How a kernel and a copy share a link, measured on H100 by tests/gpu/programs/link_traffic.py. Each gets about its
// share of the requests in flight: a scan by 4,096 threads got half of what the copy got, and one that fills the GPU
// nine times.
constexpr double threads_like_a_copy = 8192;
constexpr double heaviest_kernel = 9;
// A kernel that filled the link starved copies in the other direction just as much: requests and writes share a queue.
// That is taken to set in between these shares of the link.
constexpr double starving_from = 0.7;
constexpr double starving_fully = 0.9;

// Replicas run in step, so each kernel always meets its twins.
Duration with_replicas(Duration alone, const Route& route, std::uint64_t bytes) {
  return alone * std::max(1.0, route.path->load(bytes, alone).bytes_per_second / route.share.bytes_per_second);
}

}  // namespace

KernelModel::KernelModel(const traces::Trace& trace, const program::Job& job, const program::HostUse& use,
                         const Routes& source, Routes& target, const what_if::WhatIf& what_if,
                         const GpuModel& gpu_model, bool unseen_reads)
    : trace_(trace),
      job_(job),
      use_(use),
      source_(source),
      target_(target),
      what_if_(what_if),
      gpu_model_(gpu_model),
      host_delays_(1) {
  for (const auto& [op, kernel] : use.kernels) {
    const Index gpu = job.gpu_of(trace.ops[op]);
    // After faulting, a kernel reads its pages from GPU memory. So its faults override any annotation.
    link_times_[op] = kernel.faults.empty() ? time_of_accesses(gpu, kernel) : time_of_faults(gpu, kernel.faults);
  }
  if (!use.kernels.empty()) {
    target.add_kernel_engines([&](Index gpu, models::Direction direction) -> const Route& {
      return cached_route(target, models::Method::pinned, gpu, direction);
    });
  }
  for (Index gpu = 0; unseen_reads && !use.unseen_share.empty() && gpu < job.devices.size(); ++gpu) {
    const auto large_read = [&](const Routes& routes) {
      const Route& route = cached_route(routes, models::Method::pinned, gpu, models::Direction::h2d);
      return with_replicas(route.time(gibibyte), route, gibibyte);
    };
    unseen_ratios_.push_back(large_read(target) / large_read(source));
  }
  for (const Index fault : use.host_faults) {
    const LinkTime time = time_of_fault(trace.ops[fault]);
    host_delays_.push_back(host_delays_.back() + time.target - time.source);
  }
}

const Route& KernelModel::cached_route(const Routes& routes, models::Method method, Index gpu,
                                       models::Direction direction) {
  Route& route = routes_[{&routes, method, gpu, direction}];
  if (!route.path) route = routes.route_to_memory(method, gpu, direction);
  return route;
}

std::optional<Duration> KernelModel::access_time(const Routes& routes, models::Method method, Index gpu,
                                                 const traces::HostAccess& access) {
  const Route& taken = cached_route(routes, method, gpu, program::direction_of(access.direction));
  if (access.pattern == traces::AccessPattern::sequential) {
    return with_replicas(taken.time(access.bytes), taken, access.bytes);
  }

  const double count = static_cast<double>(access.bytes) / static_cast<double>(access.access_bytes);
  const std::optional<Duration>& latency = taken.path->load_latency;
  if (access.pattern == traces::AccessPattern::dependent) {
    return latency ? std::optional(count * (*latency + taken.extra_latency)) : std::nullopt;
  }
  const std::optional<Duration> each = taken.path->time_per_access(access.access_bytes);
  const bool has_extra = taken.extra_latency > Duration(0);
  if (!each || (has_extra && latency.value_or(Duration(0)) == Duration(0))) return std::nullopt;
  // The number of accesses in flight is fixed, so the time per access grows with the latency (Little's law).
  const double longer = has_extra ? 1 + taken.extra_latency / *latency : 1;
  return with_replicas(count * *each * longer, taken, access.bytes);
}

// Reads and writes cross the link concurrently, so the longer of them counts.
KernelModel::LinkTime KernelModel::time_of_accesses(Index gpu, const program::HostUse::OfKernel& kernel) {
  LinkTime longest;
  for (traces::HostAccess access : kernel.accesses) {
    const models::Direction direction = program::direction_of(access.direction);
    // Measured bytes take the link at least as long as they would in sequence.
    const auto is_priced = [&](const Routes& routes) {
      return access_time(routes, models::Method::pinned, gpu, access).has_value();
    };
    if (kernel.is_sampled && !(is_priced(source_) && is_priced(target_))) {
      access.pattern = traces::AccessPattern::sequential;
    }
    const bool in_sequence = access.pattern == traces::AccessPattern::sequential;
    // Only sequential accesses could be replaced by another method.
    const std::optional<models::Method> wanted =
        in_sequence && what_if_.applies_to(direction) ? what_if_.method : std::nullopt;
    uploads_by_method_ |= wanted && direction == models::Direction::h2d;
    ignores_method_ |= !in_sequence && what_if_.method && what_if_.applies_to(direction);
    const bool has_curves = source_.has_curve(models::Method::zero_copy, direction) &&
                            (wanted || target_.has_curve(models::Method::zero_copy, direction));
    reads_as_copies_ |= in_sequence && !has_curves;
    const models::Method recorded = has_curves ? models::Method::zero_copy : models::Method::pinned;

    const std::optional<Duration> source = access_time(source_, recorded, gpu, access);
    const std::optional<Duration> target = access_time(target_, wanted.value_or(recorded), gpu, access);
    if (!source || !target) {
      ++unpriced_;
      continue;
    }
    longest.source = std::max(longest.source, *source);
    const Duration crossing = cached_route(target_, models::Method::pinned, gpu, direction).time(access.bytes);
    const bool fills_link = in_sequence && (!wanted || models::is_by_kernel(*wanted));
    longest.busy[direction] += fills_link ? *target : crossing;
    if (*target <= longest.target) continue;
    longest.target = *target;
    longest.method = wanted.value_or(recorded);
    longest.crossing = crossing;
  }
  return longest;
}

// A migration's record covers only the copy of its pages, so it is re-timed as a pinned copy.
KernelModel::LinkTime KernelModel::time_of_fault(const traces::Op& fault) {
  const Route& source = source_.host_route(job_.gpu_of(fault), program::direction_of(fault));
  const Route& target = cached_route(target_, models::Method::pinned, job_.gpu_of(fault), program::direction_of(fault));
  const Duration own = fault.time.length();
  const Duration alone = own * (target.path->curve.time(fault.bytes) / source.time(fault.bytes)) + target.extra_latency;
  const double load = target.path->load(fault.bytes, target.time(fault.bytes)).bytes_per_second;
  return {own, alone * std::max(1.0, load / target.share.bytes_per_second)};
}

// Migration records leave out the driver's fault handling. That time stays the same, unless the what-if changes the
// system or the method and there are curves for both sides.
KernelModel::LinkTime KernelModel::time_of_faults(Index gpu, std::span<const Index> faults) {
  LinkTime time;
  std::uint64_t uploaded = 0;
  for (const Index index : faults) {
    const traces::Op& fault = trace_.ops[index];
    const LinkTime moved = time_of_fault(fault);
    time = {time.source + moved.source, time.target + moved.target};
    if (fault.copy == traces::CopyKind::h2d) uploaded += fault.bytes;
  }
  time.recorded = time.source;
  constexpr models::Direction up = models::Direction::h2d;
  const models::Method wanted =
      (what_if_.applies_to(up) ? what_if_.method : std::nullopt).value_or(models::Method::migration);
  const bool on_another_system = what_if_.to && source_.has_curve(models::Method::migration, up) &&
                                 target_.has_curve(models::Method::migration, up);
  if (uploaded == 0) return time;
  if (wanted == models::Method::migration && !on_another_system) {
    keeps_fault_handling_ |= what_if_.to.has_value();
    if (source_.has_curve(models::Method::migration, up)) {
      time.kept_handling =
          std::max(Duration(0), cached_route(source_, models::Method::migration, gpu, up).time(uploaded) - time.source);
    }
    return time;
  }

  uploads_by_method_ |= what_if_.method && what_if_.applies_to(up);
  const Duration source = cached_route(source_, models::Method::migration, gpu, up).time(uploaded);
  const Route& target = cached_route(target_, wanted, gpu, up);
  const Duration waited = std::max(time.source, source);
  return {.source = waited,
          .target = waited * (with_replicas(target.time(uploaded), target, uploaded) / source),
          .recorded = time.recorded,
          .method = wanted,
          .crossing = time.target};
}

void KernelModel::load_links(Index op, Duration time, engine::Task& task) const {
  const auto found = link_times_.find(op);
  if (found == link_times_.end() || time <= Duration(0)) return;
  const models::PerDirection<Duration>& busy = found->second.busy;
  const double most = std::min(1.0, std::max(busy.h2d, busy.d2h) / time);
  if (most == 0) return;
  const traces::Op& kernel = trace_.ops[op];
  const double threads = static_cast<double>(kernel.shape.blocks) * kernel.shape.threads_per_block;
  const double weight = threads == 0 ? heaviest_kernel : std::min(heaviest_kernel, threads / threads_like_a_copy);
  // No more than its share beside a copy, which in the other direction does not slow it.
  const double starved =
      weight / (weight + 1) * std::clamp((most - starving_from) / (starving_fully - starving_from), 0.0, 1.0);

  task.kind = engine::Task::Kind::kernel;
  task.resource = job_.gpu_of(kernel);
  for (const models::Direction direction : models::directions) {
    const Route& route = routes_.at({&target_, models::Method::pinned, task.resource, direction});
    const double share = std::clamp(busy[direction] / time, starved, 1.0);
    // Rounded down, so that a kernel alone never asks for more than the link has.
    task.host_demand[static_cast<std::size_t>(direction)] =
        std::nextafter(static_cast<float>(share * route.share.bytes_per_second), 0.0F);
  }
  task.weight = static_cast<std::uint8_t>(std::ceil(weight / engine::Task::weight_unit));
}

KernelTime KernelModel::split(Index op, Duration own) const {
  const auto found = link_times_.find(op);
  if (found == link_times_.end() || found->second.source == Duration(0)) return {own / speed(op)};
  const LinkTime& link = found->second;
  const Duration waited = std::min(own, link.source);
  // A kernel that beat the source's figures shows that those are too low, and says nothing of another system's link.
  const bool is_held_to_target = what_if_.to && use_.kernels.at(op).is_sampled && use_.kernels.at(op).faults.empty();
  const Duration waits = is_held_to_target ? link.target : waited * (link.target / link.source);
  const Duration handling = std::min(own - waited, link.kept_handling);
  KernelTime time{.compute = (own - waited - handling) / speed(op)};
  if (link.method == models::Method::migration) {
    time.link = std::min(waits, link.crossing);
    time.fault_handling = waits - time.link;
  } else {
    (what_if::keeps_host_busy(link.method) ? time.staging : time.link) = waits;
    time.fault_handling = handling;
  }
  return time;
}

Duration KernelModel::time_with_waits(Index op, Duration own, bool overlapped) const {
  if (!unseen_ratios_.empty() && use_.unseen_share[op] > 0) {
    const double waited = use_.unseen_share[op];
    return own * ((1 - waited) / speed(op) + waited * unseen_ratios_[job_.gpu_of(trace_.ops[op])]);
  }
  const KernelTime parts = split(op, own);
  const Duration waits = parts.total() - parts.compute;
  // A page fault stalls its warps for far longer than other warps can hide.
  const bool hides_waits = overlapped && waits > Duration(0) && use_.kernels.at(op).faults.empty();
  return hides_waits ? std::max(own / speed(op), waits) : parts.total();
}

Duration KernelModel::cost_of_traced_faults(Index op, Duration own, double factor) const {
  const auto kernel = use_.kernels.find(op);
  if (kernel == use_.kernels.end() || !trace_.recorder.is_traced) return {};
  const Duration usual = static_cast<double>(kernel->second.faults.size()) * traced_fault_cost;
  return std::clamp(own - link_times_.at(op).recorded, Duration(0), factor * usual);
}

Duration KernelModel::host_delay(Interval recorded) const {
  const auto sum_before = [this](Nanoseconds time) {
    const auto first_after = std::ranges::partition_point(
        use_.host_faults, [&](Index fault) { return trace_.ops[fault].time.start < time; });
    return host_delays_[first_after - use_.host_faults.begin()];
  };
  return sum_before(recorded.end) - sum_before(recorded.start);
}

}  // namespace linkcast::replay
