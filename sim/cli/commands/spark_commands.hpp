#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace linkcast::cli {

struct SparkOptions {
  std::string log;
  std::string from;
  std::map<std::string, std::string> settings;
  std::vector<std::string> vary;
  std::vector<std::string> outputs;
  bool json = false;
};

// Whether the first word that names an input names a Spark event log.
bool mentions_spark_log(std::span<char* const> words);

void run_spark_analyze(const SparkOptions& options);
void run_spark_predict(const SparkOptions& options);
void run_spark_sweep(const SparkOptions& options);

}  // namespace linkcast::cli
