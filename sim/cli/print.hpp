#pragma once

#include <string_view>

#include "traces/warnings.hpp"

namespace linkcast::cli {

// To standard output; throws if it cannot be written.
void print_result(std::string_view text);
// To standard error, a line each. Call it after the result is printed. It shows only the cautions, unless
// show_all_warnings() was called. `run` says which of several they are about.
void print_warnings(const traces::Warnings& warnings, const traces::WarningDetails& details = {},
                    std::string_view run = {});
// For --verbose.
void show_all_warnings();

}  // namespace linkcast::cli
