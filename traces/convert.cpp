#include "traces/convert.hpp"

#include <fmt/core.h>

#include <map>

#include "traces/lct_format.hpp"
#include "traces/lct_writer.hpp"
#include "traces/load.hpp"
#include "traces/many_files.hpp"
#include "traces/trace_builder.hpp"

namespace linkcast::traces {
namespace {

// Passes records on as they are, bad ones included, so that whoever loads the result judges them alike.
class Merger final : private RecordSink {
 public:
  explicit Merger(OutputFile& output) : writer_(output) {}

  using RecordSink::warn;

  void append(const std::vector<std::string>& files) {
    const auto open = [&](std::size_t file) -> RecordSink& {
      if (file > 0) next_file();
      path_ = files[file];
      return *this;
    };
    read_in_order(files, open, [](std::size_t /*file*/) {});
  }

  Warnings finish(const std::string& first_path) && {
    if (!has_work_) refuse_without_work(first_path, warnings_);
    writer_.finish();
    return std::move(warnings_);
  }

 private:
  void add(const Record& record) override {
    if (record.name.size() > lct::max_name_bytes) {
      throw TraceError(fmt::format("{}: a name is over the limit of {} MiB for .lct; use the trace as it is", path_,
                                   lct::max_name_bytes >> 20));
    }
    if (const auto* warning = std::get_if<WarningRecord>(&record.body)) {
      count_warning(warnings_, record.name, warning->count);
    }
    if (const auto* op = std::get_if<OpRecord>(&record.body)) {
      const bool usable = TraceBuilder::is_usable(*op);
      has_work_ |= usable;
      if (!usable) count_warning(warnings_, warning::bad_records);
    }
    if (const auto* call = std::get_if<CallRecord>(&record.body); call != nullptr && !TraceBuilder::is_usable(*call)) {
      count_warning(warnings_, warning::bad_records);
    }
    // Ids repeat across files, and a reader from before Chunk.ends_file must keep the processes apart too.
    const auto [process, is_new] = processes_.try_emplace(record.process, next_process_);
    if (is_new) ++next_process_;
    writer_.add({process->second, record.name, record.body});
  }

  void next_file() override {
    processes_.clear();
    writer_.next_file();
  }

  LctWriter writer_;
  std::string path_;
  std::map<std::uint32_t, std::uint32_t> processes_;  // new ids by those of this file
  std::uint32_t next_process_ = 0;
  Warnings warnings_;
  bool has_work_ = false;
};

}  // namespace

Warnings convert_to_lct(const std::vector<std::string>& files, OutputFile& output) {
  Merger merger(output);
  const std::vector<std::string> run = files_of_one_run(files);
  merger.append(run);
  merger.warn(warning::files_left_out, files.size() - run.size());
  return std::move(merger).finish(files.front());
}

}  // namespace linkcast::traces
