#pragma once

#include <string>
#include <string_view>

// JSON as profilers write it. They paste names between quotes unchecked, so a name can hold anything.

namespace linkcast::json_text {

inline constexpr std::size_t unfinished = std::string_view::npos;
inline constexpr std::string_view separators = " \t\r\n,";

// One past the string, object or array that `text` starts with. A quote ends a string only where JSON could go on.
std::size_t value_end(std::string_view text);

// One past the last whole element of the run of objects in the array that `text` opens, or 0. Several times as fast as
// value_end, and right only for valid JSON.
std::size_t objects_end(const std::string& text);

// The value with its stray quotes and backslashes escaped, control characters as spaces, bytes that are not UTF-8 left
// out, and null for each missing value.
std::string mended(std::string_view value);

}  // namespace linkcast::json_text
