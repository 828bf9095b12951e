#include "sim/cli/help.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/units.hpp"
#include "models/base/wrap.hpp"
#include "models/yaml/gpu_catalog.hpp"
#include "traces/warning_names.hpp"
#include "traces/warnings.hpp"

namespace linkcast::cli {
namespace {

constexpr std::size_t help_width = 100;
constexpr std::size_t option_column = 28;
constexpr std::size_t command_column = 14;

constexpr std::string_view plain_options = "Options";  // CLI11's name for them
constexpr std::string_view common_what_ifs = "Common what-ifs";

std::string help_row(const std::string& name, std::string_view text, std::size_t column) {
  if (name.size() + 4 > column) return "  " + name + "\n" + wrap_after(std::string(column, ' '), text, help_width);
  return wrap_after(fmt::format("  {:{}}", name, column - 2), text, help_width);
}

std::string spelled_out(const CommandSyntax::Option& option) {
  if (option.names.empty()) return option.placeholder + (option.repeats ? "..." : "");
  return fmt::format("{}{}{}", fmt::join(option.names, ", "), option.placeholder.empty() ? "" : " ",
                     option.placeholder);
}

std::string usage_line(const CommandSyntax& command, const std::string& invocation) {
  if (!command.commands.empty()) return invocation + " COMMAND [options]";
  std::string arguments;
  std::string program;
  for (const CommandSyntax::Option& option : command.options) {
    if (option.placeholder == "PROGRAM") {
      program = " -- " + spelled_out(option);
    } else if (option.names.empty()) {
      arguments += option.is_required ? " " + spelled_out(option) : " [" + spelled_out(option) + "]";
    } else if (option.is_required) {
      arguments += fmt::format(" {} {}", option.names.front(), option.placeholder);
    }
  }
  return fmt::format("{}{} [options]{}", invocation, arguments, program);
}

// In the order in which they first occur.
template <class Item>
std::vector<std::string> groups_of(const std::vector<Item>& items, std::vector<std::string> groups = {}) {
  for (const Item& item : items) {
    if (std::ranges::count(groups, item.group) == 0) groups.push_back(item.group);
  }
  return groups;
}

std::string list_commands(const CommandSyntax& program) {
  std::string text;
  for (const std::string& group : groups_of(program.commands)) {
    text += "\n" + group + ":\n";
    for (const CommandSyntax& command : program.commands) {
      if (command.group == group) text += help_row(command.name, first_sentence(command.help), command_column);
    }
  }
  return text;
}

std::string list_options(const CommandSyntax& command, HelpDetail detail) {
  const auto row_of = [&](const CommandSyntax::Option& option) {
    return help_row(spelled_out(option), detail == HelpDetail::all ? option.help : first_sentence(option.help),
                    option_column);
  };
  std::string text;
  for (const CommandSyntax::Option& option : command.options) {
    if (option.names.empty()) text += "\n" + row_of(option);
  }
  const std::vector<WhatIfTopic> topics = what_if_topics();
  std::string by_name;
  for (const std::string& group : groups_of(command.options, {std::string(plain_options)})) {
    std::string rows;
    std::vector<std::string_view> names;
    for (const CommandSyntax::Option& option : command.options) {
      if (option.group != group || option.names.empty()) continue;
      rows += row_of(option);
      names.push_back(option.names.back());
    }
    if (detail == HelpDetail::all || group == common_what_ifs ||
        std::ranges::count(topics, group, &WhatIfTopic::title) == 0) {
      text += fmt::format("\n{}:\n{}", group, rows);
    } else {
      by_name += help_row(group, fmt::to_string(fmt::join(names, " ")), option_column);
    }
  }
  return by_name.empty() ? text : text + "\nMore what-ifs, which --help-all explains:\n" + by_name;
}

std::string record_of(std::initializer_list<std::string_view> fields) {
  std::string line = fmt::to_string(fmt::join(fields, "\t"));
  std::ranges::replace(line, '\n', '\v');
  return line + "\n";
}

std::string command_records(const CommandSyntax& command, const std::string& invocation) {
  std::string text =
      record_of({"command", command.name, usage_line(command, invocation), command.help, command.footer});
  for (const CommandSyntax::Option& option : command.options)
    text += record_of({"option", command.name, option.group, spelled_out(option), option.help});
  return text;
}

}  // namespace

std::vector<WhatIfTopic> what_if_topics() {
  using Keys = std::vector<std::string_view>;
  const std::pair<std::string_view, Keys> keys_by_topic[] = {
      {common_what_ifs, {"to", "gpu", "bandwidth_scale", "pinned", "loader_workers", "data_scale", "nvlink", "ranks"}},
      {"Links", {"latency_scale", "extra_latency", "link", "direction"}},
      {"Copies and kernels", {"method", "data_on", "gpudirect", "copy_engines", "copy_repeats", "kernel_speed"}},
      {"Data beyond GPU memory", {"gpu_cache", "data_range"}},
      {"Many GPUs", {"nodes", "gpu_map", "replicas", "peer_access", "gpudirect_rdma", "rank_delay", "delayed_rank"}},
      {"Data-parallel training", {"gradient_bytes", "bucket_size", "no_sync"}},
      {"Data loaders",
       {"loader_prefetch", "loader_pinning", "storage_speed", "preparation_speed", "loader_jobs",
        "shared_preparation"}},
      {"A loader's cache", {"cache_share", "cache_policy", "cache_nodes", "remote_cache_speed"}},
      {"The loader as recorded",
       {"loader_cores", "storage_streams", "recorded_workers", "recorded_prefetch", "recorded_fetch_share",
        "recorded_cache_share"}}};
  std::vector<const what_if::Knob*> left;
  for (const what_if::Knob& knob : what_if::knobs()) left.push_back(&knob);
  std::vector<WhatIfTopic> topics;
  for (const auto& [title, keys] : keys_by_topic) {
    WhatIfTopic& topic = topics.emplace_back(WhatIfTopic{title});
    for (const std::string_view key : keys) {
      const auto knob = std::ranges::find(left, key, &what_if::Knob::key);
      if (knob == left.end()) continue;
      topic.knobs.push_back(*knob);
      left.erase(knob);
    }
  }
  std::erase_if(topics, [](const WhatIfTopic& topic) { return topic.knobs.empty(); });
  if (!left.empty()) topics.push_back({"Others", left});
  return topics;
}

std::string help_text(const CommandSyntax& command, const std::string& invocation, HelpDetail detail) {
  return fmt::format("{}\nUsage: {}\n{}{}", wrap_after("", command.help, help_width), usage_line(command, invocation),
                     command.commands.empty() ? list_options(command, detail) : list_commands(command),
                     command.footer.empty() ? "" : "\n" + command.footer + "\n");
}

std::string description_records(const CommandSyntax& program) {
  if (program.commands.empty()) return command_records(program, program.name);
  std::string text;
  for (const CommandSyntax& command : program.commands)
    text += command_records(command, program.name + " " + command.name);
  for (const WhatIfTopic& topic : what_if_topics()) {
    for (const what_if::Knob* knob : topic.knobs)
      text += record_of({"what-if", topic.title, knob->option(), knob->placeholder, knob->help});
  }
  for (const std::string_view name : traces::warning_names())
    text += record_of({"warning", name, traces::is_caution(name) ? "shown" : "minor", traces::explain_warning(name)});
  for (const models::Gpu& gpu : yaml::shipped_gpus()) {
    text += record_of({"gpu", gpu.name, gpu.architecture, format_bytes(gpu.memory_bytes),
                       format_bandwidth(gpu.memory_bandwidth),
                       gpu.host_links.empty() ? "" : gpu.host_links.front().name, to_string(gpu.origin)});
  }
  return text;
}

}  // namespace linkcast::cli
