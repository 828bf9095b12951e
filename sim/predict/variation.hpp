#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/predict/predict.hpp"
#include "sim/replay/replayer.hpp"

// What a prediction's range is made from, as data. To add a variation, append it in the *_findings file of its topic:
//
//   variations.push_back({.name = "loader_start",
//                         .cause = "how full the loader's queue is as the window opens",
//                         .remedy = "record a longer window",
//                         .spread = Spread::readings,
//                         .alternatives = {perturbed({.loader = {.other_start = true}})}});
//
// RangeFinder replays it later and on any thread, so an alternative's functions must capture by value.

namespace linkcast::predict {

// Another way that the run could go. Whatever is not set stays as in the prediction.
struct Alternative {
  std::function<void(what_if::WhatIf&)> change_what_if;
  std::function<void(models::System&)> change_source;  // the target is then derived from the changed system
  std::function<void(models::System&)> change_target;
  std::optional<replay::Perturbation> perturbation;
  infer::Hypothesis hypothesis = infer::Hypothesis::likely;
  // Turns the replayed time into the alternative's. If nothing above is set, it gets the predicted time.
  std::function<Nanoseconds(Nanoseconds)> formula;

  bool needs_replay() const {
    return change_what_if || change_source || change_target || perturbation || hypothesis != infer::Hypothesis::likely;
  }
};

inline Alternative perturbed(const replay::Perturbation& perturbation) { return {.perturbation = perturbation}; }

// One uncertain input, and the alternatives that show its effect.
struct Variation {
  std::string name;    // in the JSON
  std::string cause;   // completes "The range is set most by ..."
  std::string remedy;  // completes "To narrow it, ..."
  Spread spread = Spread::limits;
  // The input belongs to the recorded run too, so the baseline is replayed under the same alternatives and the effect
  // cancels from the speed-up as far as both have it. Those replays are reused: shared variations with the same name
  // and cause must make the same change, whatever the what-if.
  bool is_shared = false;
  std::vector<Alternative> alternatives;
  // For a pair of limits of which the first can only slow the run: how many times as far the second moves the input,
  // the other way. If the first hardly changes the time, the second is then estimated from it and not replayed.
  std::optional<double> opposite_ratio;
  // If not empty, it joins the prediction's assumptions when the alternatives move the time noticeably.
  std::string assumption;
  bool is_of_speedup_only = false;  // its effects leave the time's range alone
  // If not empty, this variation is a screen: its first alternative slows the run by all of these at once, in one
  // replay. They take its place only if that effect matters. A screen cannot be shared, and its parts keep the likely
  // hypothesis.
  std::vector<Variation> parts;
};

using Variations = std::vector<Variation>;

// An assumption is named if its alternatives span this share of the time, which the tables' three digits can show.
inline constexpr double noticeable_share = 0.005;

// Everything that is uncertain about a prediction. It may add to the prediction's assumptions.
Variations list_variations(const replay::Replayer& replayer, Prediction& prediction);

}  // namespace linkcast::predict
