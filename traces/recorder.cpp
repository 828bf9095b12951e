#include "traces/recorder.hpp"

namespace linkcast::traces {
namespace {

// From tests/benchmarks/tracing_cost.py. All four profilers trace launches with CUPTI.
constexpr TracingCosts capture_costs{
    .warm_launch = 0.35, .cold_launch = 0.95, .call = 0.19, .range = 0.09, .wait = 0.25, .spread = 0.3};
constexpr TracingCosts pytorch_costs{.warm_launch = 0.35,
                                     .cold_launch = 0.95,
                                     .call = 0.11,
                                     .unrecorded_call = 0.036,
                                     .range = 0.24,
                                     .host_event = {0.24, 0.36, 0.19, 0.05},
                                     .spread = 0.3};

// Assumed for Nsight Systems and XLA's profiler, which trace every API call as PyTorch's does.
constexpr TracingCosts other_costs{.warm_launch = pytorch_costs.warm_launch,
                                   .cold_launch = pytorch_costs.cold_launch,
                                   .call = pytorch_costs.call,
                                   .unrecorded_call = pytorch_costs.unrecorded_call,
                                   .range = capture_costs.range,
                                   .spread = 1};

}  // namespace

Recorder describe_recorder(Profiler profiler) {
  switch (profiler) {
    case Profiler::linkcast:
      return {.is_traced = true,
              .records_query_answers = true,
              .records_stream_waits = true,
              .records_all_threads = true,
              .costs = capture_costs};
    case Profiler::pytorch: return {.is_traced = true, .costs = pytorch_costs};
    case Profiler::nsight_systems: return {.is_traced = true, .costs = other_costs};
    case Profiler::xplane: return {.is_traced = true, .hides_pool_waits = true, .costs = other_costs};
    case Profiler::unknown: break;
  }
  return {};
}

}  // namespace linkcast::traces
