#include "sim/cli/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <cstdio>

namespace linkcast::cli {
namespace {

// A command that ends sooner feels immediate, and a bar would only flicker.
constexpr std::chrono::milliseconds noticeable_wait(300);

// A carriage return cannot erase a line that has wrapped.
std::string bar_line(const ProgressReport& report) {
  constexpr int bar_width = 30;
  const std::string filled(static_cast<std::size_t>(bar_width * report.share), '#');
  const std::string line =
      fmt::format("{:3}% [{:<{}}] {}", static_cast<int>(100 * report.share), filled, bar_width, report.stage);
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? line.substr(0, size.ws_col - 1) : line;
}

}  // namespace

void ProgressBar::show(const ProgressReport& report) {
  if (!on_terminal_ || std::chrono::steady_clock::now() < started_ + noticeable_wait) return;
  std::string line = report.stage.empty() ? "" : bar_line(report);
  if (line == drawn_) return;
  std::fputs(fmt::format("\r{:<{}}\r", line, drawn_.size()).c_str(), stderr);
  drawn_ = std::move(line);
}

}  // namespace linkcast::cli
