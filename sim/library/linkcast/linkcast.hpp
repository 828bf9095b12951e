#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

// The linkcast library: each command that needs no GPU, as a call. It needs C++17, and prints nothing. The manual is
// docs/reference/cpp.md. Later releases add to this header, and take nothing away.
//
// Options are text, as you would type them, and an empty one is not given. A result has its main figures as fields,
// and all of them in `json`, which is what the command prints with --json.

namespace linkcast {
inline namespace v1 {

// Any call may throw this. The message is the command line's: the cause, then the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file, an option or a value cannot be used.
class BadInput : public Error {
 public:
  using Error::Error;
};

// The input is valid, but the recording or the machine cannot answer the question, as when a job needs more GPUs than
// the target has. A program that asks many questions can skip this one and go on.
class Unanswerable : public Error {
 public:
  using Error::Error;
};

// The what-if options of `linkcast predict`, named as in a scenario file, with their values as you would type them:
// {{"to", "gh200"}, {"extra_latency", "2us"}, {"pinned", "on"}}. "scenario" names a scenario file, and "pick" one
// scenario in it.
using Changes = std::map<std::string, std::string>;

// How often each named thing was lost or guessed.
using WarningCounts = std::map<std::string, std::uint64_t>;

// Called by one thread at a time. To stop the work, throw: the exception reaches the caller unchanged.
using ProgressHandler = std::function<void(std::size_t done, std::size_t all)>;

// ---- Recorded runs ----

// The options of `linkcast predict` that describe the recording.
struct RunOptions {
  std::string from{};      // the recording machine: a shipped name or a YAML file
  std::string range{};     // only the range of this name
  std::string counters{};  // kernels' accesses to host memory, as a CSV file of Nsight Compute
  // Price lists, for predict(), sweep() and report(): CSV files of system,price_per_hour, or SkyPilot's vms.csv.
  std::vector<std::string> prices{};
  std::vector<std::string> regions{};  // only their offers count; by default, the cheapest anywhere
  bool spot = false;                   // take spot prices where there are any
};

struct PredictedRun {
  std::chrono::nanoseconds measured{};   // the recorded window
  std::chrono::nanoseconds replayed{};   // the control: the recording replayed as it was
  std::chrono::nanoseconds baseline{};   // the unchanged machine without a profiler
  std::chrono::nanoseconds predicted{};  // the changed machine without a profiler
  std::chrono::nanoseconds low{};        // the ends of the prediction's 90% range
  std::chrono::nanoseconds high{};
  double speedup = 1;                    // baseline over predicted
  std::vector<std::string> assumptions;  // the assumed figures that the result depends on
  WarningCounts warnings;
  std::string json;
  double speedup_low = 1;  // the ends of the speed-up's own range
  double speedup_high = 1;
  std::optional<std::chrono::nanoseconds> step{};  // of the program's main loop, if it has one
  std::optional<double> price_per_run{};           // for all the job's machines, if the list has their price
  std::optional<double> price_per_1000_steps{};
};

struct AnalyzedRun {
  std::chrono::nanoseconds span{};  // the next three add up to this
  std::chrono::nanoseconds compute{};
  std::chrono::nanoseconds exposed_transfer{};  // only the host link is busy
  std::chrono::nanoseconds idle{};
  std::uint64_t h2d_bytes = 0;
  std::uint64_t d2h_bytes = 0;
  std::string bound_by;                      // link, gpu, host or loader
  std::string verdict;                       // one sentence for people
  std::chrono::nanoseconds infinite_link{};  // the simulated time with no limit on any link's bandwidth
  std::optional<PredictedRun> prediction;    // if a what-if was analyzed
  WarningCounts warnings;
  std::string json;
};

struct AdvisedRun {
  struct Suggestion {
    std::string remedy;               // such as pin, overlap or faster_link
    std::string title;                // what to do, in a few words
    std::vector<std::string> places;  // where in the program; none for a change to the machine
    std::string caveat;               // what must hold for the gain to be had; may be empty
    PredictedRun prediction;
  };

  std::vector<Suggestion> suggestions;  // the greatest gain first
  std::vector<std::string> untried;     // changes that may help, but whose gain the trace cannot show
  PredictedRun ceiling;                 // with an infinitely fast link
  std::chrono::nanoseconds noise{};     // how much runs differ; no smaller gain is suggested
  WarningCounts warnings;
  std::string json;
};

struct GridOptions {
  Changes fixed{};          // what all points share
  std::string target{};     // find the least bandwidth on which the run takes no longer than this
  std::string shard{};      // I/N: only that part of the grid. Save its `json` for merge_shards()
  bool all_ranges = false;  // otherwise only the first and last points get a range
  std::size_t threads = 0;  // 0 for one on each core
  ProgressHandler progress{};
};

struct SweptGrid {
  struct Point {
    std::vector<std::string> values;  // one for each factor
    std::chrono::nanoseconds predicted{};
    std::optional<std::chrono::nanoseconds> low;  // the ends of its range, if it has one
    std::optional<std::chrono::nanoseconds> high;
    std::string error;                      // why this point cannot be simulated; it then has no time
    std::optional<double> price_per_run{};  // with the machine's own GPU
  };
  struct Effect {
    std::vector<std::string> factors;  // one, or two that interact
    double share = 0;                  // of the variance of log(time)
  };

  std::vector<std::string> factors;
  std::vector<Point> points;    // as by nested loops, with the last factor innermost
  std::vector<Effect> ranking;  // the largest share first
  std::vector<std::string> assumptions;
  WarningCounts warnings;
  std::string json;
  std::string csv;  // one shard of several has no ranking, table or plot
  std::string svg;
};

struct WebPage {
  std::string html;  // a whole file, which needs no other
  WarningCounts warnings;
};

// The options of `linkcast compare`.
struct ComparisonOptions {
  std::vector<std::string> names{};        // one for each run
  std::vector<std::string> batch_sizes{};  // one for all runs, or one for each
  std::string per{};                       // step or run
  std::string max_slowdown{};              // such as 5%
  std::vector<Changes> what_ifs{};         // each run's gain from each is predicted
  bool quick = false;                      // leave out the gains' ranges
};

struct ComparedRuns {
  struct Run {
    std::string name;
    std::chrono::nanoseconds time{};               // of the whole run
    std::optional<std::chrono::nanoseconds> step;  // if it has steps
    double gpu_idle = 0;                           // as a share of the time
    double slowdown = 0;                           // against the first run; negative if it is faster
    double slowdown_low = 0;                       // the ends of its 95% range
    double slowdown_high = 0;
    std::vector<std::optional<double>> speedups;  // by what-if; nothing where it does not apply to the run
    WarningCounts warnings;
  };

  std::vector<Run> runs;
  bool passed = true;  // false if a run is slower than max_slowdown allows
  std::string text;    // the command's tables
  std::string json;
  std::string csv;
  std::string svg;
  std::string html;
};

class RecordedRun;
// Separate runs side by side. The first is the baseline.
[[nodiscard]] ComparedRuns compare_runs(const std::vector<RecordedRun>& runs, const ComparisonOptions& options = {});

// One run, read once. Copies share it, and any number of threads may ask it questions at once.
class RecordedRun {
 public:
  // Several traces, or a folder, are the processes of one run.
  explicit RecordedRun(const std::vector<std::string>& traces, const RunOptions& options = {});
  RecordedRun(const RecordedRun&) = default;  // also in place of a move, so that none is ever empty
  RecordedRun& operator=(const RecordedRun&) = default;

  [[nodiscard]] PredictedRun predict(const Changes& changes = {}) const;
  // One replay in place of dozens. There is no range: `low` and `high` are zero.
  [[nodiscard]] PredictedRun predict_quickly(const Changes& changes = {}) const;
  // Faster than one predict() after another. A scenario file gives a result for each of its scenarios.
  [[nodiscard]] std::vector<PredictedRun> predict_each(const std::vector<Changes>& what_ifs) const;

  // Of the recorded run or, with changes, of the predicted one.
  [[nodiscard]] AnalyzedRun analyze(const Changes& changes = {}) const;
  [[nodiscard]] AdvisedRun advise() const;
  // Each of `vary` is NAME=VALUES, such as "bandwidth=8GB/s..900GB/s:20".
  [[nodiscard]] SweptGrid sweep(const std::vector<std::string>& vary, const GridOptions& options = {}) const;
  // Without what-ifs, the run is predicted on the shipped systems that have a price, or else on a few common ones.
  [[nodiscard]] WebPage report(const std::vector<Changes>& what_ifs = {}) const;
  // The recommended machine must meet `target`, which is a time such as "2min" or "150ms/step".
  [[nodiscard]] WebPage report(const std::vector<Changes>& what_ifs, const std::string& target) const;
  // Writes a .pftrace file for Perfetto: the recorded run, and a predicted one for each what-if.
  WarningCounts write_timeline(const std::string& output, const std::vector<Changes>& what_ifs = {}) const;

 private:
  friend ComparedRuns compare_runs(const std::vector<RecordedRun>& runs, const ComparisonOptions& options);

  struct State;
  std::shared_ptr<const State> state_;
};

// Joins the JSON files of all shards of one sweep.
[[nodiscard]] SweptGrid merge_shards(const std::vector<std::string>& files);

// Writes the traces of one run, in any formats, as one .lct file.
WarningCounts convert_traces(const std::vector<std::string>& traces, const std::string& output);

// Each file holds the output of `linkcast validate --json`.
[[nodiscard]] WebPage report_validations(const std::vector<std::string>& files);

// ---- Systems ----
// Wherever a system is asked for, give a shipped name or a YAML file.

struct DescribedSystem {
  std::string name;
  std::string description;
  std::size_t gpus = 0;
  std::string link;                 // the host link's name
  double h2d_bytes_per_second = 0;  // of large pinned copies
  double d2h_bytes_per_second = 0;
  std::string yaml;  // its system file
  std::string json;
};

// Sorted by name.
[[nodiscard]] std::vector<DescribedSystem> shipped_systems();
[[nodiscard]] DescribedSystem describe_system(const std::string& system);
[[nodiscard]] WebPage report_system(const std::string& system);

struct ImportedSystem {
  DescribedSystem system;
  std::string base;     // the system that supplied what the files lack
  std::string summary;  // for people: what was taken, ignored and left to the base
};

// Makes a system from files or folders with the output of nvbandwidth, nccl-tests and the like. The default base is
// the shipped system with the most similar host link.
[[nodiscard]] ImportedSystem import_system(const std::vector<std::string>& files, const std::string& name,
                                           const std::string& base = {});

// The options of `linkcast cost`. It needs the first two.
struct TransferOptions {
  std::string op{};     // h2d, d2h, p2p, or a collective such as all_reduce
  std::string bytes{};  // such as 64MiB
  std::string gpus{};
  std::string gpu{};
  std::string peer{};
  std::string method{};
  std::string data_on{};
  std::string access_size{};
  std::string nvlink{};
  std::string gpudirect_rdma{};
  bool both_ways = false;
};

struct TransferCost {
  std::chrono::nanoseconds time{};  // of the slowest, if several run at once
  std::chrono::nanoseconds low{};
  std::chrono::nanoseconds high{};
  double bytes_per_second = 0;
  std::string limited_by;  // the link that matters most, or host or latency
  std::string origin;      // the weakest among the figures used: measured, published or assumed
  std::vector<std::string> assumptions;
  std::string json;
};

[[nodiscard]] TransferCost cost(const std::string& system, const TransferOptions& transfer);

struct CheckedCollectives {
  double mean_error = 0;             // of the errors' magnitudes, as a share of the measured times
  std::vector<std::string> ignored;  // tables that could not be used, and why
  std::string json;
};

// Compares a system's collectives with the output of nccl-tests, as `linkcast cost --against` does. Of the options,
// only nvlink and gpudirect_rdma apply.
[[nodiscard]] CheckedCollectives check_collectives(const std::string& system, const std::vector<std::string>& files,
                                                   const TransferOptions& options = {});

// ---- Task graphs ----
// A graph is a DOT or YAML file, or a generator: lu, wavefront, matmul or kmeans.

// The options of `linkcast place`, with _ for -: {{"system", "dgx-h100"}, {"gpu_memory", "64MiB"}}.
using PlacementOptions = std::map<std::string, std::string>;

struct PlacedTasks {
  std::chrono::nanoseconds predicted{};
  std::uint64_t bytes = 0;                        // of all copies
  std::map<std::string, std::string> processors;  // by task
  std::string verdict;                            // one sentence on what limits the run
  std::vector<std::string> assumptions;
  std::string dot;  // the graph with its mapping
  std::string json;
};

// The results of both `linkcast place` and `linkcast analyze`.
[[nodiscard]] PlacedTasks place(const std::string& graph, const PlacementOptions& options);
[[nodiscard]] WebPage report_placement(const std::string& graph, const PlacementOptions& options);
// Places the graph anew at each point. With `threads` 0, there is one on each core.
[[nodiscard]] SweptGrid sweep_placements(const std::string& graph, const std::vector<std::string>& vary,
                                         const PlacementOptions& fixed, std::size_t threads = 0,
                                         const ProgressHandler& progress = {});

}  // namespace v1
}  // namespace linkcast
