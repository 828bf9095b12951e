#include <fmt/core.h>

#include <deque>

#include "calibrate/capture/command_line.hpp"
#include "calibrate/validate/experiment.hpp"
#include "models/base/command_files.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "sim/cli/exit_status.hpp"
#include "sim/cli/parse.hpp"
#include "sim/cli/print.hpp"
#include "sim/cli/what_if_options.hpp"
#include "sim/library/like_windows.hpp"
#include "sim/library/settings.hpp"

namespace {

using namespace linkcast;
using library::GraphLifetime;

struct Options {
  cli::WhatIfOptions what_if;
  capture::Launch launch{.role = capture::ChildProcess::Role::subject};
  bool has_command = false;  // else the positional arguments are traces
  std::vector<std::string> against;
  std::optional<std::string> output;
  std::string tolerance = "5%";
  int runs = 3;
  int captures = 1;
  bool json = false;

  std::optional<std::string> range() const {
    return launch.extent.range.empty() ? std::nullopt : std::optional(launch.extent.range);
  }
};

double parse_tolerance(const std::string& text) {
  return library::parse_option("--tolerance", text.ends_with('%') ? text : text + "%", parse_share);
}

bool names_trace(const std::string& text) {
  return std::filesystem::exists(text) || text.find_first_of("0123456789") != 0;
}

Nanoseconds checked_reference(Nanoseconds time) {
  if (time <= Nanoseconds(0)) {
    throw InputError("--against takes no time at all; give the other run's time, such as 81ms");
  }
  return time;
}

Nanoseconds parse_reference(const std::string& text) {
  Duration time{};
  try {
    time = std::min<Duration>(parse_duration(text), std::chrono::years(100));
  } catch (const ValueError& error) {
    throw InputError(fmt::format("--against is no file, and as a time: {}", error.what()));
  }
  return checked_reference(std::chrono::round<Nanoseconds>(time));
}

// A prediction is of a run without a profiler, so the profiler's cost is taken out of the other trace too.
Nanoseconds time_of_reference(const library::Run& other) {
  const predict::Prediction unchanged = other.predict(what_if::WhatIf(), library::Ranges::left_out);
  return checked_reference(unchanged.measured - (unchanged.replayed - unchanged.baseline));
}

void add_recording(Options& options, std::deque<library::Run>& runs) {
  const std::optional<models::System> from = options.what_if.source();
  if (options.has_command) {
    options.launch.library = capture::require_capture_support();
    fmt::print(stderr, "linkcast: the command will run once, traced\n");
    runs.emplace_back(validate::record(options.launch, options.output).trace, library::RunRequest{.from = from},
                      GraphLifetime::per_question);
    return;
  }
  std::ranges::transform(options.launch.command, options.launch.command.begin(), cli::sample_traces);
  runs.emplace_back(library::RunRequest{.paths = options.launch.command, .range = options.range(), .from = from},
                    GraphLifetime::per_question);
}

validate::Comparison compare_with_other_machine(Options& options) {
  const what_if::WhatIf what_if = options.what_if.what_ifs().front();
  validate::Comparison comparison{.change = fmt::format("On {}, against another run", describe(what_if))};
  // The references are read first, so that a mistake in one is found before the program runs.
  std::deque<library::Run> loaded;
  std::vector<std::size_t> places;  // of the traces' times among the comparison's runs
  for (const std::string& text : options.against) {
    if (!names_trace(text)) {
      comparison.runs.push_back(parse_reference(text));
      continue;
    }
    const library::Run& other = loaded.emplace_back(library::RunRequest{.paths = {text}, .range = options.range()},
                                                    GraphLifetime::per_question);
    cli::print_warnings(other.trace().warnings, other.trace().warning_details);
    places.push_back(comparison.runs.size());
    comparison.runs.emplace_back();
  }
  add_recording(options, loaded);

  std::vector<const library::Run*> runs;  // the recording is the last
  for (const library::Run& run : loaded) runs.push_back(&run);
  if (const std::optional<std::string> range = options.range() ? std::nullopt : library::range_in_common(runs)) {
    comparison.change += fmt::format(", over {} of each, since their traces cover different parts", quote(*range));
    for (const library::Run*& run : runs) {
      library::RunRequest request = run->request();
      request.range = range;
      run = &loaded.emplace_back(*run, std::move(request));
    }
  }
  for (std::size_t index = 0; index < places.size(); ++index) {
    library::check_same_work(*runs.back(), *runs[index], what_if);
    comparison.runs[places[index]] = time_of_reference(*runs[index]);
  }
  comparison.prediction = runs.back()->predict(what_if);
  comparison.recording = runs.back()->name();
  return comparison;
}

validate::Comparison compare_with_reruns(Options& options) {
  const what_if::WhatIf what_if = options.what_if.what_ifs().front();
  for (const what_if::Knob& knob : what_if::knobs()) {
    if (!knob.is_set(what_if) || knob.key == "bandwidth_scale") continue;
    throw InputError(fmt::format(
        "this machine cannot produce {}; use --bandwidth-scale, or give the changed run's trace or time as --against",
        knob.option()));
  }
  const what_if::WhatIfRequest& request = options.what_if.request;
  const bool has_scale = request.scenario_file || request.typed.contains("bandwidth_scale");
  const validate::LinkChange change = validate::link_change_for(has_scale ? what_if.bandwidth_scale : 0.5);
  const std::optional<models::System> from = options.what_if.source();
  options.launch.library = capture::require_capture_support();
  return validate::run_experiment(options.launch, change, options.runs, from, options.output, options.captures);
}

int run(int argc, char** argv) {
  Options options;
  CLI::App app(
      "Check a prediction: capture a program, predict, then rerun it on a link that really is slower or faster. "
      "--bandwidth-scale takes K or 1/K for a whole K up to 16, and is 0.5 by default. Other what-ifs need --against.",
      "linkcast validate");
  options.what_if.add_to(app);
  capture::add_extent_options(app, options.launch.extent);
  app.add_option("--runs", options.runs, "How many reruns to take the median of")
      ->type_name("N")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--captures", options.captures, "How many captures to take the median prediction of, on a noisy host")
      ->type_name("N")
      ->check(CLI::Range(1, 99))
      ->capture_default_str();
  app.add_option("--tolerance", options.tolerance, "The largest error that passes")
      ->type_name("PERCENT")
      ->capture_default_str();
  app.add_option("--against", options.against,
                 "A trace or time from the predicted machine, in place of reruns; repeat it for several")
      ->type_name("TRACE|TIME")
      ->allow_extra_args(false);
  app.add_option_function<std::string>(
         "-o,--output", [&](const std::string& path) { options.output = path; }, "Keep the capture in this file")
      ->type_name("FILE");
  app.add_flag("--json", options.json, "Print one JSON object");
  app.add_flag_callback("--verbose", cli::show_all_warnings, "Also print the minor warnings");
  app.add_option("command", options.launch.command,
                 "The program and its arguments, after --; with --against, a trace will do")
      ->type_name("PROGRAM")
      ->required();
  app.footer(
      "Examples:\n"
      "  linkcast validate --from host.yaml --bandwidth-scale 0.25 --range step -- python train.py\n"
      "  linkcast validate --to gh200 --against gh200.lct run.lct");
  if (!cli::parse_command_line(app, argc, argv)) return cli::done;

  options.has_command = std::find(argv, argv + argc, std::string_view("--")) != argv + argc;
  options.launch.stop_after_window = options.launch.extent.duration.has_value();
  if (options.what_if.what_ifs().size() > 1) {
    throw InputError("validate checks one prediction; give one --to, or --pick one scenario");
  }
  if (!options.has_command && options.against.empty()) {
    throw InputError("nothing to compare with; put the program after --, or give a trace and --against");
  }
  if (!options.has_command && app.count("--delay") + app.count("--duration") + app.count("--output") > 0) {
    throw InputError("--delay, --duration and --output apply to a capture; leave them out, or put a program after --");
  }
  if (options.captures > 1 &&
      (options.launch.extent.delay.count() > 0 || options.launch.extent.duration || !options.against.empty())) {
    throw InputError(
        "--captures needs reruns of a window that is the same each time; leave out --delay, --duration and --against");
  }
  if (!options.against.empty() && app.count("--runs") > 0) {
    throw InputError("--against takes the place of reruns; leave --runs out");
  }
  for (const std::string& word : options.launch.command) note_input(word);
  if (options.output) note_output(*options.output);
  const double tolerance = parse_tolerance(options.tolerance);

  validate::Comparison comparison =
      options.against.empty() ? compare_with_reruns(options) : compare_with_other_machine(options);
  comparison.tolerance = tolerance;
  if (options.output && options.has_command) comparison.recording.path = *options.output;
  cli::print_result(options.json ? validate::to_json_text(comparison) : validate::to_text(comparison));
  cli::print_warnings(comparison.prediction.warnings, comparison.prediction.warning_details);
  return comparison.verdict() == validate::Verdict::fail ? cli::check_failed : cli::done;
}

}  // namespace

int main(int argc, char** argv) { return cli::exit_status_of(run, argc, argv); }
