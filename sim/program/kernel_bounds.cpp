#include "sim/program/kernel_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "models/base/large_tables.hpp"
#include "models/base/pipeline.hpp"
#include "models/base/units.hpp"
#include "sim/program/kernel_class.hpp"
#include "traces/kernel_activity.hpp"

namespace linkcast::program {
namespace {

using models::Arithmetic;

// Assumed: a kernel that moves less than this finds part of it in the L2 cache, where the one before left it.
constexpr double cached_traffic = 16.0 * mebibyte;
// Assumed: of a kernel in double precision, this much of what is not memory traffic is such arithmetic.
constexpr double usual_fp64_share = 0.3;
// Assumed: a thread of a block that ends at once reads two numbers of four bytes, and writes one.
constexpr double brief_thread_bytes = 12;
// Tensor cores that are active for this share of the time show a product, whatever its name.
constexpr double least_tensor_share = 0.1;

Duration busy_time(const traces::Op& op) { return op.time.length() - models::kernel_latency; }

// Assumed: the shares that a kernel of its class usually has.
void set_usual_shares(const KernelClass& named, models::KernelBounds& bounds) {
  using enum KernelClass::Kind;
  switch (named.kind) {
    case product:
    case attention:
      bounds.memory = named.is_thin ? 0.95 : 0.3;
      bounds.arithmetic = named.is_thin ? 0.2 : 0.85;
      break;
    case streaming: bounds.memory = 1; break;
    case passes: bounds.memory = 0.7; break;
    case scattered: bounds.memory = 0.4; break;
    case unknown:
    case timed: bounds.memory = 0.6; break;
  }
}

Arithmetic unit_of_kernel(const KernelClass& named, std::uint32_t element_bytes, const models::Gpu& gpu) {
  if (!named.multiplies()) return named.unit.value_or(Arithmetic::fp32);
  // cuDNN takes TF32 where the GPU has it, unless it is told not to. Matrix products must ask for it.
  if (named.unit == Arithmetic::fp32 && named.is_convolution && !gpu.peak.contains(Arithmetic::tensor_tf32)) {
    return Arithmetic::tensor_tf32;
  }
  if (named.unit) return *named.unit;
  switch (element_bytes) {
    case 1: return Arithmetic::tensor_fp8;
    case 4: return Arithmetic::tensor_tf32;
    case 8: return Arithmetic::tensor_fp64;
    default: return Arithmetic::tensor_fp16;
  }
}

// By call: the innermost operator with known work that made it, or null.
std::vector<const traces::OperatorRecord*> operators_of_calls(const traces::Trace& trace) {
  struct Walk {
    std::size_t next = 0;
    std::vector<const traces::OperatorRecord*> open;
  };
  std::vector<Walk> walks(trace.threads.size());
  std::vector<const traces::OperatorRecord*> found(trace.calls.size());
  for (Index index = 0; index < found.size(); ++index) {
    const traces::Call& call = trace.calls[index];
    const std::vector<traces::OperatorRecord>& operators = trace.threads[call.thread].operators;
    auto& [next, open] = walks[call.thread];
    for (; next < operators.size() && operators[next].time.start <= call.time.start; ++next) {
      if (operators[next].role == traces::OperatorRole::work) open.push_back(&operators[next]);
    }
    while (!open.empty() && open.back()->time.end < call.time.start) open.pop_back();
    if (!open.empty()) found[index] = open.back();
  }
  return found;
}

class BoundsFinder {
 public:
  BoundsFinder(const traces::Trace& trace, const models::Gpu& gpu)
      : trace_(trace),
        gpu_(gpu),
        classes_(trace.names.size()),
        operators_(operators_of_calls(trace)),
        activity_(trace.counters.empty() ? decltype(activity_)() : traces::find_kernel_activity(trace)) {
    for (const traces::Op& op : trace.ops) {
      if (op.kind != traces::OpKind::kernel || op.is_nccl) continue;
      if (!classes_[op.name]) classes_[op.name] = classify_kernel(trace.names[op.name]);
      const traces::OperatorRecord* work = work_of(op);
      if (work != nullptr && busy_time(op) > Duration(0)) operator_times_[work] += busy_time(op);
    }
  }

  BoundKernel bounds_of(Index index) const {
    const traces::Op& op = trace_.ops[index];
    if (op.is_nccl || busy_time(op) <= Duration(0)) return {};
    if (op.kind == traces::OpKind::kernel) return of_kernel(op, activity_.empty() ? std::nullopt : activity_[index]);
    if (op.kind == traces::OpKind::copy && op.copy != traces::CopyKind::d2d) return {};
    models::KernelBounds bounds;
    const double passes = op.kind == traces::OpKind::copy ? 2 : 1;
    models::set_shares(bounds, gpu_, passes * static_cast<double>(op.bytes), 0, busy_time(op));
    spare_cached(op, bounds);
    return {bounds, KernelEvidence::shapes};
  }

 private:
  // The work of a product's operator is that of the kernels that multiply, and not of their helpers.
  const traces::OperatorRecord* work_of(const traces::Op& op) const {
    const traces::OperatorRecord* work = op.call == none ? nullptr : operators_[op.call];
    return work != nullptr && (work->operations > 0) == classes_[op.name]->multiplies() ? work : nullptr;
  }

  void spare_cached(const traces::Op& op, models::KernelBounds& bounds) const {
    const Duration in_cache = models::sustained_bandwidth(gpu_).time_for(cached_traffic);
    bounds.memory = std::min(1.0, bounds.memory) * std::min(1.0, bounds.memory * busy_time(op) / in_cache);
  }

  BoundKernel of_kernel(const traces::Op& op, const std::optional<traces::KernelActivity>& counted) const {
    KernelClass named = *classes_[op.name];
    if (named.kind == KernelClass::Kind::timed) return {};
    const double tensor_share = counted ? counted->tensor_active / busy_time(op) : 0;
    if (tensor_share > least_tensor_share && !named.multiplies()) named = {.kind = KernelClass::Kind::product};
    const traces::OperatorRecord* work = work_of(op);

    KernelEvidence evidence = KernelEvidence::name;
    models::KernelBounds bounds;
    bounds.unit = unit_of_kernel(named, work != nullptr ? work->element_bytes : 0, gpu_);
    // A library sizes a product's grid anew for each GPU.
    bounds.blocks = named.multiplies() ? 0 : op.shape.blocks;
    bounds.dispatch = models::dispatch_time(gpu_, bounds.blocks) / busy_time(op);
    set_usual_shares(named, bounds);
    if (counted) {
      evidence = KernelEvidence::counters;
      const double bytes = counted->dram_read_bytes + counted->dram_written_bytes;
      bounds.memory = models::sustained_bandwidth(gpu_).time_for(bytes) / busy_time(op);
      if (models::unit_on(gpu_, bounds.unit) > Arithmetic::tensor_fp64) bounds.arithmetic = tensor_share;
    } else if (work != nullptr) {
      evidence = KernelEvidence::shapes;
      models::set_shares(bounds, gpu_, static_cast<double>(work->bytes), static_cast<double>(work->operations),
                         operator_times_.at(work));
    } else {
      if (named.kind == KernelClass::Kind::unknown) evidence = KernelEvidence::nothing;
      // A few multiprocessors cannot keep the memory busy.
      if (bounds.blocks > 0) bounds.memory *= std::min(1.0, static_cast<double>(bounds.blocks) / gpu_.multiprocessors);
      if (bounds.is_bound_by_dispatch()) {
        const double bytes = static_cast<double>(bounds.blocks) * op.shape.threads_per_block * brief_thread_bytes;
        bounds.memory = std::min(bounds.memory, models::sustained_bandwidth(gpu_).time_for(bytes) / busy_time(op));
      }
    }

    if (named.multiplies()) {
      // Attention for few queries spends its rest on the softmax as much as on the products.
      const bool is_thin_attention = named.kind == KernelClass::Kind::attention && bounds.memory > bounds.arithmetic;
      bounds.rest_on_unit = is_thin_attention ? 0.5 : 1;
      return {bounds, evidence};
    }
    if (!counted) spare_cached(op, bounds);
    if (bounds.unit == Arithmetic::fp64) {
      bounds.arithmetic = usual_fp64_share * std::sqrt(std::max(0.0, 1 - bounds.memory * bounds.memory));
    }
    return {bounds, evidence};
  }

  const traces::Trace& trace_;
  const models::Gpu& gpu_;
  std::vector<std::optional<KernelClass>> classes_;  // by name
  std::vector<const traces::OperatorRecord*> operators_;
  std::vector<std::optional<traces::KernelActivity>> activity_;
  std::map<const traces::OperatorRecord*, Duration> operator_times_;  // of the kernels that share its work
};

}  // namespace

BoundKernel::BoundKernel(const models::KernelBounds& bounds, KernelEvidence evidence)
    : memory_(static_cast<float>(bounds.memory)),
      arithmetic_(static_cast<float>(bounds.arithmetic)),
      rest_on_unit_(static_cast<float>(bounds.rest_on_unit)),
      dispatch_(static_cast<float>(bounds.dispatch)),
      blocks_(static_cast<std::uint32_t>(std::min<std::uint64_t>(bounds.blocks, UINT32_MAX))),
      unit_(bounds.unit),
      evidence_(evidence),
      follows_gpu_(true) {}

std::vector<BoundKernel> find_kernel_bounds(const traces::Trace& trace, const models::Gpu& gpu) {
  const BoundsFinder finder(trace, gpu);
  std::vector<BoundKernel> found = make_table<BoundKernel>(trace.ops.size());
  for_each_row(found.size(), [&](std::size_t op) { found[op] = finder.bounds_of(static_cast<Index>(op)); });
  return found;
}

std::uint64_t least_gpu_memory(const traces::Trace& trace) {
  const std::vector<const traces::OperatorRecord*> operators = operators_of_calls(trace);
  std::uint64_t least = trace.peak_gpu_bytes;
  for (const traces::Op& op : trace.ops) {
    if (op.kind == traces::OpKind::kernel) {
      const traces::OperatorRecord* work = op.call == none ? nullptr : operators[op.call];
      if (work != nullptr) least = std::max(least, work->largest_input_bytes);
    } else if (op.migration == traces::Migration::none && op.copy != traces::CopyKind::h2h && op.copies() <= 1) {
      least = std::max(least, op.bytes);
    }
  }
  return least;
}

}  // namespace linkcast::program
