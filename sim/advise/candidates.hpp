#pragma once

#include "sim/advise/sites.hpp"
#include "sim/predict/predictor.hpp"

namespace linkcast::advise {

// A change that is worth a replay.
struct Candidate {
  Suggestion suggestion;  // without its prediction
  what_if::WhatIf what_if;
  std::vector<const Site*> sites;

  std::vector<Index> steps() const;
  std::vector<Index> spared_calls() const;
};

// A few candidates for each remedy, however long the trace. Each comes before any that includes it. They point into
// `sites`.
// Copies that take less than `least_gain` are not worth overlapping.
std::vector<Candidate> find_candidates(const predict::Predictor& predictor, const Sites& sites, Nanoseconds least_gain);

// Why more loader workers cannot be predicted for this recording, or nothing if they can.
std::optional<std::string_view> why_no_workers_are_tried(const infer::RecordedLoader& loader);

}  // namespace linkcast::advise
