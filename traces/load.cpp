#include "traces/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "models/base/progress.hpp"
#include "models/base/text.hpp"
#include "traces/foreign.hpp"
#include "traces/importers/nsight.hpp"
#include "traces/importers/pytorch.hpp"
#include "traces/importers/xplane.hpp"
#include "traces/input_file.hpp"
#include "traces/lct_reader.hpp"
#include "traces/many_files.hpp"
#include "traces/one_run.hpp"
#include "traces/ranks/rank_numbers.hpp"
#include "traces/trace_builder.hpp"
#include "traces/trace_folder.hpp"
#include "traces/trace_format.hpp"

namespace linkcast::traces {
namespace {

namespace fs = std::filesystem;

Trace read_files(const std::vector<std::string>& files) {
  TraceBuilder builder;
  read_in_order(
      files, [&](std::size_t /*file*/) -> RecordSink& { return builder; },
      [&](std::size_t /*file*/) { builder.next_file(); });
  return std::move(builder).finish();
}

bool can_be_read_again(const std::string& path) {
  std::error_code missing;
  return path != "-" && fs::is_regular_file(path, missing);
}

// A pipe counts as empty.
std::uint64_t bytes_on_disk(const std::vector<std::string>& files) {
  std::uint64_t bytes = 0;
  for (const std::string& path : files) {
    std::error_code unknown;
    if (const std::uintmax_t size = fs::file_size(path, unknown); !unknown) bytes += size;
  }
  return bytes;
}

// Nearly always all the files are of one run, and are read only once.
Trace read_one_run(const std::vector<std::string>& files) {
  std::optional<TraceBuilder> builder(std::in_place);
  const RunFiles run = find_one_run(files, &*builder);
  if (!run.left_out.empty()) {
    builder.reset();
    if (!std::ranges::all_of(run.files, can_be_read_again)) {
      throw TraceError(
          fmt::format("{}: it repeats another file, or is of another profiling cycle; leave it out", run.left_out[0]));
    }
  }
  Trace trace = builder ? std::move(*builder).finish() : read_files(run.files);
  run.settle_doubt(trace);
  if (!run.left_out.empty()) {
    warn_of_case(trace, warning::files_left_out, run.left_out.size(),
                 printable(run.left_out[0]) + (run.left_out.size() > 1 ? " and others" : ""));
  }
  return trace;
}

}  // namespace

std::vector<std::string> trace_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const std::vector<std::string> found = fs::is_directory(path, ignored) ? traces_in(path) : std::vector{path};
    files.insert(files.end(), found.begin(), found.end());
  }
  std::set<fs::path> seen;
  for (const std::string& file : files) {
    std::error_code missing;
    if (const fs::path real = fs::canonical(file, missing); !missing && !seen.insert(real).second) {
      throw TraceError(fmt::format("{}: given twice; give each trace once", file));
    }
  }
  return files;
}

std::vector<std::string> files_of_one_run(const std::vector<std::string>& files) {
  if (files.size() == 1 || !std::ranges::all_of(files, can_be_read_again)) return files;
  const RunFiles run = find_one_run(files, nullptr);
  if (!run.doubt.empty()) run.settle_doubt(read_files(run.files));
  return run.files;
}

void read_records(const std::string& path, RecordSink& sink) {
  InputFile file(path);
  switch (recognise(file)) {
    case Format::lct: return read_lct(file, sink);
    case Format::pytorch: return import_pytorch(file, sink);
    case Format::nsight_export: return import_nsight(file, sink);
    case Format::xplane: return import_xplane(file, sink);

    case Format::foreign: file.fail(describe_foreign(path, file.peek(head_bytes)));
  }
}

Trace load_trace(const std::vector<std::string>& paths) {
  const std::vector<std::string> files = trace_files(paths);
  const ProgressStage reading("reading", bytes_on_disk(files));
  Trace trace = files.size() == 1 ? read_files(files) : read_one_run(files);
  if (trace.ops.empty()) refuse_without_work(paths.front(), trace.warnings);
  return trace;
}

void refuse_without_work(const std::string& path, const Warnings& warnings) {
  std::string_view remedy =
      "record a GPU program, in PyTorch with ProfilerActivity.CUDA and in nsys with --trace=cuda, or give JAX's or "
      "TensorFlow's .xplane.pb";
  if (warnings.contains(warning::bad_records)) remedy = "the records are damaged or have no times, so export it again";
  if (warnings.contains(warning::cut_short)) {
    remedy = "the file is cut short before the first, so copy or record it again";
  }
  throw TraceError(fmt::format("{}: no kernels, copies or memsets; {}", path, remedy));
}

}  // namespace linkcast::traces
