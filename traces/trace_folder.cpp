#include "traces/trace_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "models/base/parallel.hpp"
#include "models/base/pipeline.hpp"
#include "models/base/text.hpp"
#include "traces/records.hpp"
#include "traces/trace_format.hpp"

namespace linkcast::traces {
namespace {

namespace fs = std::filesystem;

// As in RUN/iteration_20/rank3/trace.json.
constexpr int deepest_folder = 2;
// A large job's list of groups can come before its events.
constexpr std::size_t longest_json_preamble = 1 << 20;

// Profilers leave other views of a run beside its trace: RUN.nsys-rep beside RUN.sqlite, and HOST.trace.json.gz or
// HOST.memory_profile.json.gz beside HOST.xplane.pb.
bool is_other_view(const fs::path& file, const std::set<fs::path>& folder) {
  if (file.extension() == ".nsys-rep") return folder.contains(fs::path(file).replace_extension("sqlite"));
  if (file.string().ends_with(".xplane.pb")) return false;
  for (fs::path host = file; host.has_extension();) {
    if (folder.contains(host.replace_extension().string() + ".xplane.pb")) return true;
  }
  return false;
}

bool has_name_of_trace(const fs::path& file) {
  fs::path name = to_lower(file.filename().string());
  const auto ends_in = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::count(endings, name.extension().string()) > 0;
  };
  if (ends_in({".gz", ".zst", ".xz", ".bz2", ".lz4"})) name.replace_extension();
  return ends_in({".json", ".lct", ".sqlite", ".nsys-rep", ".qdrep"}) || name.string().ends_with(".xplane.pb");
}

// A file that is named like a trace and cannot be read as one counts too, so that it is refused and no rank is lost.
bool is_meant_as_trace(const fs::path& path) {
  try {
    InputFile file(path);
    const Format format = recognise(file);
    // A JSON list of plain values, such as losses or prompts, is no damaged trace.
    if (format == Format::foreign) return has_name_of_trace(path) && file.peek(1) != "[";
    if (format != Format::pytorch) return true;
    const auto has_key_within = [&](std::size_t bytes) {
      const std::string_view head = file.peek(bytes);
      return std::ranges::any_of(std::array{R"("traceEvents")", R"("schemaVersion")", R"("ph")"},
                                 [&](const char* key) { return head.find(key) != head.npos; });
    };
    return has_key_within(head_bytes) || has_key_within(longest_json_preamble);
  } catch (const TraceError&) {
    return has_name_of_trace(path);
  }
}

struct Listing {
  std::set<fs::path> files;
  std::set<fs::path> folders;

  explicit Listing(const fs::path& folder) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.path().filename().string().starts_with('.')) continue;
      if (entry.is_regular_file()) files.insert(entry.path());
      if (entry.is_directory() && !entry.is_symlink()) folders.insert(entry.path());
    }
  }
};

void add_traces(const Listing& listing, int depth, std::vector<std::string>& traces) {
  const std::size_t before = traces.size();
  const std::vector<fs::path> files(listing.files.begin(), listing.files.end());
  run_pipeline(files.size(), usable_cores(), [&](std::size_t index, std::size_t /*worker*/, const Turn& turn) {
    if (is_other_view(files[index], listing.files) || !is_meant_as_trace(files[index])) return;
    turn.wait();
    traces.push_back(files[index]);
  });
  if (traces.size() > before || depth == deepest_folder) return;
  for (const fs::path& folder : listing.folders) add_traces(Listing(folder), depth + 1, traces);
}

}  // namespace

std::vector<std::string> traces_in(const std::string& folder) {
  const Listing listing(folder);
  if (fs::is_directory(fs::path(folder) / "plugins/profile")) {
    throw TraceError(fmt::format("{}: a TensorBoard log; give the folder of one run, under plugins/profile", folder));
  }
  std::vector<std::string> files;
  add_traces(listing, 0, files);
  if (files.empty()) {
    // The first of these is refused, and one with content says best what the folder is.
    files.assign(listing.files.begin(), listing.files.end());
    std::stable_partition(files.begin(), files.end(), [](const std::string& file) { return !fs::is_empty(file); });
  }
  if (files.empty()) throw TraceError(fmt::format("{}: the folder holds no files; give a trace", folder));
  return files;
}

}  // namespace linkcast::traces
