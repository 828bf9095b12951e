#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/predict/price.hpp"
#include "sim/program/window.hpp"
#include "sim/what_if/what_if.hpp"

namespace linkcast::predict {

// What the alternatives of an uncertain input stand for.
enum class Spread : std::uint8_t {
  limits,    // the input lies between them nine times in ten
  readings,  // each fits the recording about as well as the reading that was predicted
};

// One uncertain input, and how far it alone moves the time and the speed-up either way.
struct Uncertainty {
  std::string name;
  std::string cause;
  std::string remedy;
  Nanoseconds below{};
  Nanoseconds above{};
  Spread spread = Spread::limits;
  double speedup_below = 0;
  double speedup_above = 0;
};

// How steady the machine was during the recording.
struct Noise {
  // How much the speed of each kind of work drifted: one standard deviation, as a share of its time.
  double copies = 0;
  double kernels = 0;
  double host = 0;
  double link_slowdown = 1;       // the large copies' time over that in the stated calibration; at least 1
  double link_sampled_share = 0;  // of the run, in which such a copy was under way
};

// For a what-if with more data: the comparison with the unchanged machine on as much data.
struct SameData {
  Nanoseconds baseline{};
  double speedup_low = 1;
  double speedup_high = 1;
};

struct Prediction {
  Nanoseconds measured{};   // the recorded window
  Nanoseconds replayed{};   // the control: the recording replayed as it was
  Nanoseconds baseline{};   // the unchanged machine without a profiler
  Nanoseconds predicted{};  // the what-if without a profiler
  // The 90% intervals of the time and of the speed-up.
  Nanoseconds low{};
  Nanoseconds high{};
  double speedup_low = 1;
  double speedup_high = 1;
  Noise noise;
  std::vector<Uncertainty> uncertainties;  // widest first

  what_if::WhatIf what_if;
  bool spares_exchanges = false;  // besides the what-if, the links between GPUs are infinitely fast
  std::string change;             // the what-if in a few words
  models::System source;
  bool source_stated = false;
  models::System target;
  // Each is null if it is not in the table: the recording's GPU, the one that runs the kernels, and that of `to`.
  const models::Gpu* recorded_gpu = nullptr;
  const models::Gpu* gpu = nullptr;
  const models::Gpu* target_gpu = nullptr;
  std::optional<bool> fits_gpu;                 // whether the job fits in the memory of another GPU, if the trace tells
  Bandwidth upload_rate;                        // of large copies on their way to the first GPU
  std::string_view upload_rate_basis;           // its figure's origin, or else "fitted", "scaled" or "shared"
  std::string upload_limit;                     // if a link behind the host link sets that rate: RouteLimit::cause
  std::optional<double> cached_share;           // if less of the data fits on the GPU than the what-if would cache
  std::vector<std::string> assumptions;         // the assumed figures that the result depends on
  double inferred_edge_share = 0;               // of the edges that are not a thread's own order
  models::PerDirection<double> pageable_share;  // of the bytes copied both ways, as recorded
  models::PerDirection<Duration> staging_time;  // of those bytes at the host's rate, for each GPU
  double library_share = 0;                     // as those two, of uploads that a library stages through its own buffer
  Duration library_staging_time{};
  traces::Warnings warnings;
  traces::WarningDetails warning_details;
  bool is_quick = false;  // no ranges were found, nor the assumptions that only their replays show
  // If the target brings its own host, and that matters: the time with the target's links and the recording's host.
  std::optional<Nanoseconds> links_alone;
  std::optional<SameData> same_data;
  std::vector<std::string> notes;   // sentences that explain the result
  std::optional<Nanoseconds> step;  // from one step of the main loop to the next; set by the library
  std::optional<Price> price;       // set by the library, if the user's list has one

  double speedup() const;
  // This prediction as tables show it: with the baseline and the speed-up of `same_data`, if it has that.
  Prediction on_same_data() const;
  // Whether most bytes are still copied from pageable memory, and are enough to matter. If so, the host's memcpy hides
  // much of a link's speed.
  bool stays_mostly_pageable(const what_if::WhatIf& under) const;
  // The same where a library stages them, which it does on a link that reads pageable memory too.
  bool stays_staged_by_library(const what_if::WhatIf& under) const;
};

// For each warning, the detail in the first prediction that has one.
traces::WarningDetails warning_details_of(std::span<const Prediction> predictions);

// `from` is the recording machine; without it, the closest shipped system stands in for what the trace does not show.
Prediction predict(const traces::Trace& trace, const program::Window& window, const std::optional<models::System>& from,
                   const what_if::WhatIf& what_if);

// The same for several what-ifs, which share the work on the recording.
std::vector<Prediction> predict_each(const traces::Trace& trace, const program::Window& window,
                                     const std::optional<models::System>& from,
                                     std::span<const what_if::WhatIf> what_ifs);

}  // namespace linkcast::predict
