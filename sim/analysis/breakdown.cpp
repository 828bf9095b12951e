#include "sim/analysis/breakdown.hpp"

#include <bit>
#include <tuple>

#include "models/base/busy_time.hpp"
#include "models/base/rounding.hpp"
#include "models/base/text.hpp"
#include "models/topology.hpp"
#include "sim/program/summary.hpp"

namespace linkcast::analysis {
namespace {

double count_per_second(double count, Nanoseconds time) {
  return time > Nanoseconds(0) ? count / std::chrono::duration<double>(time).count() : 0;
}

}  // namespace

double Breakdown::overlap() const {
  return hidden_transfer == Nanoseconds(0) ? 0 : Duration(hidden_transfer) / transfer();
}

std::vector<Breakdown::Part> Breakdown::parts() const {
  std::vector<Part> all{{"Compute alone", compute_without_collectives()},
                        {"Compute, hiding a transfer", hidden_by_compute()}};
  if (hidden_by_exchange > Nanoseconds(0)) all.push_back({"Exchange, hiding a transfer", hidden_by_exchange});
  for (const PathCause cause : kernel_waits.ranked()) {
    all.push_back({std::string(info_of(cause).label), kernel_waits[cause]});
  }
  all.push_back({"Exposed transfer", exposed_transfer});
  for (const PathCause cause : collectives.ranked()) {
    all.push_back({std::string(info_of(cause).label), collectives[cause]});
  }
  for (const PathCause cause : idle.ranked()) {
    const std::string_view label = info_of(cause).label;
    all.push_back({"Idle: " + to_lower(label.substr(0, 1)) + std::string(label.substr(1)), idle[cause]});
  }
  return all;
}

Breakdown break_down(const traces::Trace& trace, const program::HostUse& use, const replay::KernelTimes& kernels,
                     const replay::SimulatedRun& run, const CriticalPath& path,
                     std::span<const replay::SimulatedRun::Timed> ops) {
  // A migration that a kernel waited for counts as that kernel's wait, and not as a transfer that the kernel hides.
  std::vector<bool> is_awaited(use.kernels.empty() ? 0 : trace.ops.size());
  for (const auto& [op, kernel] : use.kernels) {
    for (const Index fault : kernel.faults) is_awaited[fault] = true;
  }
  BusyTime working;
  BusyTime copying;
  BusyTime either;
  BusyTime any;
  std::vector<KernelWait> waits;
  const bool has_exchanges =
      std::ranges::any_of(ops, [&](const auto& op) { return trace.ops[op.index].is_exchange(); });
  BusyTime without_exchanges;
  BusyTime computing;
  std::vector<Interval> useful;  // all but NCCL's waits
  for (std::size_t at = 0; at < ops.size(); ++at) {
    // One GPU's ops lie far apart among those of a large job.
    constexpr std::size_t ahead = 16;
    __builtin_prefetch(&trace.ops[ops[std::min(at + ahead, ops.size() - 1)].index].kind);
    const auto& [index, time] = ops[at];
    const traces::Op& op = trace.ops[index];
    any.add(time);
    if (op.is_exchange()) {
      const auto wait = run.peer_waits.find(index);
      const Nanoseconds waited = wait == run.peer_waits.end() ? Nanoseconds(0) : wait->second;
      useful.push_back({std::clamp(time.start + waited, time.start, time.end), time.end});
    } else if (has_exchanges) {
      without_exchanges.add(time);
      useful.push_back(time);
    }
    if (!is_awaited.empty() && is_awaited[index]) continue;
    Interval active = time;
    for (const KernelWait& wait : waits_of(kernels, index, time)) {
      waits.push_back(wait);
      active.end = wait.time.start;
    }
    either.add(active);
    (op.crosses_host_link() ? copying : working).add(active);
    if (has_exchanges && !op.crosses_host_link() && !op.is_exchange()) computing.add(active);
  }
  const Interval whole{Nanoseconds(0), run.length};
  Breakdown parts{.compute_only = either.during(whole) - copying.during(whole)};

  std::ranges::stable_sort(waits, {}, [](const KernelWait& wait) { return wait.time.start; });
  Nanoseconds counted{};
  for (const KernelWait& wait : waits) {
    const Interval time{std::max(wait.time.start, counted), std::min(wait.time.end, whole.end)};
    if (time.end <= time.start) continue;
    counted = time.end;
    parts.kernel_waits[wait.cause] += time.length() - working.during(time);
    // Another kernel's work hides this one's transfer.
    if (wait.cause == PathCause::host_memory) parts.compute_only -= either.during(time) - copying.during(time);
  }
  parts.hidden_transfer = working.during(whole) - parts.compute_only;
  parts.exposed_transfer = any.during(whole) - parts.compute();
  if (!useful.empty()) {
    const BusyTime not_waiting(std::move(useful));
    parts.collectives[PathCause::peer] = not_waiting.during(whole) - without_exchanges.during(whole);
    parts.collectives[PathCause::peer_wait] = any.during(whole) - not_waiting.during(whole);
    const Nanoseconds only_exchanging = working.during(whole) - computing.during(whole);
    parts.hidden_by_exchange =
        std::max(Nanoseconds(0), std::min(only_exchanging - parts.collectives.total(), parts.hidden_transfer));
  }
  std::ptrdiff_t passed = 0;
  for (const PathSegment& segment : path.segments) {
    parts.idle[segment.op == none ? segment.cause : PathCause::other_gpu] +=
        segment.time.length() - any.during(segment.time, passed);
  }
  return parts;
}

Bandwidth LinkLoad::rate_over(Nanoseconds time) const { return {count_per_second(static_cast<double>(bytes), time)}; }

std::optional<double> LinkLoad::use_over(Nanoseconds time) const {
  return peak ? std::optional(rate_over(time).bytes_per_second / peak->value.bytes_per_second) : std::nullopt;
}

std::vector<LinkLoad> load_links(const traces::Trace& trace, const program::Window& window,
                                 const replay::SimulatedRun& run, const program::Job& job,
                                 const replay::Routes& routes) {
  std::map<std::tuple<std::uint32_t, traces::CopyKind, std::uint16_t>, std::pair<LinkLoad, BusyTime>> links;
  for (const auto& [index, time] : run.ops) {
    const traces::Op& op = trace.ops[index];
    if ((!op.crosses_host_link() && op.copy != traces::CopyKind::peer) || !contains(window, trace, op)) continue;
    const std::uint32_t device = trace.streams[op.stream].device;
    const std::uint16_t peer = op.copy == traces::CopyKind::peer ? op.peer_device : traces::Op::no_peer;
    auto& [load, busy] = links[{device, op.copy, peer}];
    load.bytes += op.bytes;
    busy.add(time);
    if (!load.from.empty()) continue;

    load.from = models::gpu_name(device);
    load.to = op.crosses_host_link() ? "host" : peer == traces::Op::no_peer ? "peer" : models::gpu_name(peer);
    if (op.copy == traces::CopyKind::h2d) std::swap(load.from, load.to);
    if (op.crosses_host_link()) {
      load.peak = routes.host_route(job.gpu_of(op), program::direction_of(op)).path->curve.bandwidth;
    }
    if (const replay::Routes::Peer* target = routes.peer_of(op)) load.peak = target->route.path->curve.bandwidth;
  }
  std::vector<LinkLoad> loads;
  for (auto& [ends, link] : links) {
    link.first.busy = link.second.during({Nanoseconds(0), run.length});
    loads.push_back(std::move(link.first));
  }
  return loads;
}

std::vector<CopyClass> classify_copies(const traces::Trace& trace, const program::Window& window,
                                       const replay::SimulatedRun& run, const replay::CopyModel& copies,
                                       const std::vector<bool>& staged) {
  constexpr std::uint64_t largest_class = std::uint64_t{1} << 63;
  std::map<std::tuple<models::Direction, traces::HostMemory, std::uint64_t>, CopyClass> classes;
  for (const auto& [index, time] : run.ops) {
    const traces::Op& op = trace.ops[index];
    if (!op.crosses_host_link() || !contains(window, trace, op)) continue;
    const models::Method method = copies.method_of(op);
    const bool now_pinned = op.memory == traces::HostMemory::pageable &&
                            (method == models::Method::pinned || method == models::Method::zero_copy);
    const bool is_staged = staged[index] && !copies.spares_staging(op);
    const traces::HostMemory memory = is_staged || what_if::keeps_host_busy(method) ? traces::HostMemory::pageable
                                      : now_pinned                                  ? traces::HostMemory::pinned
                                                                                    : op.memory;
    const std::uint64_t size = op.bytes == 0 ? 0 : std::bit_ceil(std::min(op.bytes, largest_class));
    CopyClass& like =
        classes
            .try_emplace({program::direction_of(op), memory, size}, CopyClass{program::direction_of(op), memory, size})
            .first->second;
    ++like.copies;
    like.bytes += op.bytes;
    like.time = later(like.time, time.length());
  }
  std::vector<CopyClass> list(classes.size());
  std::ranges::transform(classes, list.begin(), [](const auto& entry) { return entry.second; });
  return list;
}

}  // namespace linkcast::analysis
