#pragma once

#include <string>
#include <string_view>

// JSON as profilers write it. They paste names between quotes unchecked, so a name can hold anything.

namespace linkcast::traces::json_text {

inline constexpr std::size_t unfinished = std::string_view::npos;
inline constexpr std::string_view separators = " \t\r\n,";

// One past the string, object or array that `text` starts with. A quote ends a string only where JSON could go on.
std::size_t value_end(std::string_view text);

struct Objects {
  std::size_t count = 0;
  std::size_t end = 0;
};

// The whole objects at the start of the array that `text` opens. Several times as fast as value_end, because it takes
// quotes at face value. It stops before an object in which they cannot be right.
Objects leading_objects(const std::string& text);

// `text` up to the last place where an object seems to follow another in an array. Empty if there is none.
std::string_view likely_objects(std::string_view text);

// One past the trace event that `text` starts with, going by where the next one starts. For when its quotes mislead.
std::size_t event_end(std::string_view text);

// The value with its stray quotes and backslashes escaped, control characters as spaces, bytes that are not UTF-8 left
// out, and null for each missing value.
std::string mended(std::string_view value);

}  // namespace linkcast::traces::json_text
