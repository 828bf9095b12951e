#include "sim/cli/print.hpp"

#include <fmt/core.h>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace linkcast::cli {
namespace {

bool is_verbose = false;

}  // namespace

void show_all_warnings() { is_verbose = true; }

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output; check where it is sent");
  }
}

void print_warnings(const traces::Warnings& warnings, const traces::WarningDetails& details, std::string_view run) {
  for (const auto& [name, count] : warnings) {
    if (!is_verbose && !traces::is_caution(name)) continue;
    fmt::print(stderr, "linkcast: warning: {}{}{}\n", printable(run), run.empty() ? "" : ": ",
               printable(traces::describe_warning(name, count, details)));
  }
}

}  // namespace linkcast::cli
