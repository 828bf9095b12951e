#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/predict/predict.hpp"
#include "sim/replay/simulated_run.hpp"
#include "sim/report/perfetto_writer.hpp"

namespace linkcast::report {

// Runs of one trace as a timeline for Perfetto: a process for each, and all of them starting at 0.
class TimelineFile {
 public:
  TimelineFile(traces::OutputFile& file, const traces::Trace& trace);

  void add_recorded(const program::Window& window);
  void add_predicted(const replay::SimulatedRun& run, const what_if::WhatIf& what_if,
                     const predict::Prediction& prediction);
  void finish() { writer_.flush(); }

 private:
  using Timed = replay::SimulatedRun::Timed;
  using Slices = std::vector<PerfettoWriter::Slice>;

  struct Run {
    const traces::Trace& trace;
    PerfettoWriter::Track process = 0;
    std::string_view origin;  // ends the name of every row, which Perfetto can show apart from its process
    models::PerDirection<std::optional<models::Method>> methods;  // where a what-if sets that of host copies
  };

  Run add_run(const traces::Trace& trace, std::string_view name, std::string_view origin, Nanoseconds length);
  void add_streams(const Run& run, std::span<const Timed> ops);
  void add_link_use(const Run& run, std::span<const Timed> ops);
  void add_calls(const Run& run, std::span<const Timed> calls);
  void add_ranges(const Run& run, Interval span);
  void add_thread_rows(const Run& run, std::string_view what, std::vector<Slices> by_thread);

  const traces::Trace& trace_;
  PerfettoWriter writer_;
};

}  // namespace linkcast::report
