#include "sim/analysis/link_use.hpp"

#include <algorithm>

#include "models/topology.hpp"
#include "sim/program/link_traffic.hpp"

namespace linkcast::analysis {
namespace {

// A sample's count is spread evenly over its time.
MeasuredLink link_over_time(const traces::GpuCounters& counters, traces::Counter counter, Interval span) {
  const double part_ns = Duration(span.length()).count() / MeasuredLink::parts;
  std::vector<double> counts(MeasuredLink::parts);
  std::vector<double> sampled_ns(MeasuredLink::parts);
  for (const traces::GpuCounters::Sample& sample : counters.samples) {
    if (sample.time.end <= span.start || sample.time.start >= span.end) continue;
    const double start = Duration(sample.time.start - span.start).count();
    const double end = Duration(sample.time.end - span.start).count();
    for (auto part = static_cast<std::size_t>(std::max(0.0, start / part_ns)); part < counts.size(); ++part) {
      const double opens = static_cast<double>(part) * part_ns;
      if (opens >= end) break;
      const double shared = std::min(end, opens + part_ns) - std::max(start, opens);
      counts[part] += value_of(sample, counter) * shared / (end - start);
      sampled_ns[part] += shared;
    }
  }
  MeasuredLink link;
  for (std::size_t part = 0; part < counts.size(); ++part) {
    link.bytes += traces::whole_count(counts[part]);
    link.rates.push_back(sampled_ns[part] > 0 ? std::optional(1e9 * counts[part] / sampled_ns[part]) : std::nullopt);
    link.full.bytes_per_second = std::max(link.full.bytes_per_second, link.rates.back().value_or(0));
  }
  return link;
}

}  // namespace

std::vector<MeasuredLink> measure_links(const replay::Recording& recording, const replay::Routes& routes) {
  const traces::Trace& trace = recording.program.trace;
  const Interval span = recording.program.span;
  if (trace.counters.empty() || span.length() <= Nanoseconds(0)) return {};
  std::vector<models::PerDirection<std::uint64_t>> by_kernels(trace.counters.size());
  for (const auto& [op, kernel] : recording.host_use.kernels) {
    const Index sampled = trace.streams[trace.ops[op].stream].counters;
    for (const traces::HostAccess& access : kernel.accesses) {
      if (sampled != none) by_kernels[sampled][program::direction_of(access.direction)] += access.bytes;
    }
  }
  std::map<Index, Index> gpus;  // by place in Trace::counters: the job's GPU
  for (const Index op : recording.program.by_end) {
    const Index sampled = trace.streams[trace.ops[op].stream].counters;
    if (sampled != none) gpus.try_emplace(sampled, recording.job.gpu_of(trace.ops[op]));
  }

  std::vector<MeasuredLink> links;
  for (const auto& [sampled, gpu] : gpus) {
    const traces::GpuCounters& counters = trace.counters[sampled];
    const auto add = [&, gpu = gpu ](traces::Counter counter, std::string other, models::Direction direction) -> auto& {
      MeasuredLink& link = links.emplace_back(link_over_time(counters, counter, span));
      link.from = std::move(other);
      link.to = models::gpu_name(recording.job.devices[gpu]);
      if (direction == models::Direction::d2h) std::swap(link.from, link.to);
      return link;
    };
    if (const auto host = program::host_link_counters(counters)) {
      for (const models::Direction direction : models::directions) {
        MeasuredLink& link = add((*host)[direction], "host", direction);
        link.kernel_bytes = by_kernels[sampled][direction];
        const models::ProtocolOverhead overhead =
            program::protocol_overhead(routes.system().host_link, models::Method::pinned, direction, counters.source);
        link.full = {routes.host_route(gpu, direction).path->capacity.bytes_per_second *
                     (host->h2d == traces::Counter::pcie_in ? 1 + overhead.along.value : 1)};
      }
    }
    add(traces::Counter::nvlink_in, "nvlink", models::Direction::h2d);
    add(traces::Counter::nvlink_out, "nvlink", models::Direction::d2h);
  }
  std::erase_if(links, [](const MeasuredLink& link) { return link.bytes == 0; });
  return links;
}

std::vector<HostKernel> list_host_kernels(const replay::Recording& recording) {
  const traces::Trace& trace = recording.program.trace;
  std::map<traces::NameId, HostKernel> by_name;
  for (const auto& [op, use] : recording.host_use.kernels) {
    if (use.accesses.empty() || !use.faults.empty()) continue;
    HostKernel& kernel = by_name[trace.ops[op].name];
    if (kernel.launches++ == 0) kernel.name = trace.names[trace.ops[op].name];
    for (const traces::HostAccess& access : use.accesses) {
      kernel.bytes[program::direction_of(access.direction)] += access.bytes;
    }
  }
  std::vector<HostKernel> kernels;
  kernels.reserve(by_name.size());
  for (auto& [name, kernel] : by_name) kernels.push_back(std::move(kernel));
  std::ranges::stable_sort(kernels, std::greater(),
                           [](const HostKernel& kernel) { return kernel.bytes.h2d + kernel.bytes.d2h; });
  return kernels;
}

}  // namespace linkcast::analysis
