#pragma once

#include "sim/analysis/breakdown.hpp"
#include "sim/analysis/data_stalls.hpp"
#include "sim/analysis/link_use.hpp"
#include "sim/analysis/steps.hpp"
#include "sim/analysis/verdict.hpp"
#include "sim/predict/predict.hpp"
#include "sim/program/summary.hpp"
#include "sim/replay/replayer.hpp"

namespace linkcast::analysis {

// Where the time of a recorded or a predicted run went. Times count from the start of the window.
struct Analysis {
  struct OfGpu {
    std::uint32_t device = 0;
    Breakdown time;
  };

  std::optional<std::string> change;  // the what-if in a few words; nothing for the recorded run
  program::Summary summary;           // with this run's times in place of the recorded ones
  replay::SimulatedRun run;           // ops sorted by start; a recorded run's calls stay in the trace
  RunVerdict verdict;
  Breakdown time;  // of all GPUs, merged into one timeline
  std::vector<OfGpu> gpus;
  std::vector<LinkLoad> links;
  std::vector<MeasuredLink> measured_links;  // of the recorded run only
  std::vector<HostKernel> host_kernels;
  std::vector<CopyClass> copies;
  Steps steps;
  CriticalPath path;
  std::optional<DataStalls> stalls;  // simulated, like the verdict
};

// An analysis, with the prediction if it is of a what-if.
struct AnalyzedRun {
  Analysis analysis;
  std::optional<predict::Prediction> prediction;
};

// Analyses the recorded run and any number of what-ifs, on one work graph. It keeps a reference to `replayer`.
class Analyzer {
 public:
  explicit Analyzer(const replay::Replayer& replayer);

  Analysis recorded() const;
  // Analyses the simulated run whose length predict() reports as `predicted`.
  Analysis predicted(const what_if::WhatIf& what_if) const;

 private:
  CriticalPath path_on(const models::System& target, const what_if::WhatIf& what_if,
                       const replay::CopyModel& copies) const;
  RunVerdict judge(models::System target, const what_if::WhatIf& what_if, const replay::CopyModel& copies,
                   const CriticalPath& critical) const;
  void add_stalls(const models::System& target, const what_if::WhatIf& what_if, const replay::CopyModel& copies,
                  Analysis& analysis) const;
  void describe_run(const replay::Retiming& change, const replay::KernelTimes& kernels, const what_if::WhatIf& what_if,
                    Analysis& analysis) const;

  const program::Program& program_;
  const replay::RecordingSystem& source_;
  const replay::Replayer& replayer_;
  PathFinder paths_;
};

// Analyses the run under `what_if`, or the recorded run without one. `from` is the recording machine, if it is known.
Analysis analyze(const traces::Trace& trace, const program::Window& window, const std::optional<models::System>& from,
                 const std::optional<what_if::WhatIf>& what_if = {});

}  // namespace linkcast::analysis
