#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "sim/cli/commands/spark_commands.hpp"
#include "sim/cli/installed_files.hpp"
#include "sim/spark/cluster_change.hpp"

namespace linkcast::cli {

// `analyze`, `predict` and `sweep` for a Spark event log, which share few options with the commands for traces.
inline void add_spark_forms(CLI::App& app) {
  const auto options = std::make_shared<SparkOptions>();
  const auto add = [&](const char* name, const char* description, void (*run)(const SparkOptions&)) {
    CLI::App* command = app.add_subcommand(name, description);
    command->add_option("log", options->log, "A Spark event log: a plain or zstd file, or a folder of rolling files")
        ->type_name("LOG")
        ->transform(sample_spark_logs)
        ->required();
    command->add_option("--from", options->from, "The machine whose host link the GPUs have")->type_name("SYSTEM");
    command->add_flag("--json", options->json, "Print one JSON object");
    command->callback([options, run] { run(*options); });
    return command;
  };
  add("analyze", "Say what limits a Spark job, and what a GPU could gain", run_spark_analyze);
  CLI::App* predict = add("predict", "Predict a Spark job's time on another cluster", run_spark_predict);
  CLI::App* sweep = add("sweep", "Predict a Spark job at each point of a grid", run_spark_sweep);
  for (const spark::ClusterSetting& setting : spark::cluster_settings()) {
    const auto note = [options, &setting](const std::string& text) {
      options->settings[std::string(setting.key)] = text;
    };
    for (CLI::App* command : {predict, sweep}) {
      command->add_option_function<std::string>(setting.option(), note, std::string(setting.help))
          ->type_name(std::string(setting.placeholder));
    }
  }
  sweep->add_option("--vary", options->vary, "Any option above, and its values; repeat it for a grid")
      ->type_name("NAME=VALUES")
      ->allow_extra_args(false);
  sweep->add_option("-o,--output", options->outputs, "Also write NAME.csv, NAME.json or the plot NAME.svg; repeatable")
      ->type_name("OUT")
      ->allow_extra_args(false);
}

}  // namespace linkcast::cli
