#include "sim/infer/batch_schedule.hpp"

#include <algorithm>

#include "models/base/rounding.hpp"

namespace linkcast::infer {

std::vector<Batch> schedule_batches(const models::LoaderSetup& setup, std::span<const models::BatchWork> work) {
  std::vector<Batch> batches;
  batches.reserve(work.size());
  const auto workers = static_cast<double>(setup.workers);
  Index epoch = 0;
  for (Index index = 0; index < work.size(); ++index) {
    const Duration fetch = work[index].fetch * work[index].left;
    const Duration preparation = work[index].preparation * work[index].left;
    // A worker with a part of a core is slower even when it is alone.
    const Duration alone = fetch / std::min(1.0, setup.storage_streams) + preparation / std::min(1.0, setup.cores);
    Batch& batch = batches.emplace_back(Batch{
        .ordered_by = index, .opens_epoch = true, .work = rounded(alone), .pinning = rounded(work[index].pinning)});
    if (setup.workers == 0) continue;
    if (work[index].start_up) epoch = index;
    batch.opens_epoch = index < epoch + setup.depth();
    batch.ordered_by = batch.opens_epoch ? epoch : static_cast<Index>(index - setup.depth());
    if (batch.opens_epoch) batch.delay = rounded(work[epoch].start_up.value_or(Duration(0)));
    if (index >= epoch + setup.workers) batch.after = static_cast<Index>(index - setup.workers);
    if (index > epoch) batch.follows = index - 1;
    batch.spacing = rounded(std::max(setup.storage_streams < workers ? fetch / setup.storage_streams : Duration(0),
                                     setup.cores < workers ? preparation / setup.cores : Duration(0)));
  }
  return batches;
}

}  // namespace linkcast::infer
