#include "sim/placement/pycompss.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/statistics.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "sim/placement/dot.hpp"
#include "sim/placement/paraver.hpp"
#include "sim/placement/transfer_tags.hpp"
#include "traces/input_file.hpp"

namespace linkcast::placement {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view graph_name = "complete_graph.dot";
constexpr std::string_view how_to_record = "record with `runcompss --graph --tracing`, and give the run's log folder";

bool names_trace(const fs::path& path) {
  const std::string name = to_lower(path.filename().string());
  return name.ends_with(".prv") || name.ends_with(".prv.gz");
}

// COMPSs writes monitor/complete_graph.dot and trace/NAME.prv. People often move them into one folder.
std::optional<fs::path> graph_in(const fs::path& folder) {
  for (const fs::path& path : {folder / graph_name, folder / "monitor" / graph_name}) {
    if (std::error_code ignored; fs::is_regular_file(path, ignored)) return path;
  }
  return std::nullopt;
}

std::optional<fs::path> trace_in(const fs::path& folder) {
  for (const fs::path& place : {folder, folder / "trace"}) {
    std::set<fs::path> found;
    std::error_code ignored;
    for (const fs::path& path : fs::directory_iterator(place, ignored)) {
      if (names_trace(path)) found.insert(path);
    }
    if (found.size() > 1) throw InputError(place.string() + ": it holds several .prv files; give the one of this run");
    if (!found.empty()) return *found.begin();
  }
  return std::nullopt;
}

yaml::Setting read_compss_graph(const std::string& path) {
  traces::InputFile file(path);
  const std::string_view bytes = file.peek(largest_dot_bytes + 1);
  if (bytes.size() > largest_dot_bytes) file.fail("over the limit of 16 MiB for DOT; record a smaller run");
  std::string text = to_utf8(bytes);
  if (std::ranges::count(text, '{') > std::ranges::count(text, '}') || text.empty()) {
    file.fail("the graph is cut off; copy it again, or let the run finish");
  }
  return parse_dot(std::move(text), path);
}

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// The most intervals that overlap.
std::size_t most_at_once(const std::vector<Interval>& times) {
  std::vector<std::pair<Nanoseconds, int>> changes;
  for (const Interval& time : times) changes.insert(changes.end(), {{time.start, 1}, {time.end, -1}});
  std::ranges::sort(changes);
  int running = 0;
  int most = times.empty() ? 0 : 1;
  for (const auto& [time, change] : changes) most = std::max(most, running += change);
  return most;
}

// The graph's nodes stand in the order in which the main program reached them. A number is a task's ID, and SynchroN is
// a wait of the main program. An edge's label names a version of a datum.
class RunReader {
 public:
  explicit RunReader(const CompssFiles& files)
      : files_(files), dot_(read_compss_graph(files.graph)), trace_(read_paraver(files.trace)) {}

  TaskGraph read() && {
    add_tasks();
    add_data();
    add_program_order();
    if (!link_tasks(graph_).empty()) fail(files_.graph, "its tasks wait for each other");
    if (count_edges(graph_) > most_edges)
      fail(files_.graph, fmt::format("over {} edges", most_edges), "record a smaller run");
    time_main_program();
    size_data();
    describe_run();
    graph_.name = fs::path(files_.trace).filename();
    graph_.source = "as recorded under COMPSs, with their serialization";
    graph_.recording = run_;
    return std::move(graph_);
  }

 private:
  struct Step {
    const TracedTask* traced = nullptr;  // null for a wait, and for a task that never ran
    Index after_wait = none;             // the latest wait before it
    bool waits_for_all = false;          // the graph shows only some of the tasks that it waits for
    Interval time;                       // of a wait: from the end of what it waited for, to the start of the next task
  };

  [[noreturn]] static void fail(const std::string& path, const std::string& cause,
                                std::string_view remedy = how_to_record) {
    throw InputError(fmt::format("{}: {}; {}", path, cause, remedy));
  }

  void add_tasks() {
    const std::map<std::uint64_t, std::string> functions = read_function_names(files_.names);
    Index wait = none;
    std::set<std::uint64_t> found;
    std::size_t missing = 0;
    for (const yaml::Setting& node : dot_.at("tasks").children) {
      const std::string& name = node.at("name").text();
      const std::optional<std::uint64_t> id = whole_number(name);
      if (!id && !name.starts_with("Synchro")) continue;
      if (steps_.size() == most_tasks)
        fail(files_.graph, fmt::format("over {} tasks", most_tasks), "record a smaller run");
      const Index index = positions_[name] = static_cast<Index>(steps_.size());
      Step& step = steps_.emplace_back(Step{.after_wait = wait});
      TaskGraph::Vertex& task = graph_.tasks.emplace_back(TaskGraph::Vertex{.cpu = Nanoseconds(1)});
      if (!id) {
        task.name = "main_program_" + name.substr(std::string_view("Synchro").size());
        task.is_main_program = true;
        step.waits_for_all = node.find("label") != nullptr && node.at("label").text() == "barrier";
        wait = index;
      } else if (const auto traced = trace_.tasks.find(*id); traced != trace_.tasks.end()) {
        found.insert(*id);
        step.traced = &traced->second;
        step.time = step.traced->time;
        const auto function = functions.find(step.traced->function);
        task.name =
            (function != functions.end() ? function->second : fmt::format("function{}_task", step.traced->function)) +
            "_" + name;
        task.cpu = std::max(step.time.length(), Nanoseconds(1));
        if (step.traced->gpus > 0) std::swap(task.cpu, task.gpu);
      } else {
        task.name = "cancelled_" + name;
        ++missing;
      }
    }
    check_match(found.size(), missing);
  }

  void check_match(std::size_t found, std::size_t missing) {
    if (found + missing == 0) fail(files_.graph, "the graph has no tasks");
    if (missing > 0 && trace_.is_cut_off) {
      fail(files_.trace, fmt::format("the trace is cut off, and lacks {} of the {} tasks", missing, found + missing),
           "copy it again, or let the run finish");
    }
    if (found == 0) fail(files_.trace, "the trace shows no task of COMPSs");
    if (found < trace_.tasks.size() || missing > found) {
      fail(files_.trace, fmt::format("the trace has {} tasks and the graph {}", trace_.tasks.size(), found + missing),
           "give the files of one run");
    }
    if (missing > 0) run_.assumptions.insert(fmt::format("that {} tasks without a time were cancelled", missing));
  }

  void add_data() {
    std::map<std::pair<Index, std::string>, std::size_t> known;
    for (const yaml::Setting& edge : dot_.at("edges").children) {
      const auto from = positions_.find(edge.at("from").text());
      const auto to = positions_.find(edge.at("to").text());
      if (from == positions_.end() || to == positions_.end()) continue;
      // One task of a group stands for all of them.
      if (edge.find("ltail") != nullptr) steps_[to->second].waits_for_all = true;
      // The writer and the reader of a stream run side by side.
      if (edge.find("style") != nullptr && edge.at("style").text() == "dashed") continue;
      const std::string label = edge.find("label") == nullptr ? "" : edge.at("label").text();
      // What the main program has before its first wait is the input.
      const Index writer = from->second == 0 && graph_.tasks.front().is_main_program && !label.empty() &&
                                   edge.at("from").text() == "Synchro0"
                               ? none
                               : from->second;
      const auto [entry, is_new] = known.try_emplace({writer, label}, graph_.data.size());
      if (is_new) {
        graph_.data.push_back({writer});
        labels_.push_back(label);
      }
      graph_.data[entry->second].readers.push_back(to->second);
    }
  }

  // The main program submits no task until its wait is over, and a barrier waits for the tasks before it. The graph
  // leaves out many of those edges.
  void add_program_order() {
    std::vector<Nanoseconds> next_start(steps_.size() + 1, Nanoseconds::max());  // of any later task
    for (std::size_t at = steps_.size(); at-- > 0;) {
      next_start[at] = steps_[at].traced ? std::min(next_start[at + 1], steps_[at].time.start) : next_start[at + 1];
    }
    std::vector<std::vector<Index>> followers(steps_.size());
    std::multimap<Nanoseconds, Index> unawaited;  // by end
    for (Index at = 0; at < steps_.size(); ++at) {
      Step& step = steps_[at];
      if (step.after_wait != none) followers[step.after_wait].push_back(at);
      if (step.traced != nullptr) unawaited.emplace(step.time.end, at);
      if (!graph_.tasks[at].is_main_program) continue;
      step.time.end = next_start[at];
      // A barrier may be for one group of tasks only, so it waits for those that had ended when it let the program go.
      while (step.waits_for_all && !unawaited.empty() && unawaited.begin()->first <= step.time.end) {
        followers[unawaited.extract(unawaited.begin()).mapped()].push_back(at);
      }
    }
    for (Index at = 0; at < steps_.size(); ++at) {
      if (!followers[at].empty()) graph_.data.push_back({at, std::move(followers[at])});
    }
  }

  // Also finds when each task was ready.
  void time_main_program() {
    span_ = {Nanoseconds::max(), {}};
    for (const auto& [id, task] : trace_.tasks) {
      span_ = {std::min(span_.start, task.time.start), std::max(span_.end, task.time.end)};
    }
    ready_.assign(steps_.size(), span_.start);
    for (const Index index : graph_.order) {
      TaskGraph::Vertex& task = graph_.tasks[index];
      for (const Index datum : task.reads) {
        const Index writer = graph_.data[datum].writer;
        if (writer != none) ready_[index] = std::max(ready_[index], steps_[writer].time.end);
      }
      if (steps_[index].traced != nullptr) continue;
      Interval& time = steps_[index].time;
      // Of several waits in a row, the last gets the time until the next task.
      const bool leads_to_task =
          task.is_main_program && time.end <= span_.end && !graph_.tasks[index + 1].is_main_program;
      time = {ready_[index], leads_to_task ? std::max(time.end, ready_[index]) : ready_[index]};
      task.cpu = std::max(time.length(), Nanoseconds(1));
    }
  }

  // The trace has the sizes of the data that moved between processes. The rest is taken to be like other versions of
  // the datum, or else like the other outputs of that function, or else like all data.
  void size_data() {
    std::vector<std::uint64_t> sizes = sizes_from_tags(labels_, trace_.transfers);
    const auto writer_of = [&](std::size_t datum) {
      return graph_.data[datum].writer == none ? nullptr : steps_[graph_.data[datum].writer].traced;
    };
    const auto object_of = [&](std::size_t datum) { return labels_[datum].substr(0, labels_[datum].find('v')); };
    std::map<const TracedTask*, std::uint64_t> outputs;
    for (std::size_t at = 0; at < sizes.size(); ++at) outputs[writer_of(at)] += labels_[at].empty() ? 0 : 1;
    std::unordered_map<std::string, std::uint64_t> of_object;
    std::map<std::uint64_t, std::vector<std::uint64_t>> of_function;
    std::vector<std::uint64_t> all;
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      if (labels_[at].empty()) continue;
      const TracedTask* writer = writer_of(at);
      if (sizes[at] == 0 && writer != nullptr) sizes[at] = writer->written_bytes / outputs[writer];
      if (sizes[at] == 0) continue;
      all.push_back(of_object[object_of(at)] = sizes[at]);
      if (writer != nullptr) of_function[writer->function].push_back(sizes[at]);
    }
    std::map<std::uint64_t, std::uint64_t> usual_of_function;
    for (const auto& [function, known] : of_function) usual_of_function[function] = quantile(known, 0.5);
    if (all.empty()) {
      for (const auto& [tag, bytes] : trace_.transfers) all.push_back(bytes);
    }
    const std::uint64_t usual = quantile(all, 0.5);

    std::size_t guessed = 0;
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      if (labels_[at].empty()) continue;
      graph_.data[at].bytes = sizes[at];
      if (sizes[at] > 0) continue;
      ++guessed;
      const auto object = of_object.find(object_of(at));
      const auto function = writer_of(at) ? usual_of_function.find(writer_of(at)->function) : usual_of_function.end();
      graph_.data[at].bytes = object != of_object.end()             ? object->second
                              : function != usual_of_function.end() ? function->second
                                                                    : usual;
    }
    if (guessed == 0) return;
    const auto data = labels_.size() - std::ranges::count(labels_, std::string());
    run_.assumptions.insert(usual == 0 ? "that data has no size, since the trace gives none"
                                       : fmt::format("the sizes of {} of {} data", guessed, data));
  }

  void describe_run() {
    struct Node {
      std::map<std::uint64_t, Nanoseconds> free_since;  // by thread
      std::vector<Interval> on_cores;
      std::vector<Interval> on_gpus;
    };
    std::vector<Index> by_start;
    for (Index at = 0; at < steps_.size(); ++at) {
      if (steps_[at].traced != nullptr) by_start.push_back(at);
    }
    std::ranges::sort(by_start, {}, [this](Index at) { return std::pair(steps_[at].time.start, at); });
    std::map<std::uint64_t, Node> nodes;
    Duration delays{};
    Duration work(1);
    Duration core_time{};
    for (const Index at : by_start) {
      const TracedTask& task = *steps_[at].traced;
      Node& node = nodes[task.node];
      // The runtime's overhead is the time for which a task could have run, with its data made and its thread free.
      const Nanoseconds free = std::exchange(node.free_since[task.thread], task.time.end);
      delays += std::max(task.time.start - std::max(ready_[at], free), Nanoseconds(0));
      (task.gpus > 0 ? node.on_gpus : node.on_cores).push_back(task.time);
      if (task.gpus > 0) continue;
      work += task.time.length();
      core_time += Duration(task.time.length()) * static_cast<double>(task.cores);
    }
    Duration all_work = delays;
    for (const TaskGraph::Vertex& task : graph_.tasks) all_work += std::max(task.cpu, task.gpu).value();
    if (all_work > longest_work / 2) fail(files_.trace, "the tasks take decades", "copy the file again");

    run_.manager = "COMPSs";
    run_.makespan = span_.length();
    run_.task_overhead = delays / static_cast<double>(by_start.size());
    run_.is_overhead_measured = true;
    run_.nodes = nodes.size();
    run_.cores_for_a_task = std::max(std::lround(core_time / work), 1L);
    // A worker has a thread for each core, but a short run may not use them all.
    std::size_t cores = 0;
    for (const auto& [number, node] : nodes) {
      cores += std::max(node.free_since.size(), most_at_once(node.on_cores) * run_.cores_for_a_task);
      run_.gpus += most_at_once(node.on_gpus);
    }
    run_.cores = (cores + nodes.size() / 2) / nodes.size();
  }

  const CompssFiles& files_;
  yaml::Setting dot_;
  ParaverTrace trace_;
  TaskGraph graph_;
  RecordedRun run_;
  std::unordered_map<std::string, Index> positions_;  // by name in the graph
  std::vector<Step> steps_;                           // by task
  std::vector<Nanoseconds> ready_;                    // by task
  std::vector<std::string> labels_;                   // by datum, for those that the graph has; empty if it only orders
  Interval span_;                                     // from the first task's start to the last one's end
};

}  // namespace

bool names_compss_run(const std::string& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) return graph_in(path).has_value();
  return names_trace(path) || fs::path(path).filename() == graph_name;
}

CompssFiles find_compss_files(const std::string& path) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(path, ignored);
  const fs::path folder = is_folder                          ? fs::path(path)
                          : fs::path(path).has_parent_path() ? fs::path(path).parent_path()
                                                             : ".";
  std::optional<fs::path> graph = is_folder || names_trace(path) ? graph_in(folder) : path;
  std::optional<fs::path> trace = !is_folder && names_trace(path) ? path : trace_in(folder);
  if (!graph) graph = graph_in(folder / "..");
  if (!trace && !is_folder) trace = trace_in(folder / "..");
  if (!graph) throw InputError(fmt::format("{}: there is no {} with this trace; {}", path, graph_name, how_to_record));
  if (!trace) throw InputError(fmt::format("{}: there is no .prv trace with this graph; {}", path, how_to_record));
  fs::path names = *trace;
  if (to_lower(names.extension().string()) == ".gz") names.replace_extension();
  return {*graph, *trace, names.replace_extension(".pcf")};
}

TaskGraph read_compss_run(const CompssFiles& files) { return RunReader(files).read(); }

}  // namespace linkcast::placement
