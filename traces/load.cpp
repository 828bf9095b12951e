#include "traces/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "traces/importers/nsight.hpp"
#include "traces/importers/pytorch.hpp"
#include "traces/importers/sqlite.hpp"
#include "traces/importers/xplane.hpp"
#include "traces/input_file.hpp"
#include "traces/lct_format.hpp"
#include "traces/lct_reader.hpp"
#include "traces/trace_builder.hpp"

namespace linkcast {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

std::string_view describe_foreign(std::string_view head) {
  constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"NVIDIA Tegra Profiler Report", "an Nsight Systems report, which linkcast does not read"},
      {"PK\x03\x04", "a zip archive, which must be unpacked first"},
      {"\xff\xfe", "UTF-16 text, which must be saved as UTF-8 first"},
      {"\x89LCT", "a linkcast trace damaged by a text-mode or partial transfer"},
  };
  for (const auto& [signature, description] : signatures) {
    if (head.starts_with(signature)) return description;
  }
  return "not a trace";
}

}  // namespace

std::vector<std::string> trace_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      files.push_back(path);
      continue;
    }
    std::vector<std::string> inside;
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) inside.push_back(entry.path());
    }
    if (inside.empty()) throw TraceError(fmt::format("{}: the folder holds no files; give a trace", path));
    std::ranges::sort(inside);
    files.insert(files.end(), inside.begin(), inside.end());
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

void read_records(const std::string& path, RecordSink& sink) {
  InputFile file(path);
  if (constexpr auto byte_order_mark = "\xef\xbb\xbf"sv; file.peek(3) == byte_order_mark) file.skip(3);
  const std::string_view head = file.peek(4096);
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) file.fail("the file is empty; record the trace again");

  if (head.starts_with(lct::signature)) return read_lct(file, sink);
  if (head.starts_with(sqlite_signature)) return import_nsight(file, sink);
  if (is_xplane(head)) return import_xplane(file, sink);
  if (head[first] == '{' || head[first] == '[') return import_pytorch(file, sink);
  file.fail(fmt::format("{}; give a linkcast capture (.lct) or a PyTorch profiler trace (.json, .json.gz)",
                        describe_foreign(head)));
}

Trace load_trace(const std::vector<std::string>& paths) {
  TraceBuilder builder;
  for (const std::string& path : trace_files(paths)) {
    read_records(path, builder);
    builder.next_file();
  }
  Trace trace = std::move(builder).finish();
  if (trace.ops.empty()) refuse_without_work(paths.front(), trace.warnings);
  return trace;
}

void refuse_without_work(const std::string& path, const Warnings& warnings) {
  std::string_view remedy = "record a GPU program with CUDA tracing on, in PyTorch with ProfilerActivity.CUDA";
  if (warnings.contains(warning::bad_records)) remedy = "the records are damaged or have no times, so export it again";
  if (warnings.contains(warning::cut_short))
    remedy = "the file is cut short before the first, so copy or record it again";
  throw TraceError(fmt::format("{}: no kernels, copies or memsets; {}", path, remedy));
}

}  // namespace linkcast
