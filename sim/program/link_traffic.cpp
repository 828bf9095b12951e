#include "sim/program/link_traffic.hpp"

#include <algorithm>

#include "models/base/statistics.hpp"
#include "sim/program/job.hpp"
#include "traces/sample_shares.hpp"

namespace linkcast::program {
namespace {

using models::Direction;
using Bytes = models::PerDirection<double>;

// The packets that H100's counters show: 256 bytes from a copy engine, and a cache line from a kernel.
constexpr double copy_packet_bytes = 256;
constexpr double line_bytes = 128;
constexpr double sector_bytes = 32;  // the least that a kernel reads

// What is left of the counts is no kernel's if it is under the sum of these three:
constexpr double launch_bytes = 16 << 10;  // a launch's commands, arguments and code; up to 7 KB on H100
constexpr double copy_doubt_share = 0.1;   // of the copies beside it, whose overhead doubles with packets of 128 bytes
constexpr double least_link_share = 0.02;  // of what the link can carry in the kernel's time
// Less than this share of a window changes none of the three digits that are shown.
constexpr double least_window_share = 0.005;
// A kernel is taken to keep its pace while exchanges hide it, if they hide no more than this share of its time.
constexpr double most_hidden_share = 0.5;

// The driver too uses the link between kernels, as to load their code. Traffic there is foreign above both of these.
constexpr double least_foreign_share = 0.05;
constexpr Duration least_foreign_time = std::chrono::milliseconds(1);
// A copy engine sends half as many read requests as a kernel. This lies between the two.
constexpr double least_request_share = 0.75;
// Reads of single sectors filled a quarter of H100's link, so reads that fill more than this are of whole lines.
constexpr double most_random_share = 0.6;

bool may_share_gpu(const traces::Trace& trace) {
  using namespace traces::warning;
  return trace.warnings.contains(gpu_in_use) || trace.warnings.contains(gpu_under_mps) ||
         trace.warnings.contains(gpu_under_mig);
}

// A capture that has the waits has the pinned and managed allocations too. Small ones hold flags and results. Kernels
// can still reach host memory of other kinds, as through HMM.
bool lacks_host_memory(const traces::Trace& trace) {
  const auto holds_data = [](const traces::HostAllocation& allocation) { return allocation.bytes >= mebibyte; };
  return trace.waits_recorded && std::ranges::none_of(trace.host_allocations, holds_data) &&
         !trace.warnings.contains(traces::warning::host_memory_mapped);
}

class GpuTraffic {
 public:
  GpuTraffic(const Program& program, Index gpu, const models::Link& link,
             models::PerDirection<traces::Counter> counters)
      : trace_(program.trace),
        span_(program.span),
        shares_(trace_, gpu, span_),
        counters_(counters),
        is_pcie_(counters.h2d == traces::Counter::pcie_in),
        skipped_(shares_.samples().size()) {
    for (const Direction direction : models::directions) {
      bytes_per_ns_[direction] = link.pinned[direction].bandwidth.value.bytes_per_second / 1e9;
      if (!is_pcie_) continue;  // the other counters leave the protocol out
      of_copies_[direction] = protocol_overhead(link, models::Method::pinned, direction, trace_.counters[gpu].source);
      of_kernels_[direction] =
          protocol_overhead(link, models::Method::zero_copy, direction, trace_.counters[gpu].source);
    }
    skip_exchanges(gpu);
    for (const Direction direction : models::directions) {
      const auto of_copy = [&](const traces::Op& op) { return counted_for_copy(op, direction); };
      divisions_[direction] = shares_.divide(counters[direction], of_copy, skipped_, negligible(direction));
    }
  }

  void add_to(KernelTraffic& traffic) const {
    std::vector<Bytes> counted = significant_counts();
    if (!is_over(sum_of(counted), least_window_share * Duration(span_.length()))) counted.assign(counted.size(), {});
    const bool is_foreign = has_traffic_between_kernels() || !could_be_kernels(counted);
    traffic.has_foreign_traffic |= is_foreign;
    for (std::size_t at = 0; at < counted.size(); ++at) {
      const traces::SampleShares::Kernel& kernel = shares_.kernels()[at];
      const bool has_traffic = counted[at].h2d + counted[at].d2h > 0;
      if (!kernel.sampled) continue;
      if (const double hidden = hidden_link_share(at); hidden > least_link_share) {
        traffic.doubtful.emplace_back(kernel.op, hidden);
        continue;
      }
      if (is_foreign && has_traffic) {
        traffic.doubtful.emplace_back(kernel.op, std::min(1.0, link_share(counted[at], time_of(at))));
        continue;
      }
      traffic.measured.push_back(kernel.op);
      if (has_traffic) traffic.kernels.push_back({kernel.op, accesses_of(counted[at], time_of(at))});
    }
  }

 private:
  const traces::Op& op_of(std::size_t kernel) const { return trace_.ops[shares_.kernels()[kernel].op]; }
  Duration time_of(std::size_t kernel) const { return op_of(kernel).time.length(); }
  Bytes counted_in(std::size_t sample) const {
    return {value_of(shares_.samples()[sample], counters_.h2d), value_of(shares_.samples()[sample], counters_.d2h)};
  }
  Duration overlap_of(std::size_t sample, Interval time) const {
    const Interval own = shares_.samples()[sample].time;
    return std::min(own.end, time.end) - std::max(own.start, time.start);
  }
  double negligible(Direction direction) const {
    return least_window_share * bytes_per_ns_[direction] * Duration(span_.length()).count();
  }
  double link_share(Bytes bytes, Duration time) const {
    return std::max(bytes.h2d / bytes_per_ns_.h2d, bytes.d2h / bytes_per_ns_.d2h) / std::max(1.0, time.count());
  }
  bool is_over(Bytes bytes, Duration link_time) const { return link_share(bytes, link_time) > 1; }
  static Bytes sum_of(const std::vector<Bytes>& counts) {
    Bytes sum;
    for (const Bytes& bytes : counts) sum = {sum.h2d + bytes.h2d, sum.d2h + bytes.d2h};
    return sum;
  }

  double counted_for_copy(const traces::Op& op, Direction counted) const {
    if (!op.crosses_host_link()) return 0;
    const models::ProtocolOverhead& overhead = of_copies_[direction_of(op)];
    return traces::bytes_with_repeats(op) *
           (direction_of(op) == counted ? 1 + overhead.along.value : overhead.against.value);
  }

  // Collectives and peer copies may cross PCIe too, to a peer or a network card, and have models of their own. A sample
  // still counts if they were too brief to have moved more of its bytes than copies leave in doubt.
  void skip_exchanges(Index gpu) {
    std::vector<Duration> exchanging(skipped_.size());
    Nanoseconds until{};
    for (const traces::Op& op : trace_.ops) {
      if (op.copy != traces::CopyKind::peer && !(op.is_nccl && trace_.streams[op.stream].counters == gpu)) continue;
      const Interval time{std::max(until, op.time.start - clock_skew), op.time.end + clock_skew};
      if (time.end <= time.start) continue;
      until = time.end;
      for (auto [at, last] = shares_.samples_during(time); at < last; ++at) exchanging[at] += overlap_of(at, time);
    }
    for (std::size_t at = 0; at < skipped_.size(); ++at) {
      skipped_[at] = exchanging[at] > Duration(0) && !is_over(counted_in(at), exchanging[at] / copy_doubt_share);
    }
  }

  // The share of a kernel's time that lies in skipped samples.
  double hidden_share(std::size_t kernel) const {
    Duration hidden{};
    for (auto [at, last] = shares_.samples_during(op_of(kernel).time); at < last; ++at) {
      if (skipped_[at]) hidden += overlap_of(at, op_of(kernel).time);
    }
    return hidden / std::max(time_of(kernel), Duration(1));
  }

  // For a kernel that exchanges hide: the most of its time for which the link can have carried its bytes. Else 0.
  double hidden_link_share(std::size_t kernel) const {
    if (op_of(kernel).is_nccl || hidden_share(kernel) <= most_hidden_share) return 0;
    double share = 0;
    for (auto [at, last] = shares_.samples_during(op_of(kernel).time); at < last; ++at) {
      share += link_share(counted_in(at), time_of(kernel));
    }
    return std::min(1.0, share);
  }

  // By kernel. The two directions stand or fall together, since one holds the other's requests.
  std::vector<Bytes> significant_counts() const {
    std::vector<Bytes> counted(shares_.kernels().size());
    for (std::size_t at = 0; at < counted.size(); ++at) {
      const double hidden = hidden_share(at);
      if (op_of(at).is_nccl || hidden > most_hidden_share) continue;
      Bytes bytes;
      Bytes beyond_doubt;
      for (const Direction direction : models::directions) {
        const traces::SampleShares::Division& division = divisions_[direction];
        bytes[direction] = std::max(0.0, division.of_kernel[at]);
        beyond_doubt[direction] = bytes[direction] - launch_bytes - copy_doubt_share * division.copies_beside[at];
      }
      if (!is_over(beyond_doubt, least_link_share * time_of(at))) continue;
      if (!is_over({beyond_doubt.h2d, 0}, least_link_share * time_of(at))) bytes.h2d = 0;
      counted[at] = {bytes.h2d / (1 - hidden), bytes.d2h / (1 - hidden)};
    }
    return counted;
  }

  bool has_traffic_between_kernels() const {
    Bytes left;
    Duration time{};
    for (std::size_t at = 0; at < skipped_.size(); ++at) {
      // What the program did before and after its window is not in the trace.
      const Interval sample = shares_.samples()[at].time;
      if (shares_.has_kernel(at) || skipped_[at] || sample.start < span_.start || sample.end > span_.end) continue;
      for (const Direction direction : models::directions) {
        const double not_copied = divisions_[direction].left[at];
        left[direction] +=
            not_copied - copy_doubt_share * (value_of(shares_.samples()[at], counters_[direction]) - not_copied);
      }
      time += sample.length();
    }
    return is_over(left, std::max(least_foreign_time, least_foreign_share * time));
  }

  // The counters do not say whose bytes they count, so this looks for what a kernel's own traffic cannot do.
  bool could_be_kernels(const std::vector<Bytes>& counted) const {
    const Bytes all = sum_of(counted);
    if (all.h2d + all.d2h == 0) return true;
    const double requests = all.h2d / (1 + of_kernels_.h2d.along.value) * of_kernels_.h2d.against.value;
    if (all.d2h < least_request_share * requests) return false;
    const bool is_suspect = may_share_gpu(trace_) || (is_pcie_ && lacks_host_memory(trace_));
    return !is_suspect || follows_kernels(counted);
  }

  // Whether the traffic falls between kernels, and comes with nearly every launch of the kernels that have most of it.
  bool follows_kernels(const std::vector<Bytes>& counted) const {
    constexpr double rare = 0.005;
    constexpr double nearly_every = 0.9;
    constexpr double clearly_less = 0.5;
    std::vector<std::vector<double>> launches(shares_.groups());
    for (std::size_t at = 0; at < counted.size(); ++at) {
      launches[shares_.kernels()[at].group].push_back(link_share(counted[at], time_of(at)));
    }
    std::vector<bool> is_steady(launches.size());
    for (std::size_t group = 0; group < launches.size(); ++group) {
      is_steady[group] =
          quantile(launches[group], 1 - nearly_every) > clearly_less * quantile(launches[group], nearly_every);
    }
    double steady = 0;
    for (std::size_t at = 0; at < counted.size(); ++at) {
      if (is_steady[shares_.kernels()[at].group]) steady += counted[at].h2d + counted[at].d2h;
    }
    std::vector<double> uses;
    for (std::size_t at = 0; at < skipped_.size(); ++at) {
      const Interval time = shares_.samples()[at].time;
      if (skipped_[at] || time.start < span_.start || time.end > span_.end) continue;
      uses.push_back(link_share({divisions_.h2d.left[at], divisions_.d2h.left[at]}, time.length()));
    }
    const Bytes all = sum_of(counted);
    return steady > nearly_every * (all.h2d + all.d2h) &&
           quantile(uses, rare) < clearly_less * quantile(uses, 1 - rare);
  }

  // With n read requests for R bytes, and W bytes written in whole lines:
  //
  //   in = R + n * completion header        out = n * request header + W * (1 + overhead)
  //
  // Reads are of whole lines, unless taking all of `out` for requests gives a size and a rate that random reads can
  // have.
  std::vector<traces::HostAccess> accesses_of(Bytes counted, Duration time) const {
    using enum traces::AccessPattern;
    const models::ProtocolOverhead& reads = of_kernels_.h2d;
    if (reads.against.value > 0 && counted.h2d > 0 && link_share({counted.h2d, 0}, time) < most_random_share) {
      const double requests = counted.d2h / (reads.against.value * line_bytes);
      const double read = counted.h2d - requests * reads.along.value * line_bytes;
      const double each = read / std::max(1.0, requests);
      if (each >= (1 - copy_doubt_share) * sector_bytes && each < line_bytes - sector_bytes) {
        return {{traces::CopyKind::h2d, random, traces::whole_count(read), traces::whole_count(each)}};
      }
    }
    const double read = counted.h2d / (1 + reads.along.value);
    const double requests = read * reads.against.value;
    const double written = (counted.d2h - requests) / (1 + of_kernels_.d2h.along.value);
    std::vector<traces::HostAccess> accesses;
    if (read > 0) accesses.push_back({traces::CopyKind::h2d, sequential, traces::whole_count(read)});
    if (is_over({0, written - launch_bytes}, least_link_share * time)) {
      accesses.push_back({traces::CopyKind::d2h, sequential, traces::whole_count(written)});
    }
    return accesses;
  }

  const traces::Trace& trace_;
  Interval span_;
  traces::SampleShares shares_;
  models::PerDirection<traces::Counter> counters_;
  bool is_pcie_;
  std::vector<bool> skipped_;  // by sample
  Bytes bytes_per_ns_;
  models::PerDirection<models::ProtocolOverhead> of_copies_;
  models::PerDirection<models::ProtocolOverhead> of_kernels_;
  models::PerDirection<traces::SampleShares::Division> divisions_;
};

}  // namespace

std::optional<models::PerDirection<traces::Counter>> host_link_counters(const traces::GpuCounters& counters) {
  using enum traces::Counter;
  const auto crosses_c2c = [](const traces::GpuCounters::Sample& sample) { return value_of(sample, c2c_in) > 0; };
  if (has(counters, c2c_in) && has(counters, c2c_out) && std::ranges::any_of(counters.samples, crosses_c2c)) {
    return {{c2c_in, c2c_out}};
  }
  if (has(counters, pcie_in) && has(counters, pcie_out)) return {{pcie_in, pcie_out}};
  return std::nullopt;
}

models::ProtocolOverhead protocol_overhead(const models::Link& link, models::Method method, Direction direction,
                                           traces::CounterSource source) {
  const bool reads = direction == Direction::h2d;
  const double own_header = reads ? traces::completion_header_bytes : traces::request_header_bytes;
  const double packet = models::is_by_kernel(method) ? line_bytes : copy_packet_bytes;
  models::ProtocolOverhead overhead{{own_header / packet}, {reads ? traces::request_header_bytes / packet : 0}};
  if (const auto own = link.overhead.find(method); own != link.overhead.end()) {
    overhead = own->second[direction].value_or(overhead);
  }
  overhead.along.value *= header_factor(source, own_header);
  overhead.against.value *= header_factor(source, traces::request_header_bytes);
  return overhead;
}

KernelTraffic measure_kernel_traffic(const Program& program, const models::Link& link) {
  KernelTraffic traffic;
  for (Index gpu = 0; gpu < program.trace.counters.size(); ++gpu) {
    if (const auto counters = host_link_counters(program.trace.counters[gpu])) {
      GpuTraffic(program, gpu, link, *counters).add_to(traffic);
    }
  }
  return traffic;
}

}  // namespace linkcast::program
