#include "traces/foreign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace linkcast::traces {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view give_a_trace =
    "give a linkcast capture, a PyTorch profiler trace, an Nsight Systems SQLite export or an XPlane file";
constexpr std::string_view unpack = "unpack it first";
constexpr std::string_view repack = "unpack it, or pack it with gzip or zstd";
constexpr std::size_t anywhere = std::string_view::npos;

struct Kind {
  std::string_view signature;
  std::string_view name;
  std::string_view remedy = give_a_trace;
  std::size_t offset = 0;
};

constexpr Kind kinds[] = {
    {"\x89LCT", "a linkcast trace damaged by a text-mode or partial transfer", "copy it again as binary"},
    {"NVR\0"sv, "an Nsight Compute report, which has no timeline", "record with Nsight Systems or linkcast capture"},
    {"brain.Event:", "a TensorBoard event log", "give the .xplane.pb file under plugins/profile beside it", anywhere},
    {R"({"Event":)", "a Spark event log", "give its path to analyze, predict or sweep"},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with git lfs pull"},
    {"\xff\xfe", "UTF-16 text", "save it as UTF-8"},
    {"\xfe\xff", "UTF-16 text", "save it as UTF-8"},
    {"PK\x03\x04", "a zip archive", unpack},
    {"ustar", "a tar archive", unpack, 257},
    {"7z\xbc\xaf", "a 7-Zip archive", unpack},
    {"\x1f\x8b", "gzip data packed a second time", unpack},
    {"\x28\xb5\x2f\xfd", "zstd data packed a second time", unpack},
    {"\xfd"
     "7zXZ",
     "xz data", repack},
    {"BZh", "bzip2 data", repack},
    {"\x04\x22\x4d\x18", "LZ4 data", repack},
    {"\x7f"
     "ELF",
     "a program", "record it with linkcast capture -- COMMAND"},
    {"#!", "a script", "record it with linkcast capture -- COMMAND"},
    {"PERFILE2", "a recording by Linux perf"},
    {"PAR1", "a Parquet table"},
    {"\x89HDF", "an HDF5 file"},
    {"\x80\x02", "a Python pickle, such as a memory snapshot"},
    {"\x80\x04", "a Python pickle, such as a memory snapshot"},
    {"\x80\x05", "a Python pickle, such as a memory snapshot"},
    {"\x89PNG", "a picture"},
    {"\xff\xd8\xff", "a picture"},
    {"%PDF", "a PDF document"},
    {"<", "an HTML or XML page, which a failed download can leave"},
    {"\nhost_link:", "a system file, not a trace", "give it to --to or --from", anywhere},
    {"extends:", "a system file, not a trace", "give it to --to or --from", anywhere},
};

bool matches(const Kind& kind, std::string_view head) {
  if (kind.offset == anywhere) return head.find(kind.signature) != std::string_view::npos;
  return head.substr(std::min(kind.offset, head.size())).starts_with(kind.signature);
}

// So that the command can be pasted, whatever the file is called.
std::string shell_word(std::string_view path) {
  std::string word = path.starts_with('-') ? "./" : "";
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || "/._-+,@"sv.find(static_cast<char>(c)) != anywhere;
  };
  if (std::ranges::all_of(path, is_plain)) return word += path;
  for (const char c : path) word += c == '\'' ? "'\\''"sv : std::string_view(&c, 1);
  return "'" + word + "'";
}

}  // namespace

std::string describe_foreign(const std::string& path, std::string_view head) {
  if (head.starts_with("NVIDIA Tegra Profiler Report")) {
    std::filesystem::path exported = path;
    exported.replace_extension(exported.extension() == ".sqlite" ? "export.sqlite" : "sqlite");
    return fmt::format(
        "an Nsight Systems report, whose format is private; give the file made by: nsys export --type sqlite --output "
        "{} {}",
        shell_word(exported.string()), shell_word(path));
  }
  for (const Kind& kind : kinds) {
    if (matches(kind, head)) return fmt::format("{}; {}", kind.name, kind.remedy);
  }
  const auto is_text = [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0; };
  std::string_view name = "text, not a trace";
  if (!std::ranges::all_of(head, is_text)) {
    name = head.starts_with('\n') ? "Protocol Buffers data, such as a Perfetto timeline" : "binary data, not a trace";
  }
  return fmt::format("{}; {}", name, give_a_trace);
}

}  // namespace linkcast::traces
