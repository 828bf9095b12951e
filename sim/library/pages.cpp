#include "sim/library/pages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/yaml/system_text.hpp"
#include "sim/choice/recommendation.hpp"
#include "sim/library/outputs.hpp"
#include "sim/library/settings.hpp"
#include "sim/library/systems.hpp"
#include "sim/library/validation_file.hpp"
#include "sim/report/page/system_page.hpp"
#include "traces/load.hpp"

namespace linkcast::library {
namespace {

enum class Subject : std::uint8_t { run, system, validation };

std::string_view name_of(Subject subject) {
  if (subject == Subject::run) return "a trace";
  return subject == Subject::system ? "a system" : "a validation";
}

Subject subject_of(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    const auto is_named = [&](const yaml::SystemText& shipped) { return shipped.file_name == to_lower(path); };
    return std::ranges::any_of(yaml::shipped_system_texts(), is_named) ? Subject::system : Subject::run;
  }
  if (names_yaml_file(path)) return Subject::system;
  // Reading the start of a pipe here would leave the trace reader without it.
  if (!std::filesystem::is_regular_file(path, ignored)) return Subject::run;
  return is_validation(path) ? Subject::validation : Subject::run;
}

Subject common_subject(const std::vector<std::string>& files) {
  const Subject subject = subject_of(files.front());
  for (auto file = files.begin() + 1; file != files.end(); ++file) {
    if (const Subject other = subject_of(*file); other != subject || subject == Subject::system) {
      throw InputError(fmt::format("{} is {} and {} is taken for {}; give {}", files.front(), name_of(subject), *file,
                                   name_of(other),
                                   "the traces of one run, one system, or validations, and use --from or --to "
                                   "for a run's systems"));
    }
  }
  return subject;
}

}  // namespace

std::string name_of_run(const RunRequest& request) {
  std::string name = "A run";
  if (!request.paths.empty()) {
    const std::filesystem::path path = std::filesystem::absolute(request.paths.front()).lexically_normal();
    name = (path.has_filename() ? path : path.parent_path()).filename();
  }
  if (request.paths.size() > 1) name += fmt::format(" and {} more", request.paths.size() - 1);
  if (request.range) name += ", range " + *request.range;
  if (request.window) name += ", window " + *request.window;
  return request.steps ? name + ", steps " + *request.steps : name;
}

Page system_page(const models::System& system) {
  std::vector<models::System> references;
  for (const char* name : reference_systems) references.push_back(open_system(name));
  return {report::system_page(system, references)};
}

Page validation_page(const std::vector<std::string>& paths) {
  if (paths.empty()) throw InputError("no validation was given; give the output of linkcast validate --json");
  std::vector<report::Validation> validations;
  for (const std::string& path : paths) validations.push_back(read_validation(path));
  return {report::validation_page(validations)};
}

Page page_of(const RunRequest& request, std::vector<what_if::WhatIf> what_ifs,
             const std::optional<std::string>& target) {
  if (target) parse_option("--target", *target, choice::parse_target);  // before the slow part
  if (request.paths.empty()) throw InputError("nothing to report on; name a run's traces, a system or validations");
  const std::vector<std::string> files = traces::trace_files(request.paths);
  const Subject subject = common_subject(files);
  if (subject == Subject::run) {
    RunRequest listed = request;
    listed.paths = files;
    const Run run(std::move(listed));
    return run_page(run, name_of_run(request), std::move(what_ifs), target);
  }
  if (request.selection().is_set() || request.counters || request.from || !what_ifs.empty() || target ||
      !request.prices.empty()) {
    throw InputError(
        fmt::format("{}: {} holds no run to replay; leave out --range, --target, --prices and the what-if options",
                    files.front(), name_of(subject)));
  }
  return subject == Subject::system ? system_page(open_system(files.front())) : validation_page(files);
}

}  // namespace linkcast::library
