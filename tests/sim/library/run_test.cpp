#include "sim/library/run.hpp"

#include <doctest/doctest.h>

#include "sim/library/pages.hpp"
#include "sim/library/settings.hpp"
#include "sim/library/sweeps.hpp"
#include "sim/report/analysis.hpp"
#include "sim/report/json.hpp"
#include "traces/load.hpp"

namespace linkcast::library {
namespace {

const RunRequest scan{.paths = {LINKCAST_SOURCE_DIR "/traces/samples/q6_scan.lct"}};
const what_if::WhatIf halved{.bandwidth_scale = 0.5};

TEST_CASE("a run that keeps its graph builds it once") {
  const Run kept(scan);
  CHECK(kept.predictor().get() == kept.predictor().get());
  const Run sparing(scan, GraphLifetime::per_question);
  CHECK(sparing.predictor().use_count() == 1);
}

TEST_CASE("so it does that of its steady phase, and another part needs no second trace") {
  const Run kept({.paths = {LINKCAST_SOURCE_DIR "/tests/accuracy/recordings/open/sentence_search.lct"}});
  const program::Phases phases = kept.phases().value();
  CHECK(kept.steady_run(phases).predictor().get() == kept.steady_run(phases).predictor().get());
  const Run part(kept, RunRequest{.range = "steady"});
  CHECK(&part.trace() == &kept.trace());
  CHECK(part.window().host == phases.steady.host);
}

TEST_CASE("the answers do not depend on whether the graph is kept") {
  const Run kept(scan);
  const Run sparing(scan, GraphLifetime::per_question);
  CHECK(report::to_json_text(kept.predict(halved)) == report::to_json_text(sparing.predict(halved)));
  for (const auto& what_if : {std::optional<what_if::WhatIf>(), std::optional(halved)}) {
    const AnalysisResult first = kept.analyze(what_if);
    const AnalysisResult second = sparing.analyze(what_if);
    using Phases = program::ByPhase<AnalysisResult>;
    CHECK(report::to_json_text(Phases{first}) == report::to_json_text(Phases{second}));
  }
}

TEST_CASE("a trace in memory gives the answers of its file") {
  const Run in_memory(traces::load_trace(scan.paths), {});
  CHECK(in_memory.predict(halved, Ranges::left_out).predicted.count() == Run(scan).predict(halved).predicted.count());
  CHECK(name_of_run(in_memory.request()) == "A run");
  CHECK_THROWS_AS(Run(traces::load_trace(scan.paths), {.range = "no such range"}), InputError);
}

TEST_CASE("only a whole sweep is ranked") {
  const Run run(scan);
  SweepRequest request{.vary = {"bandwidth_scale=0.5,1,2"}};
  const SweepResult whole = SweepPlan(request, {}).run_on(run);
  REQUIRE(whole.ranking.terms.size() == 1);
  CHECK(whole.ranking.terms.front().spearman.value() == doctest::Approx(-1));  // a faster link is always better
  request.shard = "2/2";
  CHECK(SweepPlan(request, {}).run_on(run).ranking.terms.empty());
}

TEST_CASE("a request does not refer to the settings that it was made from") {
  const what_if::WhatIfRequest request = what_if_request({{"to", "gh200"}, {"bandwidth_scale", "2"}});
  const what_if::WhatIf what_if = what_if::what_ifs_for(request).at(0);
  CHECK(what_if.to.value().name == "gh200");
  CHECK(what_if.bandwidth_scale == 2);
}

}  // namespace
}  // namespace linkcast::library
