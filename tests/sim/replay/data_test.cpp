// A larger data set, and a share of it cached on the GPU. Times in comments are milliseconds.

#include "tests/sim/support/script.hpp"

namespace linkcast::replay {
namespace {

struct TableScan {
  int chunks = 8;
  Nanoseconds upload = 10ms;  // of a chunk, over all its columns
  Nanoseconds kernel = 4ms;
  int columns = 4;
  int ahead = 0;   // chunks uploaded before the first kernel is launched
  int cached = 0;  // the first chunks, which need no upload and no buffer
  double last_chunk = 1;

  // Through three buffers.
  void run(Script& script) const {
    std::vector<Event> loaded;
    std::vector<Event> scanned;
    const auto sized = [&](int chunk, Nanoseconds time) {
      return std::chrono::duration_cast<Nanoseconds>(time * (chunk == chunks - 1 ? last_chunk : 1));
    };
    for (int chunk = 0; chunk < chunks + ahead; ++chunk) {
      if (chunk < chunks) {
        if (chunk >= cached + 3) script.wait(uploads, scanned[chunk - 3]);
        for (int column = 0; column < columns && chunk >= cached; ++column) {
          script.upload(uploads, sized(chunk, upload) / columns);
        }
        loaded.push_back(script.record(uploads));
      }
      if (chunk < ahead) continue;
      script.wait(compute, loaded[chunk - ahead]);
      script.kernel(compute, sized(chunk - ahead, kernel));
      scanned.push_back(script.record(compute));
    }
    script.download(compute, 1ms);
    script.sync_device();
  }

  Script script() const {
    Script made;
    run(made);
    return made;
  }
};

what_if::WhatIf data_times(double scale) { return {.data = {.scale = scale}}; }

double ms_for(const Script& script, const what_if::WhatIf& what_if) { return ms(script.predict(what_if).predicted); }

TEST_CASE("more data repeats the chunks, and fills and drains the pipeline once") {
  for (const int ahead : {0, 1, 2}) {
    CAPTURE(ahead);
    CHECK(ms_for(TableScan{.ahead = ahead}.script(), data_times(10)) == about(80 * 10 + 4 + 1));
    CHECK(ms_for(TableScan{.kernel = 15ms, .ahead = ahead}.script(), data_times(10)) == about(10 + 80 * 15 + 1));
  }
  CHECK(ms(TableScan{.chunks = 80}.script().predict().baseline) == about(80 * 10 + 4 + 1));
}

TEST_CASE("a short last chunk counts by its bytes") {
  const Script script = TableScan{.chunks = 6, .ahead = 1, .last_chunk = 0.5}.script();
  CHECK(ms_for(script, data_times(10)) == about(55 * 10 + 2 + 1));
}

TEST_CASE("the added chunks run at the pace of the changed machine") {
  const Script script = TableScan().script();
  CHECK(ms_for(script, {.bandwidth_scale = 0.5, .data = {.scale = 10}}) == about(80 * 20 + 4 + 1));
  // Now the kernels set it.
  CHECK(ms_for(script, {.bandwidth_scale = 10, .data = {.scale = 10}}) == about(1 + 80 * 4 + 1));
}

TEST_CASE("setup does not grow, and the range allows that it might") {
  Script script;
  for (int weights = 0; weights < 5; ++weights) script.upload(compute, 20ms);
  script.sync_device();
  TableScan().run(script);
  const predict::Prediction prediction = script.predict(data_times(10));

  CHECK(ms(prediction.predicted) == about(100 + 80 * 10 + 5));
  CHECK(prediction.uncertainties.front().name == "other_growth");
  CHECK(reach(prediction, "other_growth").high == about(10 * (100 + 8 * 10 + 5)));
  REQUIRE(prediction.assumptions.size() == 3);
  CHECK(prediction.assumptions.front().find("the loop that reads 762.9 MiB of the 1.676 GiB") != std::string::npos);
  CHECK(prediction.assumptions.back() == "that the larger data set fits in the host's memory");
}

TEST_CASE("each pass gets more chunks, and the passes stay as many") {
  Script script;
  for (int pass = 0; pass < 5; ++pass) {
    TableScan{.ahead = 1}.run(script);
    script.work(50ms);
  }
  CHECK(ms_for(script, data_times(10)) == about(5 * (80 * 10 + 5) + 4 * 50));
}

TEST_CASE("a named range says which table grows or is cached") {
  Script script;
  TableScan{.columns = 2, .ahead = 1}.run(script);
  const Nanoseconds start = script.now();
  TableScan{.upload = 20ms, .ahead = 1}.run(script);
  script.range("probe", start);

  CHECK(ms_for(script, data_times(10)) == about((80 * 10 + 5) + (80 * 20 + 5)));
  CHECK(ms_for(script, {.data = {.scale = 10, .range = "probe"}}) == about((8 * 10 + 5) + (80 * 20 + 5)));
  CHECK(ms_for(script, {.data = {.gpu_cache = 1, .range = "probe"}}) == about((8 * 10 + 5) + (8 * 4 + 1)));
}

TEST_CASE("loops that run side by side grow side by side") {
  Script script;
  for (int chunk = 0; chunk < 8; ++chunk) {
    for (const Lane lane : {compute, spare}) {
      script.on_thread(lane);
      script.upload(lane, 1ms);
      script.kernel(lane, 9ms);
    }
  }
  CHECK(ms_for(script, data_times(10)) == doctest::Approx(80 * 10).epsilon(0.02));
}

TEST_CASE("chunks that get slower widen the range") {
  Script script;
  for (int chunk = 0; chunk < 8; ++chunk) {
    script.upload(compute, 1ms);
    script.kernel(compute, chunk < 4 ? 9ms : 19ms);
  }
  const predict::Prediction prediction = script.predict(data_times(11));
  CHECK(ms(prediction.predicted) == about(88 * 15));
  CHECK(prediction.uncertainties.front().name == "chunk_pace");
  CHECK(ms(prediction.uncertainties.front().above) == about(80 * 5));
}

TEST_CASE("kernels that read host memory in place are chunks too, but say nothing of a cache") {
  Script script;
  for (int chunk = 0; chunk < 4; ++chunk) {
    const Nanoseconds start = script.now();
    script.kernel(compute, 10ms);
    script.range("linkcast read=100MB pattern=sequential", start);
  }
  CHECK(ms_for(script, data_times(10)) == about(40 * 10));
  CHECK_THROWS_WITH(script.predict({.data = {.gpu_cache = 0.5}}), doctest::Contains("in place"));
}

TEST_CASE("cached chunks come first and take only their kernels' time") {
  const Script script = TableScan{.chunks = 100}.script();
  const predict::Prediction half = script.predict({.data = {.gpu_cache = 0.5}});

  // Three buffers fill behind the cached chunks' kernels, and the fourth upload waits for one kernel more.
  CHECK(ms(half.predicted) == about(51 * 4 + 47 * 10 + 5));
  // Spread out among the others, they would compute behind the uploads.
  const predict::Uncertainty& order = half.uncertainties.front();
  CHECK(order.name == "cache_order");
  CHECK(ms(half.predicted - order.below) == about(100 * 5 + 5));
  // Had they to wait for a buffer too, the first upload would follow the 48th kernel.
  CHECK(ms(half.predicted + order.above) == about(48 * 4 + 50 * 10 + 5));
  CHECK(ms_for(script, {.data = {.gpu_cache = 1}}) == about(100 * 4 + 1));
  CHECK(script.predict({.data = {.gpu_cache = 0}}).speedup() == 1);
  CHECK(ms_for(script, {.data = {.scale = 10, .gpu_cache = 0.1}}) == about(101 * 4 + 897 * 10 + 5));
}

TEST_CASE("a cache is predicted to do what the program does with one, however far it fetches ahead") {
  for (const int ahead : {0, 1, 2}) {
    for (const int cached : {2, 10, 18}) {
      const Script with_cache = TableScan{.chunks = 20, .ahead = ahead, .cached = cached}.script();
      const Script without = TableScan{.chunks = 20, .ahead = ahead}.script();
      CAPTURE(ahead);
      CAPTURE(cached);
      CHECK(ms_for(without, {.data = {.gpu_cache = cached / 20.0}}) == about(ms(with_cache.predict().baseline)));
    }
  }
}

TEST_CASE("a cached chunk still waits for what lay ahead of its upload") {
  Script script;
  script.kernel(uploads, 100ms);
  TableScan{}.run(script);
  CHECK(ms_for(script, {.data = {.gpu_cache = 1}}) == about(100 + 8 * 4 + 1));
}

TEST_CASE("a cache does not let one loop begin before the one that it waits for has ended") {
  Script script;
  for (const Lane lane : {compute, spare}) {
    for (int chunk = 0; chunk < 8; ++chunk) {
      script.upload(uploads, 10ms);
      script.wait(lane, script.record(uploads));
      script.kernel(lane, 4ms);
    }
    script.wait(uploads, script.record(lane));
    script.download(lane, 1ms);
  }
  CHECK(ms_for(script, {.data = {.gpu_cache = 1}}) == about(2 * 8 * 4 + 1));
}

TEST_CASE("the range allows for a chunk more or fewer in the cache") {
  const predict::Prediction prediction =
      TableScan{.chunks = 10, .kernel = 1ms}.script().predict({.data = {.gpu_cache = 0.5}});
  const predict::Uncertainty& rounding = prediction.uncertainties.front();
  CHECK(rounding.name == "cache_chunks");
  CHECK(ms(rounding.below) == about(10));
  CHECK(ms(rounding.above) == about(10));
}

TEST_CASE("a cache spares the host its staging, and leaves the downloads") {
  Script script;
  for (int chunk = 0; chunk < 8; ++chunk) {
    script.blocking_upload(10ms, traces::HostMemory::pageable);
    script.kernel(legacy, 4ms);
    script.download(legacy, 2ms);
  }
  CHECK(ms_for(script, {.data = {.gpu_cache = 1}}) == about(8 * (4 + 2)));
}

TEST_CASE("three chunks are too few to show a pace") {
  CHECK_THROWS_WITH(TableScan{.chunks = 3}.script().predict(data_times(2)), doctest::Contains("no loop streams data"));
}

}  // namespace
}  // namespace linkcast::replay
