#pragma once

#include "sim/spark/answers.hpp"

namespace linkcast::library {

// A Spark event log, read once. `from` is the system whose host link its GPUs have. Without it PCIe 4.0 is assumed.
spark::JobReplay open_spark_job(const std::string& path, const std::string& from);

}  // namespace linkcast::library
