#pragma once

#include <string_view>
#include <vector>

namespace linkcast::traces {

// Of all warnings that this release knows, sorted.
std::vector<std::string_view> warning_names();

}  // namespace linkcast::traces
