// The grid, its shards and the knee.

#include "sim/sweep/sweep.hpp"

#include "models/base/errors.hpp"
#include "sim/sweep/sweep_merge.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::sweep {
namespace {

// 40 ms of upload at 10 GB/s, and then 60 ms of kernel.
class SerialRun {
  static traces::Trace record() {
    Script script;
    script.upload(compute, 40ms);
    script.kernel(compute, 60ms);
    return script.trace();
  }
  traces::Trace trace_ = record();

 public:
  predict::Predictor predictor{trace_, program::default_window(trace_), Script::system()};
};

TEST_CASE("a range of values goes in equal ratios, or in equal steps with :lin") {
  CHECK(parse_factor_option("bandwidth_scale=1..8:4").numbers == std::vector<double>{1, 2, 4, 8});
  CHECK(parse_factor_option("bandwidth_scale=1..7:4:lin").numbers == std::vector<double>{1, 3, 5, 7});
  CHECK(parse_factor_option("bandwidth_scale=2,2.0,3").numbers == std::vector<double>{2, 3});
  CHECK_THROWS_AS(parse_factor_option("bandwidth_scale=1..8:1"), InputError);
}

TEST_CASE("the last factor varies fastest") {
  const Grid grid({"kernel_speed=1,2", "bandwidth=5GB/s,20GB/s,40GB/s"}, {});
  CHECK(grid.size() == 2 * 3);
  CHECK(levels_at(grid.factors(), 1 * 3 + 2) == std::vector<std::size_t>{1, 2});
  CHECK(grid.what_if_at(1 * 3 + 2, SerialRun().predictor).bandwidth_scale == 40 / 10);
}

TEST_CASE("points are dealt to the shards in turn") {
  CHECK(Shard{1, 3}.points(7) == std::vector<std::size_t>{0, 3, 6});
  CHECK(Shard{3, 3}.points(7) == std::vector<std::size_t>{2, 5});
  CHECK(Shard{3, 3}.points(2).empty());
}

TEST_CASE_FIXTURE(SerialRun, "shards merge in any order into the whole sweep, if none is missing") {
  const Grid grid({"bandwidth_scale=0.5,1,2,4"}, {});
  const auto shard = [&](std::size_t number) {
    return std::pair(std::to_string(number), sweep_grid(predictor, grid, {.shard = {number, 3}}));
  };
  const Sweep whole = merge_shards({shard(3), shard(1), shard(2)});
  REQUIRE(whole.points.size() == 4);
  CHECK(ms(whole.points[0].time) == about(80 + 60));
  CHECK(ms(whole.points[1].time) == about(40 + 60));
  CHECK(ms(whole.points[2].time) == about(20 + 60));
  CHECK(ms(whole.points[3].time) == about(10 + 60));
  CHECK_THROWS_WITH_AS(merge_shards({shard(1)}), "missing shards of 3: 2-3; run those, and merge again", InputError);
}

TEST_CASE_FIXTURE(SerialRun, "the knee is where the link gives 95% of all that it can save") {
  const BandwidthCurve curve(predictor, {});
  CHECK(ms(curve.floor()) == about(60));
  // 5% of the 40 ms are left, so the link is 20 times as fast.
  CHECK(ms(curve.knee_goal()) == about(60 + 2));
  CHECK(curve.knee().value().bandwidth.bytes_per_second / 1e9 == about(20 * 10));
  CHECK(curve.least_for(70ms).value().bandwidth.bytes_per_second / 1e9 == about(4 * 10));
  CHECK_FALSE(curve.least_for(59ms));
}

}  // namespace
}  // namespace linkcast::sweep
