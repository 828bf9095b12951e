#include "sim/predict/variation.hpp"

#include "sim/predict/data_findings.hpp"
#include "sim/predict/figure_findings.hpp"
#include "sim/predict/gpu_findings.hpp"
#include "sim/predict/gradient_findings.hpp"
#include "sim/predict/loader_findings.hpp"
#include "sim/predict/machine_findings.hpp"
#include "sim/predict/opaque_findings.hpp"
#include "sim/predict/overlap_findings.hpp"
#include "sim/predict/rank_findings.hpp"
#include "sim/predict/recording_findings.hpp"

namespace linkcast::predict {

Variations list_variations(const replay::Replayer& recorded, Prediction& prediction) {
  const std::shared_ptr<const replay::Replayer> job = recorded.with_ranks(prediction.what_if);
  const replay::Replayer& replayer = *job;
  Variations variations;
  vary_recording(replayer, prediction, variations);
  vary_figures(replayer, prediction, variations);
  vary_overlap(replayer, prediction, variations);
  vary_machine(replayer, prediction, variations);
  vary_gpu(prediction, variations);
  vary_collectives(replayer, prediction, variations);
  vary_gradient_exchange(replayer, prediction, variations);
  vary_opaque_work(replayer, prediction, variations);
  vary_loader(replayer, prediction, variations);
  vary_data(replayer, prediction, variations);
  return variations;
}

}  // namespace linkcast::predict
