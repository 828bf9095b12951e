#pragma once

#include <string_view>

// The names of the ranges with which a program says what to look at. Python's linkcast.window() and linkcast.step()
// make them, and so can any program through NVTX. They are stored in traces: never rename one.

namespace linkcast::traces {

inline constexpr std::string_view marked_window = "linkcast window";
inline constexpr std::string_view marked_step = "linkcast step";

}  // namespace linkcast::traces
