#include "traces/many_files.hpp"

#include <deque>

#include "models/base/parallel.hpp"
#include "models/base/pipeline.hpp"
#include "traces/load.hpp"
#include "traces/name_table.hpp"

namespace linkcast::traces {
namespace {

// Holds a file's records until the files before it are done, and passes later ones straight on.
class WaitingSink final : public RecordSink {
 public:
  WaitingSink(const Turn& turn, std::function<RecordSink&()> open) : turn_(turn), open_(std::move(open)) {}

  void add(const Record& record) override {
    if (sink_ == nullptr && turn_.has_come()) pass_on_held();
    if (sink_ != nullptr) return sink_->add(record);
    if (blocks_.empty() || blocks_.back().size() == block_records) blocks_.emplace_back().reserve(block_records);
    blocks_.back().push_back({record.process, names_[names_.intern(record.name)], record.body});
  }

  // A merged file takes its turn here, at the end of its first part.
  void next_file() override {
    pass_on_held();
    sink_->next_file();
  }

  void pass_on_held() {
    if (sink_ != nullptr) return;
    turn_.wait();
    for (sink_ = &open_(); !blocks_.empty(); blocks_.pop_front()) {
      for (const Record& record : blocks_.front()) sink_->add(record);
    }
  }

 private:
  static constexpr std::size_t block_records = 512;

  const Turn& turn_;
  std::function<RecordSink&()> open_;
  RecordSink* sink_ = nullptr;
  std::deque<std::vector<Record>> blocks_;
  NameTable names_;
};

}  // namespace

void read_in_order(const std::vector<std::string>& files, const std::function<RecordSink&(std::size_t)>& open,
                   const std::function<void(std::size_t)>& close) {
  run_pipeline(files.size(), usable_cores(), [&](std::size_t file, std::size_t /*worker*/, const Turn& turn) {
    WaitingSink sink(turn, [&]() -> RecordSink& { return open(file); });
    read_records(files[file], sink);
    sink.pass_on_held();
    close(file);
  });
}

}  // namespace linkcast::traces
