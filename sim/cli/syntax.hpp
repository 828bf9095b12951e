#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace linkcast::cli {

// A command as it is parsed. Help, shell completion and the manual's reference are all made from this.
struct CommandSyntax {
  struct Option {
    std::vector<std::string> names;  // none for a positional argument
    std::string placeholder;         // as in the help; empty if it takes no value
    std::string help;                // whole sentences, of which the first must stand alone
    std::string group;
    bool is_required = false;
    bool repeats = false;
  };

  std::string name;
  std::string help;
  std::string group;
  std::string footer;  // laid out already
  std::vector<Option> options;
  std::vector<CommandSyntax> commands;
};

// Short help is made of first sentences.
inline std::string_view first_sentence(std::string_view help) {
  help = help.substr(0, help.find(". "));
  if (help.ends_with('.')) help.remove_suffix(1);
  return help;
}

}  // namespace linkcast::cli
