#pragma once

#include <optional>

#include "models/gpu.hpp"
#include "sim/replay/copy_samples.hpp"

namespace linkcast::replay {

// The `source` text of a figure that was fitted to the recording.
inline constexpr std::string_view from_trace = "the trace";

// A rate's origin as results print it. One that was fitted to the trace's copies is no measurement of the link.
inline std::string_view origin_in_words(const models::Figure<Bandwidth>& rate) {
  return rate.source == from_trace ? "fitted" : to_string(rate.origin);
}

// The machine that a trace was recorded on.
struct RecordingSystem {
  models::System system;
  bool stated = false;  // the user gave --from; otherwise `system` is the closest shipped one, fitted to the trace
  const models::Gpu* gpu = nullptr;  // null if it is not in the table
  // Where the guess is open: other rates that the host link may have had, as factors.
  std::vector<models::PerDirection<double>> other_rates;
  // The share of its rate that each direction kept while the other was busy. It comes from the trace if that shows it,
  // and otherwise from the system.
  models::PerDirection<double> both_ways;
  std::string
      guessed_fabric;  // for a job with ranks on a system without a topology: "by NVLink 4", "by PCIe only", ...

  // Whether the user gave the links between the GPUs too.
  bool states_fabric() const { return stated && guessed_fabric.empty(); }
  // False for a GPU that shares the host's memory, such as a Jetson's.
  bool has_host_link() const { return gpu == nullptr || !gpu->host_links.empty(); }
};

RecordingSystem identify_recording_system(const program::Program& program, const std::optional<models::System>& stated);

}  // namespace linkcast::replay
