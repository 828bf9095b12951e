#pragma once

#include "sim/infer/host_wait.hpp"
#include "sim/infer/recorded_loader.hpp"

namespace linkcast::infer {

// A DataLoader's worker passes each tensor on as a file of shared memory. Whoever takes the batch asks the worker for
// each file, maps it, and later unmaps it, which frees its pages. That is the consumer, or else the pinning thread.

// Unmapping a batch over its pageable upload: both go by its pages. Measured at 0.5 to 0.95 for batches of 1 to 64 MiB
// on H100 and H200 hosts.
inline constexpr double unmapping_over_upload = 0.8;

// By ask, or none if every batch came pinned. No profiler records the unmapping, so it is sought where programs let go
// of a batch: around the request, which replaces the last one, and after each upload, as in x = x.cuda().
std::vector<RecordedLoader::Handover> find_handovers(const program::Program& program, const RecordedLoader& loader);

// Takes `share` of a handover's work out of the consumer's time.
void add_spared_handover(const RecordedLoader::Handover& handover, Index consumer, double share,
                         std::vector<HostWait>& waits);

// The consumer's mean time for a batch if it never had to wait for one.
Duration step_without_waits(const RecordedLoader& loader);
// The same with pinned batches, and without `spared_share` of the handover's work.
Duration step_when_pinned(const RecordedLoader& loader, double spared_share);

}  // namespace linkcast::infer
