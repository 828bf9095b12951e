#pragma once

#include <memory>

#include "sim/program/gradient_exchange.hpp"
#include "sim/replay/recorded_work.hpp"
#include "sim/what_if/what_if.hpp"

// `--ranks` on a recording of one GPU replays another recording: the same with DDP's gradient exchange added.

namespace linkcast::replay {

// All that such a recording depends on. The number of ranks is not part of it.
struct ExchangePlan {
  bool exchanges = false;  // false for one rank
  std::optional<std::uint64_t> gradient_bytes;
  std::optional<std::uint64_t> bucket_bytes;
  bool no_sync = true;
  const models::Gpu* gpu = nullptr;  // that copies the gradients, if it is known
  double own_work = 1;               // multiplies the time of DDP's own calls and copies

  bool operator==(const ExchangePlan&) const = default;
};

// What was added to a recording.
struct DataParallel {
  ExchangePlan plan;
  program::Training training;
  std::uint64_t gradient_bytes = 0;
  std::size_t buckets = 0;  // the most in one pass
  program::GradientExchange exchange;
};

// Nothing if the what-if adds no exchange. Throws UnanswerableError if it describes one that cannot be added.
std::optional<ExchangePlan> plan_exchange(const Recording& recording, const what_if::WhatIf& what_if, double own_work);

// Throws UnanswerableError if neither the trace nor the plan gives the gradients' size.
std::unique_ptr<const Recording> with_exchange(const Recording& recording, const ExchangePlan& plan);

// These give the added calls and copies their times. They change nothing of any other recording.
graph::BuiltGraph with_exchange_calls(const Recording& recording, graph::BuiltGraph built);
void time_exchange_copies(const Recording& recording, std::span<engine::Task> tasks);  // by op

}  // namespace linkcast::replay
