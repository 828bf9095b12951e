#include "tests/fuzz/readers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "models/importers/import.hpp"
#include "models/yaml/catalog.hpp"
#include "models/yaml/setting.hpp"
#include "models/yaml/system_file.hpp"
#include "sim/library/spark_jobs.hpp"
#include "sim/placement/baselines.hpp"
#include "sim/placement/execution.hpp"
#include "sim/placement/pycompss.hpp"
#include "sim/placement/recorded_replay.hpp"
#include "sim/placement/task_changes.hpp"
#include "sim/placement/wfcommons.hpp"
#include "sim/report/analysis.hpp"
#include "sim/report/json.hpp"
#include "sim/report/locality.hpp"
#include "sim/report/placed_graph.hpp"
#include "sim/report/spark.hpp"
#include "sim/report/systems.hpp"
#include "sim/report/text.hpp"
#include "tests/fuzz/containers.hpp"
#include "tests/support/scratch_folder.hpp"
#include "traces/input_file.hpp"
#include "traces/load.hpp"

namespace linkcast::fuzz {
namespace {

void require(bool holds, const std::string& complaint) {
  if (!holds) throw std::logic_error(complaint);
}

// A library's exception may be of the same type as ours, but not of this form.
bool refused(const std::runtime_error& error, const std::string& path) {
  const std::string message = error.what();
  require(message.starts_with(path) && message.find("; ") != std::string::npos, "no file or remedy in: " + message);
  return false;
}

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) {
    require(::write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes), "cannot fill a memfd");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { ::close(descriptor_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_ = ::memfd_create("input", MFD_CLOEXEC);
};

void simulate(const traces::Trace& trace, const program::Window& window, const std::optional<models::System>& from,
              const what_if::WhatIf& what_if) {
  const analysis::Analysis analysis = analysis::analyze(trace, window, from);
  const predict::Prediction prediction = predict::predict(trace, window, from, what_if);
  program::find_phases(trace, window);
  require(analysis.summary.span >= Nanoseconds(0) && prediction.low >= Nanoseconds(0), "a time is negative");
  require(prediction.low <= prediction.predicted && prediction.predicted <= prediction.high, "outside its own range");
  require(analysis.path.by_cause.total() == analysis.summary.span, "the critical path does not add up");
  report::to_text(program::ByPhase<analysis::AnalyzedRun>{{analysis}});
  report::to_json_text(program::ByPhase<analysis::AnalyzedRun>{{analysis}});
  report::to_text(program::ByPhase<std::vector<predict::Prediction>>{{prediction}});
  report::to_json_text(prediction);
}

bool open_path(const std::string& path) {
  std::optional<traces::Trace> trace;
  try {
    trace = traces::load_trace({path});
  } catch (const traces::TraceError& error) {
    return refused(error, path);
  }
  // One prediction for each input keeps the fuzzer quick, so the trace itself picks the options.
  const std::size_t choice = trace->ops.size() + trace->calls.size();
  const auto range = std::ranges::find(trace->ranges, traces::RangeKind::annotation, &traces::Range::kind);
  const bool whole = range == trace->ranges.end() || trace->ranges.size() % 2 == 0;
  simulate(*trace, whole ? program::default_window(*trace) : program::range_window(*trace, trace->names[range->name]),
           std::nullopt, {.bandwidth_scale = choice % 2 == 0 ? 0.25 : 4, .pinned = choice % 3 == 0});
  return true;
}

bool feed_file(std::string_view input) { return open_path(MemoryFile(input).path()); }

bool feed_lct(std::string_view input) { return feed_file(input.starts_with("\x89LCT") ? input : frame_lct(input)); }

// SQLite opens a file by its real name, and a memfd has none.
bool feed_nsight(std::string_view input) {
  const testing::ScratchFolder folder;
  return open_path(folder.write("input", input.starts_with("SQLite") ? input : build_database(input)));
}

// Unless the input is packed already, its first three bytes say how to pack the rest: with gzip or zstd, where to start
// a second member, and how much to cut off the end.
bool feed_packed(std::string_view input) {
  const auto is_packed = [](std::string_view bytes) { return bytes.find_first_of("\x1f(PQRSTUVWXYZ[\\]^_") == 0; };
  if (input.size() < 3 || is_packed(input)) return feed_file(input);
  const auto option = [&](int position) { return static_cast<unsigned char>(input[position]); };
  const auto pack = option(0) % 2 == 0 ? pack_gzip : pack_zstd;
  const std::string_view content = input.substr(3);
  const std::size_t split = content.size() * option(1) / 256;
  std::string packed = pack(content.substr(0, split)) + pack(content.substr(split));
  packed.resize(packed.size() - std::min<std::size_t>(option(2), packed.size()));

  const MemoryFile file(packed);
  if (option(2) == 0 && !is_packed(content)) {
    require(traces::InputFile(file.path()).peek(content.size() + 1) == content, "unpacking changed the content");
  }
  return open_path(file.path());
}

const traces::Trace& copies_of_each_kind() {
  static const traces::Trace trace = traces::load_trace({MemoryFile(R"json([
    {"ph": "X", "cat": "gpu_memcpy", "name": "HtoD Pinned", "ts": 1, "dur": 90, "args": {"stream": 1, "bytes": 900000}},
    {"ph": "X", "cat": "gpu_memcpy", "name": "DtoH Pinned", "ts": 9, "dur": 90, "args": {"stream": 2, "bytes": 900000}},
    {"ph": "X", "cat": "gpu_memcpy", "name": "HtoD Pageable", "ts": 92, "dur": 9, "args": {"stream": 1, "bytes": 4096}},
    {"ph": "X", "cat": "gpu_memcpy", "name": "DtoH Pageable", "ts": 100, "dur": 2, "args": {"stream": 2, "bytes": 4}}
  ])json")
                                                             .path()});
  return trace;
}

bool feed_system(std::string_view input) {
  const std::string name = "no such folder/input.yaml";
  models::System system;
  try {
    // The fuzzer is not to wander through this machine's files.
    const yaml::Setting root = yaml::parse_yaml(input, name);
    const yaml::Setting* base = root.find("extends");
    if (base != nullptr && base->text().find_first_of("/.") != std::string::npos) return false;
    system = yaml::parse_system(input, name);
  } catch (const std::runtime_error& error) {
    return refused(error, name);
  }
  yaml::parse_system(yaml::to_yaml(system), name);
  report::to_json_text(std::span(&system, 1));
  const traces::Trace& trace = copies_of_each_kind();
  simulate(trace, program::default_window(trace), std::nullopt, {.to = system});
  simulate(trace, program::default_window(trace), system, {.bandwidth_scale = 0.25});
  return true;
}

// A form feed starts another file. Whatever is imported must open again as a system.
bool feed_import(std::string_view input) {
  const std::string name = "input";
  std::vector<importers::Report> reports;
  models::System system;
  try {
    for (std::size_t start = 0, end = 0; start <= input.size(); start = end + 1) {
      end = std::min(input.find('\f', start), input.size());
      std::ranges::move(importers::parse_reports(input.substr(start, end - start), name), std::back_inserter(reports));
    }
    system = importers::import_system(reports, std::nullopt).system;
  } catch (const std::runtime_error& error) {
    return refused(error, name);
  }
  const traces::Trace& trace = copies_of_each_kind();
  simulate(trace, program::default_window(trace), std::nullopt,
           {.to = yaml::parse_system(yaml::to_yaml(system), name)});
  return true;
}

bool feed_footprints(std::string_view input) {
  const MemoryFile file(input);
  locality::Locality result;
  try {
    result = locality::compare_orders(locality::read_footprints(file.path()), {});
  } catch (const InputError& error) {
    return refused(error, file.path());
  }
  for (const locality::NamedOrder& order : result.orders) {
    require(std::ranges::is_permutation(order.blocks, result.orders.front().blocks), "an order lacks a block");
    require(order.bytes_read <= result.host_bytes_read, "the cache adds traffic");
  }
  report::to_text(result);
  return true;
}

bool feed_spark(std::string_view input) {
  const MemoryFile file(input);
  std::optional<spark::JobReplay> job;
  try {
    job.emplace(library::open_spark_job(file.path(), ""));
  } catch (const InputError& error) {
    return refused(error, file.path());
  }
  const spark::JobPrediction prediction = spark::predict_job(*job, {.executors = 3, .storage_speed = 2});
  require(prediction.low <= prediction.predicted && prediction.predicted <= prediction.high, "outside its own range");
  report::to_text(prediction);
  report::to_json_text(spark::analyze_job(*job));
  return true;
}

bool replay_workflow(placement::TaskGraph graph) {
  static const placement::Platform platform(yaml::load_system("pcie4-x16"), {.cores = 2});
  try {
    placement::replay_recording(graph);
    report::describe_recording(graph.recording);
    graph = placement::with_block_scale(graph, graph.tasks.size() % 2 == 0 ? 2 : 0.5);
  } catch (const InputError&) {
    return false;  // over a limit
  } catch (const UnanswerableError&) {
    return false;
  }
  require(graph.order.size() == graph.tasks.size(), "the tasks wait for each other");
  const placement::PlacementProblem problem(graph, platform);
  require(placement::execute(problem, placement::heft(problem)).time > Nanoseconds(0), "the run takes no time");
  return true;
}

bool feed_wfcommons(std::string_view input) {
  const std::string name = "input";
  placement::TaskGraph graph;
  try {
    graph = placement::parse_wfcommons(input, name);
  } catch (const std::runtime_error& error) {
    return refused(error, name);
  }
  return replay_workflow(std::move(graph));
}

// The graph, the trace and the names, with form feeds between them.
bool feed_pycompss(std::string_view input) {
  const auto next_file = [&input] {
    const std::string_view bytes = input.substr(0, input.find('\f'));
    input.remove_prefix(std::min(bytes.size() + 1, input.size()));
    return bytes;
  };
  const MemoryFile dot(next_file());
  const MemoryFile trace(next_file());
  const MemoryFile names(next_file());
  placement::TaskGraph graph;
  try {
    graph = placement::read_compss_run({dot.path(), trace.path(), names.path()});
  } catch (const std::runtime_error& error) {
    return refused(error, "/proc/self/fd/");
  }
  return replay_workflow(std::move(graph));
}

constexpr Reader readers[] = {
    {"pytorch", false, feed_file},      {"nsight", false, feed_nsight},
    {"xplane", true, feed_file},        {"lct", true, feed_lct},
    {"packed", false, feed_packed},     {"system", false, feed_system},
    {"import", false, feed_import},     {"footprints", false, feed_footprints},
    {"spark", false, feed_spark},       {"wfcommons", false, feed_wfcommons},
    {"pycompss", false, feed_pycompss},
};

}  // namespace

const Reader& find_reader(std::string_view name) {
  const auto* const reader = std::ranges::find(readers, name, &Reader::name);
  require(reader != std::end(readers), "no reader is named '" + std::string(name) + "'");
  return *reader;
}

}  // namespace linkcast::fuzz
