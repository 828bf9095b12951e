#pragma once

#include <tuple>

#include "sim/program/host_use.hpp"
#include "sim/replay/gpu_model.hpp"
#include "sim/replay/routes.hpp"

namespace linkcast::replay {

// A kernel's time, split by what it is spent on.
struct KernelTime {
  Duration compute{};
  Duration link{};            // waiting for data to cross the host link
  Duration fault_handling{};  // waiting for the driver to handle page faults
  Duration staging{};         // waiting for the CPU to stage or pin data, under a method that needs that

  Duration total() const { return compute + link + fault_handling + staging; }
};
// By op. Only kernels that use host memory have an entry.
using KernelTimes = std::map<Index, KernelTime>;

// Re-times the work that waited for host memory without a copy: kernels that access it directly, and page faults.
//
//   new time = (own - waited) / kernel speed + waited * link time on the target / link time on the source
//
// where `own` is the kernel's time when it runs alone, and `waited` is the link time on the source, or `own` if that is
// less. The source is the recording machine.
class KernelModel {
 public:
  // It adds the engines of kernels' accesses to `target`. With `unseen_reads`, every kernel reads as much host memory
  // as it may have done unseen.
  KernelModel(const traces::Trace& trace, const program::Job& job, const program::HostUse& use, const Routes& source,
              Routes& target, const what_if::WhatIf& what_if, const GpuModel& gpu_model, bool unseen_reads = false);

  // Gives a kernel's task what it puts on the target's links if it runs for `time`, so that it shares them with copies.
  void load_links(Index op, Duration time, engine::Task& task) const;

  // The kernel's time on the target. With `overlapped`, its computing is assumed to overlap its waiting completely.
  Duration time(Index op, Duration own, bool overlapped) const {
    return link_times_.empty() && unseen_ratios_.empty() ? own / speed(op) : time_with_waits(op, own, overlapped);
  }
  KernelTime split(Index op, Duration own) const;
  // The overhead that tracing page faults added to the kernel, if each costs `factor` times the usual amount.
  Duration profiler_cost(Index op, Duration own, double factor) const;
  // The change in the host's wait for the page faults that it took during the interval `recorded`.
  Duration host_delay(Interval recorded) const;
  bool delays_host() const { return !use_.host_faults.empty(); }

  // The number of access patterns that keep their recorded time, because one of the systems has no figures for them.
  std::uint64_t unpriced_accesses() const { return unpriced_; }
  // Whether sequential accesses were timed as pinned copies, because one of the systems has no zero_copy curve.
  bool reads_as_copies() const { return reads_as_copies_; }
  // Whether faults keep their recorded handling time on the target, because one of the systems has no migration curve.
  bool keeps_fault_handling() const { return keeps_fault_handling_; }

  // Whether the what-if's method was applied to some kernels' reads, and whether some accesses could not use it.
  bool uploads_by_method() const { return uploads_by_method_; }
  bool ignores_method() const { return ignores_method_; }

 private:
  struct LinkTime {
    Duration source{};
    Duration target{};
    Duration recorded{};                             // the part of `source` that migration records cover
    models::Method method = models::Method::pinned;  // the method whose curve gave `target`
    Duration crossing{};                             // for migration: the part of `target` that is spent on the link
    Duration kept_handling{};             // the driver's fault handling on the source, if neither time includes it
    models::PerDirection<Duration> busy;  // how long its accesses fill the target's link
  };

  double speed(Index op) const { return what_if_.kernel_speed / gpu_model_.time_factor(op); }
  Duration time_with_waits(Index op, Duration own, bool overlapped) const;
  const Route& cached_route(const Routes& routes, models::Method method, Index gpu, models::Direction direction);
  std::optional<Duration> access_time(const Routes& routes, models::Method method, Index gpu,
                                      const traces::HostAccess& access);
  LinkTime time_of_accesses(Index gpu, const program::HostUse::OfKernel& kernel);
  LinkTime time_of_fault(const traces::Op& fault);
  LinkTime time_of_faults(Index gpu, std::span<const Index> faults);

  const traces::Trace& trace_;
  const program::Job& job_;
  const program::HostUse& use_;
  const Routes& source_;
  const Routes& target_;
  const what_if::WhatIf& what_if_;
  const GpuModel& gpu_model_;
  std::map<std::tuple<const Routes*, models::Method, Index, models::Direction>, Route> routes_;
  std::map<Index, LinkTime> link_times_;  // by op
  std::vector<Duration> host_delays_;     // prefix sums over the host's faults, starting with zero
  std::vector<double> unseen_ratios_;     // by GPU: the target's time for a large read over the source's
  std::uint64_t unpriced_ = 0;
  bool reads_as_copies_ = false;
  bool uploads_by_method_ = false;
  bool ignores_method_ = false;
  bool keeps_fault_handling_ = false;
};

}  // namespace linkcast::replay
