#pragma once

#include "sim/program/backward_passes.hpp"

namespace linkcast::program {

// The defaults of PyTorch's DistributedDataParallel, from its reducer.hpp. A given cap holds for the first bucket too.
inline constexpr std::uint64_t ddp_bucket_bytes = std::uint64_t{25} << 20;
inline constexpr std::uint64_t ddp_first_bucket_bytes = std::uint64_t{1} << 20;

// Gradients that one all-reduce exchanges.
struct Bucket {
  Index after = 0;  // the op that completes the last of them
  std::uint64_t bytes = 0;
  double tensors = 0;
};

// As DDP groups them from its second step on: in the order in which they are complete, and apart by type. A bucket
// closes with the gradient that takes it to the cap or beyond.
std::vector<Bucket> fill_buckets(const BackwardPass& pass, std::uint64_t model_bytes, std::optional<std::uint64_t> cap);

// A recording of one GPU as the only rank of a data-parallel job. For each bucket, the backward pass copies its
// gradients in and starts an all-reduce on another stream. At its end it waits for each in turn, and copies them back.
// The added calls and ops take no time in the trace, so the others keep theirs.
struct GradientExchange {
  struct Added {
    Index op = 0;  // into `trace`
    double tensors = 0;
  };

  // `passes` has the buckets of each backward pass that exchanges.
  GradientExchange(const traces::Trace& recorded, std::span<const std::vector<Bucket>> passes);

  traces::Trace trace;
  std::vector<Added> added;
};

}  // namespace linkcast::program
