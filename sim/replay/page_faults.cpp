#include "sim/replay/page_faults.hpp"

#include <algorithm>

#include "sim/program/occupancy.hpp"
#include "sim/replay/copy_samples.hpp"

namespace linkcast::replay {
namespace {

// Measured on an H100's host, in a virtual machine: 1.8 to 2.3 us for a new page, or for mapping shared memory.
constexpr Duration small_page_fault = std::chrono::microseconds(2);
// Assumed: clearing a huge page of 2 MiB takes as long as copying it at 10 GB/s.
constexpr Duration huge_page_fault = std::chrono::microseconds(200);
// Measured: a copy of data that is in the CPU's caches takes as little as this share of its usual time.
constexpr double cached_copy_share = 0.5;

const traces::Call* counted_call(const traces::Trace& trace, const traces::Op& copy) {
  return copy.call != none && trace.calls[copy.call].faults_counted ? &trace.calls[copy.call] : nullptr;
}

}  // namespace

Duration faults_of_new_memory(std::uint64_t bytes) {
  constexpr double small_page_bytes = 4096;
  return small_page_fault * (static_cast<double>(bytes) / small_page_bytes);
}

bool is_known_to_fault(const traces::Trace& trace, const traces::Op& copy) {
  const traces::Call* call = counted_call(trace, copy);
  return copy.memory == traces::HostMemory::pageable && call != nullptr && call->page_faults > 0;
}

Duration faults_in_copy(const traces::Trace& trace, const traces::Op& copy, Duration taken, Duration usual) {
  if (copy.memory != traces::HostMemory::pageable || copy.bytes <= program::staging_buffer_bytes) return {};
  const Duration excess = std::max(Duration(0), taken - usual);
  const traces::Call* call = counted_call(trace, copy);
  // Uncounted faults show as more time than a busy host explains. The doubt between the two fades over as much again.
  if (call == nullptr) return excess * std::clamp((taken / usual - busiest_host) / (busiest_host - 1), 0.0, 1.0);
  // The count does not tell the pages' size, so the excess corrects it.
  const Duration most = std::max(Duration(0), taken - usual * cached_copy_share);
  return std::min(std::clamp(call->page_faults * small_page_fault, excess, most), call->page_faults * huge_page_fault);
}

Duration faults_in_call(const traces::Trace& trace, const traces::Op& copy, Duration taken, Duration usual) {
  if (!is_known_to_fault(trace, copy)) return {};
  return std::clamp(taken - usual, Duration(0), trace.calls[copy.call].page_faults * small_page_fault);
}

}  // namespace linkcast::replay
