#include "sim/placement/graph_file.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "models/base/command_files.hpp"
#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/base/units.hpp"
#include "models/base/words.hpp"
#include "sim/placement/dot.hpp"
#include "sim/placement/file_format.hpp"
#include "sim/placement/pycompss.hpp"
#include "sim/placement/recorded_replay.hpp"
#include "sim/placement/wfcommons.hpp"
#include "traces/input_file.hpp"

namespace linkcast::placement {
namespace {

constexpr std::string_view home_name = "home";
constexpr std::size_t largest_instance_bytes = 256 * mebibyte;
// Only a few short fields stand before an instance's `workflow`.
constexpr std::size_t instance_head_bytes = 64 * kibibyte;

bool is_wfcommons(traces::InputFile& file) {
  std::string head = to_utf8(file.peek(instance_head_bytes));
  std::erase_if(head, [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; });
  const std::size_t start = head.starts_with("\ufeff") ? 3 : 0;
  const std::size_t workflow = head.find(R"("workflow":{)");
  return head.find('{') == start && workflow < head.find(R"("traceEvents":)");
}

TaskGraph replayed(TaskGraph graph) {
  replay_recording(graph);
  return graph;
}

bool names_home(const std::string& name) { return to_lower(name) == home_name; }

Nanoseconds parse_task_time(std::string_view text) {
  const Duration time = parse_duration(text);
  if (time > longest_task) throw ValueError(quote(text) + " is over the limit of 10 h; split the task");
  return std::max(rounded(time), Nanoseconds(1));
}

std::uint64_t parse_data_size(std::string_view text) {
  const std::uint64_t bytes = parse_bytes(text);
  if (bytes > largest_datum_bytes) throw ValueError(quote(text) + " is over the limit of 1 TiB; split it");
  return bytes;
}

std::array<Index, 2> parse_tile(std::string text) {
  std::erase(text, ' ');
  const std::size_t comma = text.find(',');
  if (comma == std::string::npos) throw ValueError(quote(text) + " is no row and column; give two numbers");
  const auto number = [](const std::string& digits) { return static_cast<Index>(parse_count(digits, 0, 1'000'000)); };
  return {number(text.substr(0, comma)), number(text.substr(comma + 1))};
}

std::array<Index, 2> read_tile(yaml::Setting tile) {
  tile.scalar = tile.comma_separated();
  tile.kind = yaml::Setting::Kind::text;
  return tile.as(+[](std::string_view text) { return parse_tile(std::string(text)); });
}

class GraphReader {
 public:
  GraphReader(const yaml::Setting& root, bool from_dot) : root_(root), from_dot_(from_dot) {}

  TaskGraph read() && {
    if (!from_dot_ || root_.find("format") != nullptr) expect_format(root_, "task graph", task_graph_format);
    if (!from_dot_) root_.expect_keys({"format", "source", "tasks", "edges"});
    graph_.name = std::filesystem::path(*root_.file).filename();
    if (const yaml::Setting* source = root_.find("source")) graph_.source = source->text();
    for (const yaml::Setting& task : root_.at("tasks").items()) read_task(task);
    if (graph_.tasks.empty()) root_.at("tasks").fail("the graph has no tasks; add some");
    if (const yaml::Setting* edges = root_.find("edges")) {
      for (const yaml::Setting& edge : edges->items()) read_edge(edge);
    }
    if (const std::vector<Index> cycle = link_tasks(graph_); !cycle.empty()) refuse_cycle(cycle);
    return std::move(graph_);
  }

 private:
  // DOT also has drawing attributes, so there an unknown key is refused only if it looks like a typo of a known one.
  void check_keys(const yaml::Setting& item, const std::vector<std::string_view>& known) const {
    if (!from_dot_) return item.expect_keys(known);
    for (const yaml::Setting& child : item.children) {
      if (std::ranges::count(known, child.key) > 0) continue;
      const auto starts_it = [&](std::string_view key) { return key.size() > 2 && child.key.starts_with(key); };
      const std::string remedy = suggest(child.key, known);
      if (remedy.ends_with('?') || std::ranges::any_of(known, starts_it)) {
        child.fail(fmt::format("unknown attribute {}; {}", quote(child.key), remedy));
      }
    }
  }

  void read_task(const yaml::Setting& entry) {
    if (const yaml::Setting* time = entry.find("time")) {
      time->fail("a time is for a kind of processor; call it cpu or gpu");
    }
    check_keys(entry, {"name", "cpu", "gpu", "memory", "tile"});
    TaskGraph::Vertex task{.name = entry.at("name").text()};
    if (names_home(task.name)) {
      if (from_dot_) return;
      entry.fail("home stands for where inputs and results lie; give the task another name");
    }
    if (const yaml::Setting* time = entry.find("cpu")) task.cpu = time->as(parse_task_time);
    if (const yaml::Setting* time = entry.find("gpu")) task.gpu = time->as(parse_task_time);
    if (const yaml::Setting* size = entry.find("memory")) task.scratch_bytes = size->as(parse_data_size);
    if (const yaml::Setting* tile = entry.find("tile")) task.tile = read_tile(*tile);
    if (!task.cpu && !task.gpu) {
      entry.fail(fmt::format("the task {} has no time; check its name, or give it cpu, gpu or both", quote(task.name)));
    }
    if (!positions_.emplace(task.name, graph_.tasks.size()).second) {
      entry.fail(fmt::format("a second task is called {}; rename one", quote(task.name)));
    }
    if (graph_.tasks.size() == most_tasks) entry.fail(fmt::format("over {} tasks; merge small ones", most_tasks));
    graph_.tasks.push_back(std::move(task));
    entries_.push_back(&entry);
  }

  // The task of this name, or `none` for "home".
  Index task_called(const yaml::Setting& name) const {
    if (names_home(name.text())) return none;
    if (const auto found = positions_.find(name.text()); found != positions_.end()) return found->second;
    std::vector<std::string_view> names{home_name};
    for (const TaskGraph::Vertex& task : graph_.tasks) names.emplace_back(task.name);
    const std::string remedy = suggest(name.text().substr(0, 64), names);
    const bool is_helpful = remedy.ends_with('?') && remedy.size() < 64;
    name.fail(fmt::format("no task is called {}; {}", quote(name.text()), is_helpful ? remedy : "list it under tasks"));
  }

  void read_edge(const yaml::Setting& entry) {
    check_keys(entry, {"from", "to", "bytes", "data"});
    if (entry.find("bytes") == nullptr) {
      entry.fail("the edge has no bytes; give its size, or 0 if it only orders tasks");
    }
    const yaml::Setting& from = entry.at("from");
    if (from.kind == yaml::Setting::Kind::list) from.fail("from takes one task; write one edge for each source");
    TaskGraph::Datum datum{.writer = task_called(from), .bytes = entry.at("bytes").as(parse_data_size)};
    const yaml::Setting& to = entry.at("to");
    for (const yaml::Setting& name : to.kind == yaml::Setting::Kind::list ? std::span(to.items()) : std::span(&to, 1)) {
      const Index reader = task_called(name);
      datum.is_result |= reader == none;
      if (reader != none) datum.readers.push_back(reader);
      if (++edges_ > most_edges) entry.fail(fmt::format("over {} edges; merge small tasks", most_edges));
    }
    if (datum.writer == none && datum.is_result) entry.fail("the edge leads from home to home; name a task");
    if (datum.readers.empty() && !datum.is_result) entry.fail("the edge leads nowhere; name a task, or home");
    add_datum(entry, std::move(datum));
  }

  // Edges from one task whose `data` has the same name carry one datum.
  void add_datum(const yaml::Setting& edge, TaskGraph::Datum datum) {
    const yaml::Setting* name = edge.find("data");
    const std::size_t next = graph_.data.size();
    const std::size_t at =
        name == nullptr ? next : named_data_.try_emplace({datum.writer, name->text()}, next).first->second;
    if (at == next) return graph_.data.push_back(std::move(datum));
    TaskGraph::Datum& known = graph_.data[at];
    if (known.bytes != datum.bytes) edge.fail("another edge gives its data another size; give both the same bytes");
    known.readers.insert(known.readers.end(), datum.readers.begin(), datum.readers.end());
    known.is_result |= datum.is_result;
  }

  [[noreturn]] void refuse_cycle(const std::vector<Index>& cycle) const {
    constexpr std::size_t most_named = 8;
    std::string names;
    for (std::size_t at = 0; at < std::min(cycle.size(), most_named); ++at) {
      names += quote(graph_.tasks[cycle[at]].name) + " -> ";
    }
    entries_[cycle.front()]->fail(fmt::format("the tasks {}{}{} wait for each other; remove one of these edges", names,
                                              cycle.size() > most_named ? "... -> " : "",
                                              quote(graph_.tasks[cycle.front()].name)));
  }

  const yaml::Setting& root_;
  bool from_dot_;
  TaskGraph graph_;
  std::map<std::string, Index> positions_;
  std::vector<const yaml::Setting*> entries_;  // by task
  std::map<std::pair<Index, std::string>, std::size_t> named_data_;
  std::size_t edges_ = 0;
};

std::string dot_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : escape_controls(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

}  // namespace

TaskGraph parse_task_graph(std::string_view bytes, const std::string& file_name) {
  std::string text = to_utf8(bytes);
  const bool is_yaml = to_lower(file_name).ends_with(".yaml") || to_lower(file_name).ends_with(".yml");
  if (is_yaml || (!names_dot_file(file_name) && text.find("digraph") == std::string::npos)) {
    return GraphReader(yaml::parse_yaml(bytes, file_name), false).read();
  }
  if (bytes.size() > largest_dot_bytes) {
    throw InputError(
        fmt::format("{}: over the limit of {} for DOT; merge small tasks", file_name, format_bytes(largest_dot_bytes)));
  }
  return GraphReader(parse_dot(std::move(text), file_name), true).read();
}

TaskGraph load_task_graph(const std::string& path) {
  if (std::error_code ignored; path != standard_input && !std::filesystem::exists(path, ignored)) {
    throw InputError(path +
                     ": no such file; give a task graph, a recorded workflow, or lu, wavefront, matmul or kmeans");
  }
  if (names_compss_run(path)) return replayed(read_compss_run(find_compss_files(path)));
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    throw InputError(path +
                     ": the folder has no complete_graph.dot; give a file, or a run of `runcompss --graph --tracing`");
  }
  traces::InputFile file(path);
  // JSON is also YAML, so a task graph may be written in it.
  const bool is_other_json =
      to_lower(path).ends_with(".json") && to_utf8(file.peek(largest_dot_bytes)).find("format") == std::string::npos;
  if (!is_wfcommons(file) && !is_other_json) return parse_task_graph(file.peek(largest_dot_bytes + 1), path);
  std::string json;
  for (std::string_view more; !(more = file.peek(mebibyte)).empty(); file.skip(more.size())) {
    if ((json += more).size() > largest_instance_bytes) file.fail("over the limit of 256 MiB; give a smaller instance");
  }
  return replayed(parse_wfcommons(json, path));
}

bool names_recorded_workflow(const std::string& path) {
  if (names_compss_run(path)) return true;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  traces::InputFile file(path);
  return is_wfcommons(file);
}

bool names_dot_file(const std::string& path) {
  return to_lower(path).ends_with(".dot") || to_lower(path).ends_with(".gv");
}

std::string to_dot(const TaskGraph& graph, std::span<const std::string> processor_of_task) {
  std::string text = fmt::format("digraph {{\n  format={}\n", task_graph_format);
  if (!graph.source.empty()) text += "  source=" + dot_quoted(graph.source) + "\n";
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const TaskGraph::Vertex& task = graph.tasks[index];
    text += fmt::format("  {} [", dot_quoted(task.name));
    if (task.cpu) text += fmt::format("cpu=\"{} ns\" ", task.cpu->count());
    if (task.gpu) text += fmt::format("gpu=\"{} ns\" ", task.gpu->count());
    if (task.scratch_bytes > 0) text += fmt::format("memory={} ", task.scratch_bytes);
    if (task.tile) text += fmt::format("tile=\"{}\" ", fmt::join(*task.tile, ","));
    text += fmt::format("xlabel={}]\n", dot_quoted(processor_of_task[index]));
  }
  const auto name = [&](Index task) { return dot_quoted(task == none ? home_name : graph.tasks[task].name); };
  for (const TaskGraph::Datum& datum : graph.data) {
    std::vector<std::string> ends(datum.readers.size() + (datum.is_result ? 1 : 0), name(none));
    std::ranges::transform(datum.readers, ends.begin(), name);
    text += fmt::format("  {} -> {{{}}} [bytes={} data={}]\n", name(datum.writer), fmt::join(ends, " "), datum.bytes,
                        &datum - graph.data.data());
  }
  return text + "}\n";
}

}  // namespace linkcast::placement
