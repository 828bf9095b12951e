// What a DataLoader's consumer does with a batch, and which loaders are one.

#include "sim/infer/batch_handover.hpp"

#include "tests/sim/support/script.hpp"

namespace linkcast::infer {
namespace {

using traces::HostMemory;

// Each step waits 5 ms for a worker process, uploads a batch and then a few indices, and computes.
traces::Trace fed_by_process(HostMemory batches, std::string_view kernel_name) {
  Script script;
  for (int step = 0; step < 8; ++step) {
    const Nanoseconds asked = script.now();
    script.block_until(asked + 5ms, traces::ThreadState::waiting);
    script.range("next_batch", asked);
    script.upload(compute, 2ms, batches);
    script.upload(compute, 5us, HostMemory::pageable);
    script.work(3ms);
    script.kernel(compute, 1ms);
    script.sync_stream(compute);
  }
  traces::Trace trace = script.trace();
  const std::uint32_t worker = trace.threads.front().process + 1;
  trace.threads.push_back(
      {.process = worker, .id = 2000, .bursts = {{.time = program::default_window(trace).host, .work = 80ms}}});
  trace.names.intern(kernel_name);
  return trace;
}

RecordedLoader only_loader(const traces::Trace& trace) {
  const std::vector<RecordedLoader> loaders = find_loaders(program::Program(trace, program::default_window(trace)));
  REQUIRE(loaders.size() == 1);
  REQUIRE(loaders.front().workers == 1);
  return loaders.front();
}

constexpr std::string_view of_pytorch = "void at::native::vectorized_elementwise_kernel<4>";

TEST_CASE("worker processes are a DataLoader's only in a program that runs PyTorch") {
  CHECK(only_loader(fed_by_process(HostMemory::pageable, of_pytorch)).is_data_loader);
  CHECK(only_loader(fed_by_process(HostMemory::pageable, "_ZN2at6native13reduce_kernelE")).is_data_loader);
  const RecordedLoader other = only_loader(fed_by_process(HostMemory::pageable, "cupy_multiply"));
  CHECK_FALSE(other.is_data_loader);
  CHECK(other.handovers.empty());
}

TEST_CASE("a small pageable upload does not make a pinned batch pageable") {
  CHECK(only_loader(fed_by_process(HostMemory::pinned, of_pytorch)).handovers.empty());
  const RecordedLoader::Handover pageable =
      only_loader(fed_by_process(HostMemory::pageable, of_pytorch)).handovers.at(3);
  CHECK(pageable.uploads.size() == 2);
  CHECK_FALSE(pageable.work.empty());
}

TEST_CASE("a loader without workers has uploads to pin, and nothing to receive") {
  const traces::Trace trace = fed_by_process(HostMemory::pageable, of_pytorch);
  RecordedLoader loader = only_loader(trace);
  loader.workers = 0;
  const RecordedLoader::Handover handover =
      find_handovers(program::Program(trace, program::default_window(trace)), loader).at(3);
  CHECK(handover.uploads.size() == 2);
  CHECK(handover.receiving == 0ns);
  CHECK(handover.work.empty());
}

TEST_CASE("the second of two requests in one gap does not reach back over the first") {
  const traces::Trace trace = fed_by_process(HostMemory::pageable, of_pytorch);
  RecordedLoader loader = only_loader(trace);
  RecordedLoader::Ask first = loader.asks[3];
  first.request.end = loader.asks[3].request.start = first.request.end - 100us;
  loader.asks.insert(loader.asks.begin() + 3, first);
  const RecordedLoader::Handover second =
      find_handovers(program::Program(trace, program::default_window(trace)), loader).at(4);
  REQUIRE_FALSE(second.work.empty());
  for (const Interval work : second.work) CHECK(work.start >= first.request.end);
}

}  // namespace
}  // namespace linkcast::infer
