#include "sim/library/spark_jobs.hpp"

#include <nanobind/stl/unique_ptr.h>

#include "sim/python/binding.hpp"
#include "sim/report/spark.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::python {
namespace {

using spark::JobReplay;

Forms forms_of_job(const auto& answer) {
  return {{"json", report::to_json_text(answer)}, {"text", report::to_text(answer)}};
}

std::unique_ptr<JobReplay> read_job(const std::string& path, const std::string& from) {
  return std::make_unique<JobReplay>(library::open_spark_job(path, from));
}

Forms job_analysis(const JobReplay& job) { return forms_of_job(spark::analyze_job(job)); }

Forms job_prediction(const JobReplay& job, const Settings& settings) {
  return forms_of_job(spark::predict_job(job, spark::change_of(settings)));
}

Forms job_sweep(const JobReplay& job, const Texts& vary, const Settings& fixed) {
  const spark::JobSweep swept = spark::sweep_job(job, vary, fixed);
  Forms forms = forms_of_job(swept);
  forms.insert({{"csv", report::to_csv(swept)}, {"svg", report::to_svg(swept.grid)}});
  return forms;
}

}  // namespace

void bind_spark_jobs(nb::module_& module) {
  const nb::class_<JobReplay> handle(module, "SparkJob");
  def_unlocked(module, "is_spark_log", spark::is_event_log);
  def_unlocked(module, "read_spark", read_job);
  def_unlocked(module, "analyze_spark", job_analysis);
  def_unlocked(module, "predict_spark", job_prediction);
  def_unlocked(module, "sweep_spark", job_sweep);
}

}  // namespace linkcast::python
