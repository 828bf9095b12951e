#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/predict/predictor.hpp"

namespace linkcast::advise {

enum class Remedy : std::uint8_t { pin, overlap, merge, drop_sync, add_workers, near_numa, faster_link, reuse_buffers };
std::string_view to_string(Remedy remedy);

// Calls that come from one spot in a program, as far as a trace can tell.
struct ProgramPlace {
  std::string range;  // the innermost named range around them, if any, without a step number
  std::string call;
  std::string after;  // of syncs: "upload", "download" or "kernel", whichever was launched last
  std::optional<models::Direction> direction;  // of copies
  std::vector<std::uint32_t> streams;
  std::uint64_t count = 0;
  std::uint64_t smallest_bytes = 0;
  std::uint64_t largest_bytes = 0;
};
// "150 uploads of 32 MiB by cudaMemcpyAsync in "load", stream 13". It holds names from the trace, unescaped.
std::string describe(const ProgramPlace& place);

// One change, made on its own to the recorded program or its machine.
struct Suggestion {
  Remedy remedy = Remedy::pin;
  std::string title;                  // what to do, in a few words
  std::vector<ProgramPlace> places;   // where; empty for a change to the machine
  std::string caveat;                 // what must hold for the gain to be had; may be empty
  bool assumes_independence = false;  // the caveat is about data dependencies, which no trace shows
  predict::Prediction prediction;     // its time and speed-up, with their ranges

  Nanoseconds gain() const { return prediction.baseline - prediction.predicted; }
};

struct Advice {
  // With infinite bandwidth on all links. It also holds the recording's own times, and its warnings.
  predict::Prediction ceiling;
  std::vector<Suggestion> suggestions;  // the greatest gain first; empty if nothing helps
  Nanoseconds noise{};                  // how much runs of this program differ; no smaller gain is suggested
  std::size_t tried = 0;                // changes that were replayed, suggested or not
  std::vector<std::string> untried;     // sentences on changes that may well help, but that the trace cannot price
};

// Advice::ceiling alone, with the changes of `job`, which must leave the machine's links as they are.
predict::Prediction predict_ceiling(const predict::Predictor& predictor, const what_if::WhatIf& job);

// Replays a bounded number of rewritten programs and changed machines. `from` is as for predict().
Advice advise(const traces::Trace& trace, const program::Window& window, const std::optional<models::System>& from);
Advice advise(const predict::Predictor& predictor);

}  // namespace linkcast::advise
