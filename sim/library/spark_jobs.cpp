#include "sim/library/spark_jobs.hpp"

namespace linkcast::library {

spark::JobReplay open_spark_job(const std::string& path, const std::string& from) {
  const Bandwidth link = spark::host_link_of(from.empty() ? "pcie4-x16" : from);
  spark::Application application = spark::read_event_log(path);
  if (application.uses_rapids && from.empty()) {
    application.notes.emplace_back("The GPUs' link is assumed to be PCIe 4.0 x16; set it with --from.");
  }
  return {std::move(application), link};
}

}  // namespace linkcast::library
