#include "sim/cli/completion.hpp"

#include <algorithm>
#include <sstream>

#include "models/collective.hpp"
#include "models/yaml/system_text.hpp"
#include "sim/cli/installed_files.hpp"

namespace linkcast::cli {
namespace {

using Option = CommandSyntax::Option;

const Option* option_named(const CommandSyntax& command, std::string_view name) {
  const auto found = std::ranges::find_if(
      command.options, [&](const Option& option) { return std::ranges::count(option.names, name) > 0; });
  return found == command.options.end() ? nullptr : &*found;
}

// The shipped names and the YAML files here. A shell offers files by itself only when it is given no choice, so without
// these "h" would complete to h100-pcie5 and never to host.yaml.
std::vector<std::string> system_choices() {
  std::vector<std::string> names;
  for (const yaml::SystemText& shipped : yaml::shipped_system_texts()) names.push_back(shipped.file_name);
  const auto needs_no_quotes = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
  std::error_code unreadable;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(".", unreadable)) {
    const std::string name = file.filename();
    if ((name.ends_with(".yaml") || name.ends_with(".yml")) && std::ranges::all_of(name, needs_no_quotes)) {
      names.push_back(name);
    }
  }
  return names;
}

std::vector<std::string> value_choices(const Option& option, std::string_view typed) {
  const std::string& kind = option.placeholder;
  if (kind == "SYSTEM") return system_choices();
  if (typed.starts_with(Samples::prefix)) {
    if (kind == "TRACE") return sample_traces.names();
    if (std::ranges::count(option.names, "--scenario") > 0) return sample_scenarios.names();
  }
  std::vector<std::string> values;
  if (kind == "METHOD") {
    for (const models::Method method : models::methods) values.emplace_back(to_string(method));
  } else if (kind == "OP") {
    values = {"h2d", "d2h", "p2p", "send"};
    for (const CollectiveOperation operation : models::collective_operations) values.emplace_back(to_string(operation));
  } else if (!kind.empty() && std::islower(static_cast<unsigned char>(kind.front())) != 0) {
    std::istringstream listed(kind);  // such as on|off
    for (std::string value; std::getline(listed, value, '|');) values.push_back(value);
  }
  return values;
}

}  // namespace

std::string completions(const CommandSyntax& program, std::span<const std::string> words) {
  if (words.empty()) return {};
  const std::string& typed = words.back();
  const std::span<const std::string> before = words.first(words.size() - 1);
  if (std::ranges::count(before, "--") > 0) return {};  // the words after -- belong to the captured program
  if (!program.commands.empty() && !before.empty()) {
    const auto command = std::ranges::find(program.commands, before.front(), &CommandSyntax::name);
    return command == program.commands.end() ? "" : completions(*command, words.subspan(1));
  }

  std::string lines;
  const auto offer = [&](const std::string& word, const std::string& help) {
    if (word.starts_with(typed)) lines += word + (help.empty() ? "" : "\t" + std::string(first_sentence(help))) + "\n";
  };
  const auto offer_values = [&](const Option& option, const std::string& lead) {
    for (const std::string& value : value_choices(option, typed.substr(lead.size()))) offer(lead + value, "");
  };

  const Option* previous = before.empty() ? nullptr : option_named(program, before.back());
  if (previous != nullptr && !previous->placeholder.empty()) {
    offer_values(*previous, "");
  } else if (const std::size_t equals = typed.find('='); typed.starts_with('-') && equals != std::string::npos) {
    const Option* option = option_named(program, typed.substr(0, equals));
    if (option != nullptr) offer_values(*option, typed.substr(0, equals + 1));
  } else if (typed.starts_with('-')) {
    for (const Option& option : program.options) {
      for (const std::string& name : option.names) offer(name, option.help);
    }
  } else {
    for (const CommandSyntax& command : program.commands) offer(command.name, command.help);
    for (const Option& option : program.options) {
      if (option.names.empty()) offer_values(option, "");
    }
  }
  return lines;
}

}  // namespace linkcast::cli
