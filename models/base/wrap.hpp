#pragma once

#include <string>
#include <string_view>

#include "models/base/text.hpp"

namespace linkcast::inline base {

// Breaks `words` into lines of at most `width` columns. The first starts with `label`, and the others are indented as
// far.
inline std::string wrap_after(const std::string& label, std::string_view words, std::size_t width) {
  std::string text;
  std::string lead = label;
  while (!words.empty()) {
    const std::size_t room = width - label.size();
    const std::size_t space = words.size() <= room ? std::string_view::npos : words.rfind(' ', room);
    text += lead + printable(words.substr(0, space)) + "\n";
    words.remove_prefix(space == std::string_view::npos ? words.size() : space + 1);
    lead.assign(label.size(), ' ');
  }
  return text;
}

}  // namespace linkcast::inline base
