#include "sim/cli/commands/spark_commands.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "sim/cli/installed_files.hpp"
#include "sim/cli/print.hpp"
#include "sim/library/outputs.hpp"
#include "sim/library/spark_jobs.hpp"
#include "sim/report/spark.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::cli {
namespace {

void print_spark_answer(const SparkOptions& options, const auto& answer) {
  print_result(options.json ? report::to_json_text(answer) : report::to_text(answer));
}

}  // namespace

bool mentions_spark_log(std::span<char* const> words) {
  // An empty file is of no kind, and Spark's options would be refused before it is read.
  if (std::error_code unknown; !words.empty() && std::filesystem::file_size(words.front(), unknown) == 0)
    throw InputError(printable(words.front()) + ": the file is empty; record the trace again");
  for (bool is_output = false; const std::string word : words) {
    if (std::exchange(is_output, word == "-o" || word == "--output")) continue;
    if (word.starts_with("sample:spark")) return true;
    std::error_code ignored;
    if (!library::names_yaml_file(word) && std::filesystem::exists(word, ignored)) return spark::is_event_log(word);
  }
  return false;
}

void run_spark_analyze(const SparkOptions& options) {
  print_spark_answer(options, spark::analyze_job(library::open_spark_job(options.log, options.from)));
}

void run_spark_predict(const SparkOptions& options) {
  const spark::ClusterChange change = spark::change_of(options.settings);
  print_spark_answer(options, spark::predict_job(library::open_spark_job(options.log, options.from), change));
}

void run_spark_sweep(const SparkOptions& options) {
  const auto ending_of = [](const std::string& path) {
    return to_lower(std::filesystem::path(path).extension().string());
  };
  for (const std::string& path : options.outputs) {
    if (const std::string ending = ending_of(path); ending != ".csv" && ending != ".json" && ending != ".svg") {
      throw InputError(path + ": the ending names no format; use .csv or .json or .svg");
    }
    library::check_output(path, {options.log});
  }
  const spark::JobSweep sweep =
      spark::sweep_job(library::open_spark_job(options.log, options.from), options.vary, options.settings);
  for (const std::string& path : options.outputs) {
    library::write_output(path, ending_of(path) == ".csv"    ? report::to_csv(sweep)
                                : ending_of(path) == ".json" ? report::to_json_text(sweep)
                                                             : report::to_svg(sweep.grid));
  }
  print_spark_answer(options, sweep);
}

}  // namespace linkcast::cli
