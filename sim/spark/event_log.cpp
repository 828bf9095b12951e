#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/progress.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "sim/spark/application.hpp"
#include "traces/input_file.hpp"

namespace linkcast::spark {
namespace {

using Value = simdjson::simdjson_result<simdjson::dom::element>;
using std::chrono::milliseconds;

constexpr std::size_t longest_event = 256 * mebibyte;  // a plan of a large query takes tens of megabytes
constexpr std::size_t event_name_bytes = 100;
constexpr double longest_ms = 1e11;  // three years, so that sums of times cannot overflow
constexpr double largest_metric = 1e18;
constexpr double most_cores = 4096;
constexpr double most_slots = 1 << 20;

// Spark writes some numbers as text. What is missing or impossible counts as 0.
double number(Value value) {
  double found = 0;
  if (const char* text = nullptr; value.get(text) == simdjson::SUCCESS) {
    found = std::strtod(text, nullptr);
  } else if (value.get(found) != simdjson::SUCCESS) {
    return 0;
  }
  return found >= 0 && found < largest_metric ? found : 0;
}

std::string_view text_of(Value value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : "";
}

Duration in_ms(Value value) { return Duration(1e6 * number(value)); }

// RAPIDS writes a task's times as HH:MM:SS.mmm, and an operator's in nanoseconds.
Duration rapids_time(Value value) {
  const std::string text(text_of(value));
  if (text.find(':') == std::string::npos) return Duration(number(value));
  double seconds = 0;
  for (char* at = const_cast<char*>(text.c_str()); *at != '\0'; at += *at != '\0' ? 1 : 0) {
    seconds = 60 * seconds + std::strtod(at, &at);
  }
  return Duration(seconds >= 0 && 1e3 * seconds < longest_ms ? 1e9 * seconds : 0);
}

template <class Visit>
void for_each_in(Value list, Visit visit) {
  simdjson::dom::array items;
  if (list.get(items) != simdjson::SUCCESS) return;
  for (const simdjson::dom::element item : items) visit(Value(simdjson::dom::element(item)));
}

void add_rapids_metrics(Value metrics, TaskRun& task) {
  static const std::map<std::string_view, Duration TaskRun::*> parts{
      {"gpuTime", &TaskRun::gpu_held},
      {"gpuSemaphoreWait", &TaskRun::gpu_wait},
      {"gpuSpillToHostTime", &TaskRun::gpu_copies},
      {"gpuReadSpillFromHostTime", &TaskRun::gpu_copies},
      {"deviceToHost memory copy time", &TaskRun::gpu_copies},
      {"gpuSpillToDiskTime", &TaskRun::gpu_disk},
      {"gpuReadSpillFromDiskTime", &TaskRun::gpu_disk},
      {"op time", &TaskRun::gpu},
      {"GPU decode time", &TaskRun::gpu}};
  for_each_in(metrics, [&](Value metric) {
    const auto part = parts.find(text_of(metric["Name"]));
    if (part != parts.end()) task.*part->second += rapids_time(metric["Update"]);
  });
}

void add_metrics(Value metrics, TaskRun& task) {
  const Value read = metrics["Shuffle Read Metrics"];
  const Value written = metrics["Shuffle Write Metrics"];
  task.running = in_ms(metrics["Executor Run Time"]);
  task.cpu = Duration(number(metrics["Executor CPU Time"])) + in_ms(metrics["JVM GC Time"]);
  task.fetch_wait = in_ms(read["Fetch Wait Time"]);
  task.shuffle_write = Duration(number(written["Shuffle Write Time"]));
  task.file_bytes = number(metrics["Input Metrics"]["Bytes Read"]) + number(metrics["Output Metrics"]["Bytes Written"]);
  task.remote_bytes = number(read["Remote Bytes Read"]);
  task.local_bytes = number(read["Local Bytes Read"]);
  task.shuffle_bytes = task.remote_bytes + task.local_bytes + number(written["Shuffle Bytes Written"]);
  task.spilled_bytes = number(metrics["Disk Bytes Spilled"]);
}

// The events may come in any order, so the files of a rolling log may too.
class EventReader {
 public:
  void read(const std::string& path) {
    traces::InputFile file(path);
    if (file.peek(8).starts_with("LZ4Block") || file.peek(8).starts_with("\x82SNAPPY")) {
      file.fail("its codec is not read; set spark.eventLog.compression.codec to zstd");
    }
    for (std::size_t window = mebibyte; !file.peek(1).empty(); checkpoint()) {
      const std::string_view text = file.peek(window);
      const std::size_t whole = text.size() < window ? text.size() : text.rfind('\n') + 1;
      if (whole == 0 && (window *= 2) > longest_event) file.fail("it has a line of over 256 MiB; give an event log");
      for (std::size_t start = 0, end = 0; start < whole; start = end + 1) {
        end = std::min(text.find('\n', start), whole);
        add_line(text.substr(start, end - start));
      }
      file.skip(whole);
    }
  }

  bool has_several_applications() const { return applications_ > 1; }

  Application finish(const std::string& path) && {
    const auto fail = [&](std::string_view problem) {
      throw InputError(fmt::format("{}: {}", printable(path), problem));
    };
    if (has_several_applications()) fail("it holds several applications or attempts; give the log of one");
    double missing_tasks = 0;
    for (auto& [key, stage] : stages_) {
      missing_tasks += std::max(0.0, stage.succeeded_tasks - static_cast<double>(stage.tasks.size()));
      // A speculative copy may run on after its stage has ended.
      const Nanoseconds end = stage.completed;
      std::erase_if(stage.tasks, [end](const TaskRun& task) { return task.launched > end; });
      for (TaskRun& task : stage.tasks) task.finished = std::min(task.finished, end);
      std::ranges::stable_sort(stage.tasks, {}, &TaskRun::launched);
      stage.id = key.first;
      if (!stage.tasks.empty()) application_.stages.push_back(std::move(stage));
    }
    if (application_.stages.empty())
      fail("no task has finished in this log; give that of an application that ran a job");
    if (std::ranges::none_of(executor_changes_, &ExecutorChange::cores)) {
      fail("the log names no executor; give it from its start, with all its files");
    }
    order_stages();
    count_slots();
    if (!ended_) note("The log ends before the application did. Only the tasks that finished are counted.");
    if (bad_events_ > 0) note(fmt::format("Events that are cut off or damaged were left out: {}.", bad_events_));
    if (missing_tasks > 0) {
      note(
          fmt::format("Tasks that ran are missing, so their time counts for other things: {:.0f}. Give all of the "
                      "log's files, or raise spark.scheduler.listenerbus.eventqueue.capacity.",
                      missing_tasks));
    }
    return std::move(application_);
  }

 private:
  struct ExecutorChange {
    Nanoseconds time{};
    std::string id;
    int cores = 0;  // 0 if it was removed
  };

  void add_line(std::string_view line) {
    using Handler = void (EventReader::*)(Value);
    static constexpr std::pair<std::string_view, Handler> handlers[] = {
        {"SparkListenerTaskEnd\"", &EventReader::add_task},
        {"SparkListenerStageSubmitted\"", &EventReader::add_stage},
        {"SparkListenerStageCompleted\"", &EventReader::add_stage},
        {"SparkListenerExecutorAdded\"", &EventReader::change_executor},
        {"SparkListenerExecutorRemoved\"", &EventReader::change_executor},
        {"SparkListenerEnvironmentUpdate\"", &EventReader::add_settings},
        {"SparkListenerApplicationStart\"", &EventReader::start},
        {"SparkListenerApplicationEnd\"", &EventReader::end}};
    line.remove_prefix(std::min(line.find('{'), line.size()));
    const std::string_view head = line.substr(0, event_name_bytes);
    for (const auto& [name, handler] : handlers) {
      if (head.find(name) == std::string_view::npos) continue;
      const Value event = parser_.parse(line.data(), line.size());
      if (event.error() == simdjson::SUCCESS) return (this->*handler)(event);
      ++bad_events_;
    }
  }

  std::optional<Nanoseconds> time_of(Value value) {
    const double stamp = number(value);
    if (stamp == 0) return std::nullopt;
    if (origin_ == 0) origin_ = stamp;
    if (std::abs(stamp - origin_) > longest_ms) return std::nullopt;
    return milliseconds(std::llround(stamp - origin_));
  }

  Stage& stage_of(Value holder) {
    return stages_[{std::llround(number(holder["Stage ID"])), std::llround(number(holder["Stage Attempt ID"]))}];
  }

  void add_task(Value event) {
    // A task whose output was lost ends a second time, without having run again.
    if (text_of(event["Task End Reason"]["Reason"]) == "Resubmitted") return;
    const Value info = event["Task Info"];
    const std::optional launched = time_of(info["Launch Time"]);
    const std::optional finished = time_of(info["Finish Time"]);
    if (!launched || !finished || *finished < *launched) {
      ++bad_events_;
      return;
    }
    TaskRun& task = stage_of(event).tasks.emplace_back(TaskRun{*launched, *finished});
    add_metrics(event["Task Metrics"], task);
    add_rapids_metrics(info["Accumulables"], task);
  }

  void add_stage(Value event) {
    const Value info = event["Stage Info"];
    Stage& stage = stage_of(info);
    stage.name = text_of(info["Stage Name"]);
    if (const std::optional time = time_of(info["Submission Time"])) stage.submitted = *time;
    if (const std::optional time = time_of(info["Completion Time"])) stage.completed = *time;
    if (stage.completed != Nanoseconds::max() && text_of(info["Failure Reason"]).empty()) {
      stage.succeeded_tasks = number(info["Number of Tasks"]);
    }
    stage.parents.clear();
    for_each_in(info["Parent IDs"], [&](Value parent) { stage.parents.push_back(std::llround(number(parent))); });
    for_each_in(info["RDD Info"], [&](Value data) {
      for (const std::string_view name : {text_of(data["Name"]), text_of(data["Scope"])}) {
        for (const char* word : {"Python", "InPandas", "InArrow"}) stage.runs_python |= name.find(word) != name.npos;
      }
    });
  }

  void change_executor(Value event) {
    const auto cores = static_cast<int>(std::min(number(event["Executor Info"]["Total Cores"]), most_cores));
    executor_changes_.push_back(
        {time_of(event["Timestamp"]).value_or(Nanoseconds()), std::string(text_of(event["Executor ID"])), cores});
  }

  void add_settings(Value event) {
    const Value settings = event["Spark Properties"];
    const auto count = [&](const char* key, double usual) {
      const double given = number(settings[key]);
      return static_cast<int>(std::min(given >= 1 ? given : usual, most_cores));
    };
    application_.uses_rapids =
        text_of(settings["spark.plugins"]).find("com.nvidia.spark.SQLPlugin") != std::string::npos &&
        to_lower(text_of(settings["spark.rapids.sql.enabled"])) != "false" &&
        to_lower(text_of(settings["spark.rapids.sql.mode"])) != "explainonly";
    application_.cpus_per_task = count("spark.task.cpus", 1);
    application_.tasks_on_a_gpu = count("spark.rapids.sql.concurrentGpuTasks", 2);  // the plugin's default
    if (const double share = number(settings["spark.task.resource.gpu.amount"]); share > 1 / most_cores) {
      most_slots_of_one_ = std::max(1, static_cast<int>(1 / share));
    }
  }

  void start(Value event) {
    ++applications_;
    application_.name = text_of(event["App Name"]);
  }
  void end(Value /*event*/) { ended_ = true; }
  void note(std::string text) { application_.notes.push_back(std::move(text)); }

  // Before the first launch the executors were still starting, which no what-if here changes.
  void order_stages() {
    Nanoseconds first = Nanoseconds::max();
    for (const Stage& stage : application_.stages) first = std::min(first, stage.tasks.front().launched);
    for (Stage& stage : application_.stages)
      stage.submitted = std::clamp(stage.submitted, first, stage.tasks.front().launched);
    std::ranges::stable_sort(application_.stages, {}, &Stage::submitted);
  }

  void count_slots() {
    std::ranges::stable_sort(executor_changes_, {}, &ExecutorChange::time);
    std::map<std::string, int> alive;
    double slots = 0;
    for (const auto& [time, id, cores] : executor_changes_) {
      const int own = std::min(cores / application_.cpus_per_task, most_slots_of_one_);
      slots += own - std::exchange(alive[id], own);
      if (own == 0) alive.erase(id);
      if (slots < application_.slots || slots > most_slots) continue;
      application_.slots = static_cast<int>(slots);
      application_.executors = static_cast<int>(alive.size());
    }
  }

  simdjson::dom::parser parser_;
  Application application_;
  std::map<std::pair<std::int64_t, std::int64_t>, Stage> stages_;  // by number and attempt
  std::vector<ExecutorChange> executor_changes_;
  double origin_ = 0;
  int most_slots_of_one_ = static_cast<int>(most_cores);
  int applications_ = 0;
  std::size_t bad_events_ = 0;
  bool ended_ = false;
};

using Paths = std::vector<std::filesystem::path>;

Paths visible_entries(const std::filesystem::path& folder) {
  std::error_code ignored;
  Paths entries(std::filesystem::directory_iterator(folder, ignored), {});
  std::erase_if(entries, [](const auto& entry) { return entry.filename().string().starts_with('.'); });
  std::ranges::sort(entries);
  return entries;
}

// Spark names a rolling log's files events_N_ID, and Databricks names them eventlog and eventlog-DATE.gz.
Paths rolling_files(const std::filesystem::path& folder) {
  Paths files = visible_entries(folder);
  std::erase_if(files, [](const auto& file) {
    std::error_code ignored;
    return !file.filename().string().starts_with("event") || !is_regular_file(file, ignored);
  });
  return files;
}

// A folder is a rolling log, or spark.eventLog.dir, which has a file or a rolling log for each application.
Paths files_of(const std::string& path) {
  if (Paths rolling = rolling_files(path); !rolling.empty()) return rolling;
  Paths files;
  for (const std::filesystem::path& entry : visible_entries(path)) {
    const Paths own = entry.filename().string().starts_with("eventlog_v2_") ? rolling_files(entry) : Paths{entry};
    files.insert(files.end(), own.begin(), own.end());
  }
  return files.empty() ? Paths{path} : files;
}

bool starts_with_event(const std::filesystem::path& path) {
  if (std::error_code ignored; !is_regular_file(path, ignored)) return false;
  try {
    traces::InputFile file(path);
    const std::string_view head = file.peek(event_name_bytes);
    return head.substr(0, 12).find("\"Event\"") != std::string_view::npos || head.starts_with("LZ4Block") ||
           head.starts_with("\x82SNAPPY");
  } catch (const InputError&) {
    return false;  // the reader of traces says what is wrong, if it needs this file
  }
}

}  // namespace

bool is_event_log(const std::string& path) {
  // A folder of traces may hold a stray log. Of a rolling log only the first file counts: the newest may be empty.
  const Paths rolling = rolling_files(path);
  return rolling.empty() ? std::ranges::all_of(files_of(path), starts_with_event) : starts_with_event(rolling.front());
}

Application read_event_log(const std::string& path) {
  EventReader reader;
  for (const std::filesystem::path& file : files_of(path)) {
    if (!reader.has_several_applications()) reader.read(file);
  }
  return std::move(reader).finish(path);
}

}  // namespace linkcast::spark
