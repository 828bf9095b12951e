#pragma once

#include <vector>

#include "sim/infer/hypothesis.hpp"
#include "sim/program/program.hpp"

namespace linkcast::infer {

struct InferredWait {
  Index step = 0;
  Index op = none;      // what is waited for
  Index stream = none;  // for a stream wait, the stream that waits

  bool operator==(const InferredWait&) const = default;
};

// Finds what each wait and sync was for, where the trace does not say. They are in order, without those that nothing
// fits.
//
// Programs repeat themselves, so all waits at one place in the program are explained by one rule: "stream S waits for
// the n-th latest event recorded on stream T". A rule is ruled out if the waiter ever went on before that work ended.
// Of the rest, the best is the one that most often explains when the waiter did go on. If none ever does, the wait had
// slack, and the start of the trace tells the depth of the pipeline: the first wait is for the first record.
std::vector<InferredWait> infer_waits(const program::Program& program, Hypothesis hypothesis);

}  // namespace linkcast::infer
