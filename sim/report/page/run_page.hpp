#pragma once

#include <string>
#include <vector>

#include "sim/advise/advice.hpp"
#include "sim/analysis/analysis.hpp"
#include "sim/choice/recommendation.hpp"
#include "sim/program/phases.hpp"
#include "sim/report/page/bandwidth_section.hpp"

namespace linkcast::report {

// The timelines on the page of a run. An analysis holds every op of its run, so each is drawn as it arrives and need
// not be kept.
class RunTimelines {
 public:
  // More than these do not fit on a screen together, and would each get too small a share of the page's size.
  static constexpr std::size_t most_predicted = 5;

  // Of the page's `predictions`, only `with_timeline` can be drawn. It keeps a reference to `trace`.
  RunTimelines(const traces::Trace& trace, std::size_t predictions, std::size_t with_timeline);

  // Add the recorded run first, and then this many predicted ones.
  std::size_t predicted_runs() const { return std::min(with_timeline_, most_predicted); }
  void add(const analysis::Analysis& analysis);

  Html timelines() const;
  Html breakdown_table() const;

 private:
  struct DrawnRun {
    Html name;
    Nanoseconds length{};
    analysis::Breakdown time;
  };

  const traces::Trace& trace_;
  std::size_t predictions_;
  std::size_t with_timeline_;
  Html rows_;
  std::vector<DrawnRun> runs_;
};

// What the page of a steady phase says of the run around it.
struct WholeRun {
  program::Phases phases;
  analysis::RunVerdict verdict;
};

struct ChangedVerdict {
  std::string changes;
  analysis::RunVerdict verdict;
};

// The other results that the page shows.
struct RunResults {
  analysis::Analysis recorded;
  std::optional<ChangedVerdict> once_changed;    // if all what-ifs make some change to the job
  predict::Prediction unchanged;                 // for no what-if, without a range
  predict::Prediction ceiling;                   // for an infinitely fast link
  std::string shared_changes;                    // of all what-ifs, in words; the ceiling and the curves have them too
  std::vector<predict::Prediction> predictions;  // at least one
  advise::Advice advice;
  std::vector<BandwidthStudy> bandwidth;  // the host link's first
  choice::Recommendation recommendation;
  double gain_from_faster_cpu = 0;  // the share of the recommended run that host code twice as fast would save
  std::size_t recorded_gpus = 1;    // with those of ranks that have no trace
  bool exchanges = false;           // whether they send each other data
  std::optional<WholeRun> whole_run;
};

// `name` is the page's title.
std::string run_page(std::string_view name, const traces::Trace& trace, const program::Window& window,
                     const RunResults& results, const RunTimelines& timelines);

}  // namespace linkcast::report
