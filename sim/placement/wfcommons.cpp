#include "sim/placement/wfcommons.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <initializer_list>
#include <numeric>
#include <unordered_map>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/base/text.hpp"

namespace linkcast::placement {
namespace {

using Element = simdjson::dom::element;
using Seconds = std::chrono::duration<double>;
// The names that a field has had in the format's versions.
using Spellings = std::initializer_list<std::string_view>;

constexpr double most_cores_of_a_node = 1 << 20;

std::optional<Element> field(Element object, Spellings names) {
  for (const std::string_view name : names) {
    if (Element found; object[name].get(found) == simdjson::SUCCESS && !found.is_null()) return found;
  }
  return std::nullopt;
}

// Version 1.5 lists what a task is under `specification`, and how it ran under `execution`. Earlier versions have both
// in one list, with each task's files inside it.
class InstanceReader {
 public:
  explicit InstanceReader(const std::string& file_name) : file_name_(file_name) {}

  TaskGraph read(Element root) && {
    const std::optional<Element> workflow = field(root, {"workflow"});
    if (!workflow || !workflow->is_object()) fail("it has no `workflow`", "give a WfCommons instance");
    const std::optional<Element> specification = field(*workflow, {"specification"});
    const std::optional<Element> execution = specification ? field(*workflow, {"execution"}) : workflow;
    if (!execution) fail("the workflow has no `execution`, and so no task times", "give the instance of a run");

    const std::vector<Element> tasks = list(specification.value_or(*workflow), {"tasks", "jobs"});
    if (tasks.empty()) fail("the workflow has no tasks", "give the instance of a run");
    if (tasks.size() > most_tasks) fail(fmt::format("over {} tasks", most_tasks), "give a smaller instance");
    key_ = specification ? "id" : "name";
    for (const Element task : tasks) add_task(text(task, key_));
    if (specification) {
      for (const Element file : list(*specification, {"files"})) add_file(file, text(file, "id"));
    }
    for (Index task = 0; task < tasks.size(); ++task) read_task(task, tasks[task]);
    read_times(specification ? list(*execution, {"tasks"}) : tasks);
    read_run(root, *execution);
    link();
    return std::move(graph_);
  }

 private:
  struct File {
    std::uint64_t bytes = 0;
    std::vector<Index> writers;
    std::vector<Index> readers;
  };

  [[noreturn]] void fail(const std::string& cause, std::string_view remedy = "write the instance again") const {
    throw InputError(fmt::format("{}: {}; {}", file_name_, cause, remedy));
  }

  std::vector<Element> list(Element object, Spellings names) const {
    const std::optional<Element> found = field(object, names);
    if (!found) return {};
    if (!found->is_array()) fail(fmt::format("`{}` is not a list", *names.begin()));
    std::vector<Element> items;
    for (const Element item : simdjson::dom::array(*found)) items.push_back(item);
    return items;
  }
  std::string_view text(Element item) const {
    if (!item.is_string()) fail(fmt::format("{} stands where a name should", quote(simdjson::minify(item))));
    return item.get_string().value();
  }
  std::string_view text(Element object, std::string_view name) const {
    const std::optional<Element> found = field(object, {name});
    if (!found) fail(fmt::format("{} has no `{}`", quote(simdjson::minify(object)), name));
    return text(*found);
  }
  std::optional<double> number(Element object, Spellings names, double most, std::string_view owner) const {
    const std::optional<Element> found = field(object, names);
    if (!found) return std::nullopt;
    if (double value = 0; found->get(value) == simdjson::SUCCESS && value >= 0 && value <= most) return value;
    fail(fmt::format("`{}` of {} is {}", *names.begin(), quote(owner), quote(simdjson::minify(*found))),
         fmt::format("give a number from 0 to {:.0f}", most));
  }

  void add_task(std::string_view name) {
    if (!tasks_.try_emplace(name, graph_.tasks.size()).second) {
      fail(fmt::format("a second task is called {}", quote(name)), "rename one");
    }
    graph_.tasks.push_back({.name = std::string(name)});
    children_.emplace_back();
  }
  Index task_called(std::string_view name) const {
    const auto found = tasks_.find(name);
    if (found == tasks_.end()) fail(fmt::format("no task is called {}", quote(name)), "list it under `tasks`");
    return found->second;
  }

  File& add_file(Element entry, std::string_view name) {
    const auto [known, is_new] = file_numbers_.try_emplace(name, files_.size());
    File& file = is_new ? files_.emplace_back() : files_[known->second];
    // The description of version 1.3 says kilobytes, but WfCommons' own converter takes `size` for bytes.
    const std::optional<double> bytes = number(entry, {"sizeInBytes", "size"}, largest_datum_bytes, name);
    if (!bytes) fail(fmt::format("the file {} has no `sizeInBytes`", quote(name)));
    file.bytes = std::max(file.bytes, static_cast<std::uint64_t>(*bytes));
    return file;
  }
  File& file_called(std::string_view name) {
    const auto found = file_numbers_.find(name);
    if (found == file_numbers_.end()) fail(fmt::format("no file is called {}", quote(name)), "list it under `files`");
    return files_[found->second];
  }

  void read_task(Index task, Element entry) {
    for (const Element name : list(entry, {"parents"})) children_[task_called(text(name))].push_back(task);
    for (const Element name : list(entry, {"children"})) children_[task].push_back(task_called(text(name)));
    for (const Element name : list(entry, {"inputFiles"})) file_called(text(name)).readers.push_back(task);
    for (const Element name : list(entry, {"outputFiles"})) file_called(text(name)).writers.push_back(task);
    for (const Element use : list(entry, {"files"})) {
      // Nextflow's tasks write files of one name in folders of their own.
      const std::string_view folder = field(use, {"path"}) ? text(use, "path") : "";
      File& file = add_file(use, *paths_.insert(fmt::format("{}{}", folder, text(use, "name"))).first);
      (text(use, "link") == "output" ? file.writers : file.readers).push_back(task);
    }
  }

  void read_times(const std::vector<Element>& entries) {
    Seconds work{};
    Seconds core_time{};
    for (const Element entry : entries) {
      TaskGraph::Vertex& task = graph_.tasks[task_called(text(entry, key_))];
      const auto seconds = number(entry, {"runtimeInSeconds", "runtime"}, Seconds(longest_work).count(), task.name);
      if (!seconds) continue;
      task.cpu = std::max(rounded(Seconds(*seconds)), Nanoseconds(1));
      work += *task.cpu;
      core_time +=
          Seconds(*task.cpu) * number(entry, {"coreCount", "cores"}, most_cores_of_a_node, task.name).value_or(1);
    }
    for (const TaskGraph::Vertex& task : graph_.tasks) {
      if (!task.cpu)
        fail(fmt::format("the task {} has no `runtimeInSeconds`", quote(task.name)), "give a finished run");
    }
    if (work > longest_work) fail("the tasks take decades", "check that their times are in seconds");
    run_.cores_for_a_task = std::max(std::lround(core_time / work), 1L);
  }

  void read_run(Element root, Element execution) {
    const std::optional<Element> manager = field(root, {"runtimeSystem", "wms"});
    run_.manager = manager && field(*manager, {"name"}) ? text(*manager, "name") : "the workflow manager";
    const auto makespan =
        number(execution, {"makespanInSeconds", "makespan"}, Seconds(longest_work).count(), "workflow");
    run_.makespan = rounded(Seconds(makespan.value_or(0)));
    const std::vector<Element> machines = list(execution, {"machines"});
    std::vector<double> cores;
    for (const Element machine : machines) {
      const std::optional<Element> cpu = field(machine, {"cpu"});
      const auto count = cpu ? number(*cpu, {"coreCount", "count"}, most_cores_of_a_node, "cpu") : std::nullopt;
      if (count > 0) cores.push_back(*count);
    }
    run_.nodes = std::max<std::size_t>(machines.size(), 1);
    if (!cores.empty()) {
      const double mean = std::accumulate(cores.begin(), cores.end(), 0.0) / static_cast<double>(cores.size());
      run_.cores = std::max(std::lround(mean), 1L);
    }
    graph_.name = std::filesystem::path(file_name_).filename();
    graph_.source = "as recorded under " + run_.manager;
    graph_.recording = run_;
  }

  // By task: its depth, if only `parents` and `children` count.
  std::vector<Index> stated_depths() const {
    TaskGraph stated{.tasks = graph_.tasks};
    for (Index task = 0; task < children_.size(); ++task) stated.data.push_back({task, children_[task]});
    if (const std::vector<Index> cycle = link_tasks(stated); !cycle.empty()) {
      fail(fmt::format("the task {} waits for itself", quote(graph_.tasks[cycle.front()].name)), "check its `parents`");
    }
    return std::move(stated.depths);
  }

  // A task reads the version of a file that the deepest writer above it wrote, or else an input of that name.
  void add_versions(File& file, const std::vector<Index>& depths) {
    const auto depth_of = [&](Index task) { return depths[task]; };
    std::ranges::sort(file.writers, {}, [&](Index task) { return std::pair(depths[task], task); });
    file.writers.erase(std::unique(file.writers.begin(), file.writers.end()), file.writers.end());
    std::vector<TaskGraph::Datum> versions{{.bytes = file.bytes}};
    for (const Index writer : file.writers) versions.push_back({.writer = writer, .bytes = file.bytes});
    for (const Index reader : file.readers) {
      const auto above = std::ranges::lower_bound(file.writers, depths[reader], {}, depth_of) - file.writers.begin();
      versions[above].readers.push_back(reader);
    }
    for (TaskGraph::Datum& version : versions) {
      version.is_result = version.readers.empty();
      if (version.writer != none || !version.readers.empty()) graph_.data.push_back(std::move(version));
    }
  }

  void link() {
    const std::vector<Index> depths = stated_depths();
    for (File& file : files_) add_versions(file, depths);
    std::vector<std::vector<Index>> served(graph_.tasks.size());  // by task: those that read its files
    for (const TaskGraph::Datum& datum : graph_.data) {
      if (datum.writer != none) std::ranges::copy(datum.readers, std::back_inserter(served[datum.writer]));
    }
    for (Index task = 0; task < served.size(); ++task) {
      std::ranges::sort(served[task]);
      std::erase_if(children_[task], [&](Index child) { return std::ranges::binary_search(served[task], child); });
      if (!children_[task].empty()) graph_.data.push_back({task, std::move(children_[task])});
    }
    link_tasks(graph_);
    if (count_edges(graph_) > most_edges) fail(fmt::format("over {} edges", most_edges), "give a smaller instance");
  }

  const std::string& file_name_;
  std::string_view key_;  // the field by which tasks name each other
  TaskGraph graph_;
  RecordedRun run_;
  std::unordered_map<std::string_view, Index> tasks_;
  std::vector<std::vector<Index>> children_;  // by task
  std::unordered_map<std::string_view, std::size_t> file_numbers_;
  std::vector<File> files_;
  std::set<std::string> paths_;
};

}  // namespace

TaskGraph parse_wfcommons(std::string_view json, const std::string& file_name) {
  std::string text = to_utf8(json);
  if (text.starts_with("\ufeff")) text.erase(0, 3);
  simdjson::dom::parser parser;
  Element root;
  if (parser.parse(text).get(root) != simdjson::SUCCESS) {
    const std::size_t last = text.find_last_not_of(" \t\r\n");
    const bool is_whole = std::ranges::count(text, '{') == std::ranges::count(text, '}') && last != std::string::npos &&
                          text[last] == '}';
    throw InputError(file_name + (is_whole ? ": not valid JSON; check it with `python3 -m json.tool`"
                                           : ": the JSON is cut off or damaged; copy the file again"));
  }
  return InstanceReader(file_name).read(root);
}

}  // namespace linkcast::placement
