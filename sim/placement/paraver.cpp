#include "sim/placement/paraver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <span>

#include "models/base/units.hpp"
#include "sim/placement/task_graph.hpp"
#include "traces/input_file.hpp"

namespace linkcast::placement {
namespace {

// From TraceEventType.java of COMPSs. A value of zero ends an event.
enum class EventType : std::uint32_t {
  function = 8'000'000,
  task_id = 8'000'002,
  cores = 8'000'008,
  gpus = 8'000'009,
  serialized_bytes = 9'000'600,
};

// The header lists every thread, and so is the longest line.
constexpr std::size_t longest_line = mebibyte;
constexpr std::uint64_t most_units_of_a_task = 1 << 20;

// Calls `visit` with each line, and with whether the file ends inside it.
void for_each_line(traces::InputFile& file, const auto& visit) {
  for (std::string_view window; !(window = file.peek(2 * longest_line)).empty();) {
    const bool is_last = window.size() < 2 * longest_line;
    if (!is_last) window = window.substr(0, window.rfind('\n') + 1);
    if (window.empty()) file.fail("a line is over 1 MiB long; give a Paraver trace");
    for (std::string_view rest = window; !rest.empty();) {
      const std::size_t end = rest.find('\n');
      const std::string_view line = rest.substr(0, end);
      visit(line.substr(0, line.find_last_not_of(" \t\r") + 1), end == std::string_view::npos);
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
    file.skip(window.size());
  }
}

// A record is numbers with colons between them. The first is its kind, and the next four are a CPU, an application, a
// node and a thread. Then come:
//
//   1, a state:     start, end, state
//   2, events:      time, and pairs of a type and a value
//   3, a transfer:  two times of sending, four numbers for the receiver, two times of receiving, bytes, tag
class RecordReader {
 public:
  explicit RecordReader(const std::string& path) : file_(path) {}

  ParaverTrace read() && {
    for_each_line(file_, [this](std::string_view line, bool is_unended) {
      if (++line_ == 1) return read_header(line);
      if (line.empty() || line.front() == '#' || line.front() == 'c' || read_record(line) || is_unended) return;
      file_.fail(fmt::format("line {} is no Paraver record; copy the file again", line_));
    });
    if (line_ == 0) file_.fail("the file is empty; record with `runcompss --tracing --graph`");
    trace_.is_cut_off = latest_ < end_;
    return std::move(trace_);
  }

 private:
  struct Running {
    std::uint64_t id = 0;
    TracedTask task;
  };

  // As in "#Paraver (01/08/2018 at 14:34):15820918000_ns:1(8):...". Without a unit, times are microseconds.
  void read_header(std::string_view line) {
    if (line.starts_with("\ufeff")) line.remove_prefix(3);
    const std::size_t date_end = line.find("):");
    if (!line.starts_with("#Paraver") || date_end == std::string_view::npos) {
      file_.fail("not a Paraver trace; give the .prv file that `runcompss --tracing` wrote");
    }
    const char* unit = std::from_chars(line.data() + date_end + 2, line.data() + line.size(), end_).ptr;
    tick_ns_ = line.substr(unit - line.data()).starts_with("_ns") ? 1 : 1000;
  }

  bool read_record(std::string_view line) {
    numbers_.clear();
    for (const char *at = line.data(), *end = at + line.size();; ++at) {
      // Some counters are written as negative numbers.
      const auto [after, error] = std::from_chars(at + (at != end && *at == '-' ? 1 : 0), end, numbers_.emplace_back());
      if (error != std::errc() || (after != end && *after != ':')) return false;
      if ((at = after) == end) break;
    }
    if (numbers_[0] == 1 && numbers_.size() == 8) {
      // A state can last to the end from anywhere in the file, so only its start shows how far the file goes.
      latest_ = std::max(latest_, numbers_[5]);
    } else if (numbers_[0] == 2 && numbers_.size() >= 8 && numbers_.size() % 2 == 0) {
      if (numbers_[5] > static_cast<std::uint64_t>(Nanoseconds(longest_work).count()) / tick_ns_) return false;
      latest_ = std::max(latest_, numbers_[5]);
      for (std::size_t at = 6; at < numbers_.size(); at += 2) read_event(numbers_[at], numbers_[at + 1]);
    } else if (numbers_[0] == 3 && numbers_.size() == 15) {
      if (numbers_[13] == 0) return true;
      trace_.transfers[static_cast<std::uint32_t>(numbers_[14])] = std::min(numbers_[13], largest_datum_bytes);
    } else {
      return false;
    }
    return true;
  }

  void read_event(std::uint64_t type, std::uint64_t value) {
    if (type > UINT32_MAX) return;
    const auto running = [this]() -> Running& { return threads_[{numbers_[3], numbers_[4]}]; };
    switch (static_cast<EventType>(type)) {
      case EventType::function:
        if (value != 0) running().task.function = value;
        break;
      case EventType::cores:
        if (value != 0) running().task.cores = std::min(value, most_units_of_a_task);
        break;
      case EventType::gpus: running().task.gpus = std::min(value, most_units_of_a_task); break;
      case EventType::serialized_bytes: {
        std::uint64_t& bytes = running().task.written_bytes;
        bytes = std::min(bytes + std::min(value, largest_datum_bytes), largest_datum_bytes);
        break;
      }
      case EventType::task_id: start_or_end(running(), value); break;
    }
  }

  void start_or_end(Running& running, std::uint64_t id) {
    const Nanoseconds now(numbers_[5] * tick_ns_);
    TracedTask& task = running.task;
    if (id != 0) {
      task.time.start = now;
      task.node = numbers_[3];
      task.thread = numbers_[4];
      task.written_bytes = 0;
    } else if (running.id != 0) {
      task.time.end = std::max(now, task.time.start);
      trace_.tasks[running.id] = task;
      if (trace_.tasks.size() > most_tasks) file_.fail(fmt::format("over {} tasks; record a smaller run", most_tasks));
    }
    running.id = id;
  }

  traces::InputFile file_;
  ParaverTrace trace_;
  std::size_t line_ = 0;
  std::uint64_t tick_ns_ = 1;
  std::uint64_t end_ = 0;
  std::uint64_t latest_ = 0;
  std::vector<std::uint64_t> numbers_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Running> threads_;
};

// Takes a number from the start of the text, with the blanks around it.
std::optional<std::uint64_t> take_number(std::string_view& text) {
  const auto trim = [&] { text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size())); };
  trim();
  std::uint64_t number = 0;
  const auto [after, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(after - text.data());
  trim();
  return number;
}

}  // namespace

ParaverTrace read_paraver(const std::string& path) { return RecordReader(path).read(); }

// The file has sections of the form "EVENT_TYPE", "0 8000000 Task", "VALUES", "0 End", "1 potrf", and so on.
std::map<std::uint64_t, std::string> read_function_names(const std::string& path) {
  std::map<std::uint64_t, std::string> names;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return names;
  traces::InputFile file(path);
  bool is_about_tasks = false;
  bool has_values = false;
  for_each_line(file, [&](std::string_view line, bool) {
    const std::optional<std::uint64_t> first = take_number(line);
    if (!first) {
      has_values = line == "VALUES";
      is_about_tasks = is_about_tasks && has_values;
    } else if (!has_values) {
      is_about_tasks = take_number(line) == static_cast<std::uint64_t>(EventType::function);
    } else if (is_about_tasks && !line.empty()) {
      constexpr std::size_t longest_name = 200;
      names[*first] = line.substr(0, std::min(line.find('('), longest_name));
    }
  });
  return names;
}

}  // namespace linkcast::placement
