#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// A build folder and an installation have one layout, which is found from the running program's own file.

namespace linkcast::cli {

// bin/, with links resolved.
std::filesystem::path program_folder();

// Shipped files that the command line names as sample:NAME.
struct Samples {
  static constexpr std::string_view prefix = "sample:";

  std::string_view folder;  // in share/linkcast
  std::string_view ending;

  std::vector<std::string> names() const;  // in order, with the prefix
  // The path that a sample's name stands for. Any other argument is returned as it is.
  std::string operator()(const std::string& argument) const;
};

inline constexpr Samples sample_traces{"samples", ".lct"};
inline constexpr Samples sample_footprints{"samples", ".footprints"};
inline constexpr Samples sample_spark_logs{"samples", ".events"};
inline constexpr Samples sample_scenarios{"scenarios", ".yaml"};

// `shell` is bash or zsh.
std::string completion_script(const std::string& shell);

}  // namespace linkcast::cli
