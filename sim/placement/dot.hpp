#pragma once

#include "models/base/units.hpp"
#include "models/yaml/setting.hpp"

namespace linkcast::placement {

inline constexpr std::size_t largest_dot_bytes = 16 * mebibyte;

// Parses a Graphviz digraph into the tree that the same task graph has in YAML. Drawing attributes are kept. Graphviz
// keeps no line numbers, so errors name the node or edge. Not thread-safe.
yaml::Setting parse_dot(std::string text, const std::string& file_name);

}  // namespace linkcast::placement
