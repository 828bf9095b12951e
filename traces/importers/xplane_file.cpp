#include "traces/importers/xplane_file.hpp"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "models/base/parallel.hpp"
#include "models/base/pipeline.hpp"

namespace linkcast::traces::xplane {
namespace {

using google::protobuf::io::CodedInputStream;

constexpr std::uint64_t largest_file_bytes = std::uint64_t{1} << 31;  // Protocol Buffers writes no larger message
constexpr std::uint64_t largest_item_bytes = 16 << 20;  // an event or a name; long kernel names have a few thousand
constexpr std::size_t most_held_bytes = 4 << 20;        // of events that wait for their names

// A tag is a field's number and the encoding of its value.
enum Encoding : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };
constexpr std::uint32_t tag(std::uint32_t number, Encoding encoding) { return number << 3 | encoding; }

enum FileTag : std::uint8_t {
  file_plane = tag(1, delimited),
  file_error = tag(2, delimited),
  file_warning = tag(3, delimited),
};
enum PlaneTag : std::uint8_t {
  plane_id = tag(1, varint),
  plane_name = tag(2, delimited),
  plane_line = tag(3, delimited),
  plane_event_name = tag(4, delimited),
  plane_stat_name = tag(5, delimited),
  plane_stat = tag(6, delimited),
};
enum LineTag : std::uint8_t {
  line_id = tag(1, varint),
  line_name = tag(2, delimited),
  line_start = tag(3, varint),
  line_event = tag(4, delimited),
};

struct Field {
  std::uint32_t tag = 0;
  std::uint64_t number = 0;  // the value of a varint
  std::uint64_t end = 0;     // in the file
};

struct CutShort {};

CodedInputStream decoder(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
}

// Walks the fields of messages that are too large to parse whole. Throws CutShort where the file ends inside one.
class FieldReader {
 public:
  explicit FieldReader(InputFile& file) : file_(file) {}

  // Calls `visit` at the start of each field's content up to `end`, and skips what it leaves unread.
  template <class Visit>
  void for_each_field(std::uint64_t end, Visit visit) {
    while (file_.offset() < end) read_field(end, visit);
  }

  template <class Visit>
  void read_field(std::uint64_t end, Visit visit) {
    const Field field = open_field();
    if (field.end > end) refuse(file_.offset());
    visit(field);
    while (file_.offset() < field.end) take(std::min<std::uint64_t>(field.end - file_.offset(), 1 << 20));
  }

  // Valid until the next read.
  std::string_view content(const Field& field) {
    if (field.end - file_.offset() > largest_item_bytes) {
      file_.fail(fmt::format("the XPlane event or name at byte {} is over the limit of {} MiB; record the trace again",
                             file_.offset(), largest_item_bytes >> 20));
    }
    return take(field.end - file_.offset());
  }

  template <class Message>
  Message parse(const Field& field) {
    const std::string_view bytes = content(field);
    Message message;
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) refuse(field.end - bytes.size());
    return message;
  }

  [[noreturn]] void refuse(std::uint64_t offset) const {
    file_.fail(fmt::format("the XPlane data is damaged near byte {}; copy or record the trace again", offset));
  }

 private:
  Field open_field() {
    const std::uint64_t key = read_varint();
    if (key < tag(1, varint) || key > UINT32_MAX) refuse(file_.offset());
    Field field{static_cast<std::uint32_t>(key)};
    std::uint64_t length = 0;
    switch (key % 8) {
      case varint: field.number = read_varint(); break;
      case fixed64: length = 8; break;
      case delimited: length = read_varint(); break;
      case fixed32: length = 4; break;
      default: refuse(file_.offset());
    }
    if (length > largest_file_bytes) refuse(file_.offset());
    field.end = file_.offset() + length;
    return field;
  }

  std::uint64_t read_varint() {
    constexpr std::size_t longest = 10;
    const std::string_view bytes = file_.peek(longest);
    CodedInputStream input = decoder(bytes);
    std::uint64_t number = 0;
    if (!input.ReadVarint64(&number)) bytes.size() < longest ? throw CutShort{} : refuse(file_.offset());
    file_.skip(input.CurrentPosition());
    return number;
  }

  std::string_view take(std::size_t count) {
    const std::string_view bytes = file_.peek(count);
    if (bytes.size() < count) throw CutShort{};
    file_.skip(count);
    return bytes;
  }

  InputFile& file_;
};

// A plane's names come after its events, and without them a CUDA call cannot be told from a Python call. So the events
// are set aside, in a nameless temporary file once they are many.
class EventSpool {
 public:
  explicit EventSpool(const InputFile& file) : file_(file) {}

  void add(std::string_view event) {
    const auto size = static_cast<std::uint32_t>(event.size());
    store_->write(reinterpret_cast<const char*>(&size), sizeof size).write(event.data(), size);
    bytes_ += sizeof size + size;
    if (bytes_ > most_held_bytes && store_ == &memory_) move_to_disk();
    check();
  }

  std::size_t bytes() const { return bytes_; }

  void rewind() {
    store_->flush();
    store_->seekg(0);
    check();
  }

  const std::string& next() {
    std::uint32_t size = 0;
    store_->read(reinterpret_cast<char*>(&size), sizeof size);
    event_.resize(size);
    store_->read(event_.data(), size);
    check();
    return event_;
  }

 private:
  void move_to_disk() {
    const char* const folder = std::getenv("TMPDIR");
    std::string path = fmt::format("{}/linkcast-XXXXXX", folder != nullptr && *folder != '\0' ? folder : "/tmp");
    if (const int descriptor = ::mkstemp(path.data()); descriptor >= 0) {
      disk_.open(path, std::ios::in | std::ios::out | std::ios::binary);
      ::unlink(path.c_str());
      ::close(descriptor);
    }
    store_ = &disk_;
    disk_ << std::move(memory_).str();
  }

  void check() const {
    if (store_->good()) return;
    file_.fail(fmt::format("cannot set events aside in a temporary file: {}; point TMPDIR at a folder with room",
                           std::strerror(errno)));
  }

  const InputFile& file_;
  std::stringstream memory_;
  std::fstream disk_;
  std::iostream* store_ = &memory_;
  std::size_t bytes_ = 0;
  std::string event_;
};

class PlaneReader {
 public:
  explicit PlaneReader(InputFile& file) : reader_(file), spool_(file) {
    plane_.visit_events = [this](const Plane::EventVisitor& visit) { visit_events(visit); };
  }

  void read(std::uint64_t end, const std::function<bool(std::string_view)>& wanted,
            const std::function<void(const Plane&)>& take) {
    bool keep = true;
    try {
      reader_.for_each_field(end, [&](const Field& field) {
        if (field.tag == plane_name) keep = wanted(plane_.name = reader_.content(field));
        if (keep) read_part(field);
      });
    } catch (const CutShort&) {
      if (keep && names_complete_) take(plane_);
      throw;
    }
    if (keep) take(plane_);
  }

 private:
  struct SpooledLine {
    Line line;
    std::uint64_t offset = 0;
    std::uint64_t events = 0;
  };

  // Some events of one line, which one thread parses.
  struct Batch {
    const SpooledLine* line = nullptr;
    std::string bytes;
    std::vector<std::size_t> ends;
    std::vector<Event> events;  // reused, with the memory of their stats
  };
  static constexpr std::size_t batch_bytes = 32 << 10;

  void read_part(const Field& field) {
    if (field.tag == plane_line) read_line(field.end);
    if (field.tag == plane_event_name || field.tag == plane_stat_name) {
      const auto entry = reader_.parse<NameEntry>(field);
      (field.tag == plane_event_name ? plane_.event_names : plane_.stat_names)[entry.id()] = entry.value().name();
    }
    if (field.tag == plane_stat) {
      names_complete_ = true;  // fields are written in the order of their numbers
      plane_.stats.push_back(reader_.parse<Stat>(field));
    }
  }

  void read_line(std::uint64_t end) {
    SpooledLine spooled;
    reader_.for_each_field(end, [&](const Field& field) {
      if (field.tag == line_id) spooled.line.id = field.number;
      if (field.tag == line_name) spooled.line.name = reader_.content(field);
      if (field.tag == line_start) spooled.line.start_ns = static_cast<std::int64_t>(field.number);
      if (field.tag != line_event) return;
      spool_.add(reader_.content(field));
      if (spooled.events++ == 0) spooled.offset = field.end;
    });
    if (spooled.events > 0) lines_.push_back(std::move(spooled));
  }

  void visit_events(const Plane::EventVisitor& visit) {
    spool_.rewind();
    std::size_t line = 0;
    std::uint64_t taken = 0;  // of its events
    std::vector<Batch> batches(std::min(usable_cores(), spool_.bytes() / batch_bytes + 1));
    const auto take = [&](std::size_t worker) {
      if (line == lines_.size()) return false;
      Batch& batch = batches[worker];
      batch.line = &lines_[line];
      batch.bytes.clear();
      batch.ends.clear();
      for (; taken < batch.line->events && batch.bytes.size() + batch.ends.size() < batch_bytes; ++taken) {
        batch.ends.push_back(batch.bytes.append(spool_.next()).size());
      }
      if (taken == batch.line->events) std::tie(line, taken) = std::pair(line + 1, 0);
      return true;
    };
    run_pipeline(batches.size(), take, [&](std::size_t worker, const Turn& turn) {
      Batch& batch = batches[worker];
      if (batch.events.size() < batch.ends.size()) batch.events.resize(batch.ends.size());
      for (std::size_t event = 0, start = 0; event < batch.ends.size(); start = batch.ends[event++]) {
        const auto size = static_cast<int>(batch.ends[event] - start);
        if (!batch.events[event].ParseFromArray(batch.bytes.data() + start, size)) reader_.refuse(batch.line->offset);
      }
      turn.wait();
      for (std::size_t event = 0; event < batch.ends.size(); ++event) visit(batch.line->line, batch.events[event]);
    });
  }

  FieldReader reader_;
  EventSpool spool_;
  Plane plane_;
  std::vector<SpooledLine> lines_;
  bool names_complete_ = false;
};

}  // namespace

// The tag of the plane is a newline, but that of its name is a control character which neither JSON nor text holds.
bool starts_with_plane(std::string_view head) {
  CodedInputStream input = decoder(head);
  std::uint64_t plane_bytes = 0, id = 0, name_bytes = 0;
  if (input.ReadTag() != file_plane || !input.ReadVarint64(&plane_bytes)) return false;
  if (input.ExpectTag(plane_id) && !input.ReadVarint64(&id)) return false;
  if (input.ReadTag() != plane_name || !input.ReadVarint64(&name_bytes)) return false;
  const std::string_view name = head.substr(input.CurrentPosition(), name_bytes);
  return !name.empty() && name_bytes < plane_bytes &&
         std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
}

Remarks read_planes(InputFile& file, const std::function<bool(std::string_view)>& wanted,
                    const std::function<void(const Plane&)>& take) {
  FieldReader reader(file);
  Remarks remarks;
  try {
    while (!file.peek(1).empty()) {
      reader.read_field(largest_file_bytes, [&](const Field& field) {
        if (field.tag == file_plane) PlaneReader(file).read(field.end, wanted, take);
        if (field.tag == file_error) remarks.errors.emplace_back(reader.content(field));
        if (field.tag == file_warning) remarks.warnings.emplace_back(reader.content(field));
      });
    }
  } catch (const CutShort&) {
    remarks.cut_short = true;
  }
  return remarks;
}

}  // namespace linkcast::traces::xplane
