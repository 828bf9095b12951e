// Each call of the installed header against the command that it stands for.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <linkcast/linkcast.hpp>

namespace {

using namespace linkcast;

const std::string sample = LINKCAST_SOURCE_DIR "/traces/samples/q6_scan.lct";
const std::string unpinned = LINKCAST_SOURCE_DIR "/tests/fixtures/mendable/pin_uploads.lct";

// A scratch folder in which the command runs.
class InFolder {
 public:
  InFolder() : folder_(std::filesystem::temp_directory_path() / "linkcast-XXXXXX") {
    REQUIRE(mkdtemp(folder_.data()) != nullptr);
  }
  InFolder(const InFolder&) = delete;
  ~InFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  std::string read(const std::string& name) const {
    std::ifstream file(path(name), std::ios::binary);
    REQUIRE(file.is_open());
    return {std::istreambuf_iterator<char>(file), {}};
  }
  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name)) << text;
    return path(name);
  }
  // Returns its standard output.
  std::string command(const std::vector<std::string>& arguments) const {
    std::string line = "cd '" + folder_ + "' && '" LINKCAST_COMMAND "'";
    for (const std::string& argument : arguments) line += " '" + argument + "'";
    const int status = std::system((line + " >stdout 2>stderr").c_str());  // NOLINT(bugprone-command-processor)
    REQUIRE_MESSAGE(status == 0, read("stderr"));
    return read("stdout");
  }

 private:
  std::string folder_;
};

bool has_field(const std::string& json, const std::string& key, const std::string& value) {
  const std::string field = '"' + key + "\": " + value;
  return json.find(field + ',') != std::string::npos || json.find(field + '\n') != std::string::npos;
}
bool has_text(const std::string& json, const std::string& key, const std::string& text) {
  return has_field(json, key, '"' + text + '"');
}
bool has_time(const std::string& json, const std::string& key, std::chrono::nanoseconds time) {
  return has_field(json, key, std::to_string(time.count()));
}

TEST_CASE_FIXTURE(InFolder, "predict") {
  const RecordedRun run({sample});
  CHECK(run.predict({{"to", "gh200"}}).json == command({"predict", sample, "--to", "gh200", "--json"}));
  CHECK(run.predict_quickly({{"to", "gh200"}}).json ==
        command({"predict", sample, "--to", "gh200", "--quick", "--json"}));

  const std::string links = LINKCAST_SOURCE_DIR "/configs/scenarios/links.yaml";
  const std::string printed = command({"predict", sample, "--scenario", links, "--json"});
  const std::vector<PredictedRun> each = run.predict_each({{{"scenario", links}}});
  CHECK(each.size() > 1);
  for (const PredictedRun& one : each) CHECK(has_time(printed, "predicted_high_ns", one.high));
  CHECK_THROWS_AS((void)run.predict({{"scenario", links}}), BadInput);
}

TEST_CASE_FIXTURE(InFolder, "analyze") {
  const RecordedRun run({sample});
  const AnalyzedRun recorded = run.analyze();
  CHECK(recorded.json == command({"analyze", sample, "--json"}));
  CHECK(recorded.bound_by == "link");
  CHECK(recorded.compute + recorded.exposed_transfer + recorded.idle == recorded.span);
  CHECK(has_time(recorded.json, "idle_ns", recorded.idle));
  CHECK(has_time(recorded.json, "infinite_link_ns", recorded.infinite_link));
  CHECK(has_field(recorded.json, "h2d_bytes", std::to_string(recorded.h2d_bytes)));
  CHECK_FALSE(recorded.prediction);

  const AnalyzedRun changed = run.analyze({{"to", "gh200"}});
  CHECK(changed.json == command({"analyze", sample, "--to", "gh200", "--json"}));
  CHECK(changed.prediction.value().predicted == changed.span);
}

TEST_CASE_FIXTURE(InFolder, "advise") {
  const AdvisedRun advice = RecordedRun({unpinned}).advise();
  CHECK(advice.json == command({"advise", unpinned, "--json"}));
  REQUIRE_FALSE(advice.suggestions.empty());
  CHECK(std::ranges::count(advice.suggestions, "pin", &AdvisedRun::Suggestion::remedy) > 0);
  CHECK_FALSE(advice.suggestions.front().places.empty());
  CHECK(has_time(advice.json, "predicted_ns", advice.suggestions.front().prediction.predicted));
  CHECK(has_time(advice.json, "noise_ns", advice.noise));
}

TEST_CASE_FIXTURE(InFolder, "sweep, whole and in shards") {
  const RecordedRun run({sample});
  const std::vector<std::string> vary{"bandwidth_scale=0.5,1,2", "pinned=off,on"};
  const SweptGrid grid = run.sweep(vary, {.fixed = {{"to", "pcie4-x16"}}});
  CHECK(grid.json == command({"sweep", sample, "--vary", vary[0], "--vary", vary[1], "--to", "pcie4-x16", "--json",
                              "-o", "grid.csv", "-o", "grid.svg"}));
  CHECK(grid.csv == read("grid.csv"));
  CHECK(grid.svg == read("grid.svg"));
  REQUIRE(grid.points.size() == 6);
  CHECK(grid.points[1].values == std::vector<std::string>{"0.5", "on"});
  const PredictedRun first = run.predict({{"to", "pcie4-x16"}, {"bandwidth_scale", "0.5"}});
  CHECK(grid.points[0].predicted == first.predicted);
  CHECK(grid.points[0].high == first.high);
  CHECK(grid.ranking.at(0).factors == std::vector<std::string>{"bandwidth_scale"});  // the scan is pinned already

  const auto shard = [&](const std::string& name, const std::string& part) {
    return write(name, run.sweep(vary, {.fixed = {{"to", "pcie4-x16"}}, .shard = part}).json);
  };
  CHECK(merge_shards({shard("2.json", "2/2"), shard("1.json", "1/2")}).json == grid.json);
  CHECK(command({"sweep", "--merge", "1.json", "2.json", "--json"}) == grid.json);
}

TEST_CASE("an exception from the progress handler stops a sweep, and reaches the caller") {
  int calls = 0;
  const auto stop = [&](std::size_t, std::size_t) {
    ++calls;
    throw std::domain_error("stop");
  };
  CHECK_THROWS_AS((void)RecordedRun({sample}).sweep({"bandwidth_scale=1,2,4"}, {.threads = 1, .progress = stop}),
                  std::domain_error);
  CHECK(calls == 1);
}

TEST_CASE_FIXTURE(InFolder, "compare") {
  const std::vector<RecordedRun> runs{RecordedRun({sample}), RecordedRun({unpinned})};
  const ComparedRuns compared = compare_runs(runs, {.what_ifs = {{{"to", "gh200"}}}, .quick = true});
  CHECK(compared.text == command({"compare", sample, unpinned, "--to", "gh200", "--quick", "-o", "c.json", "-o",
                                  "c.csv", "-o", "c.svg", "-o", "c.html"}));
  CHECK(compared.json == read("c.json"));
  CHECK(compared.csv == read("c.csv"));
  CHECK(compared.svg == read("c.svg"));
  CHECK(compared.html == read("c.html"));
  CHECK(has_time(compared.json, "step_ns", compared.runs.at(1).step.value()));
  CHECK(compared.runs.at(0).speedups.at(0) == runs[0].predict_quickly({{"to", "gh200"}}).speedup);
  CHECK(compared.runs.at(1).slowdown < 0);
  CHECK_FALSE(compare_runs({runs[1], runs[0]}, {.max_slowdown = "5%"}).passed);
  CHECK_THROWS_AS((void)compare_runs({runs[0]}), BadInput);
}

TEST_CASE_FIXTURE(InFolder, "prices") {
  // That is 0.001 a second.
  const std::string prices = write("prices.csv", "system,price_per_hour\npcie4-x16,3.6\n");
  RunOptions options;
  options.prices = {prices};
  const RecordedRun run({sample}, options);
  const PredictedRun priced = run.predict_quickly({{"to", "pcie4-x16"}});
  using Seconds = std::chrono::duration<double>;
  CHECK(1000 * priced.price_per_run.value() == doctest::Approx(Seconds(priced.predicted).count()));
  CHECK(priced.price_per_1000_steps.value() == doctest::Approx(Seconds(priced.step.value()).count()));
  CHECK(!run.predict_quickly({{"to", "gh200"}}).price_per_run.has_value());
  CHECK(run.sweep({"to=pcie4-x16,gh200"}).points.front().price_per_run.value() == priced.price_per_run.value());
  command({"report", sample, "--prices", prices, "--target", "1s", "-o", "run.html"});
  CHECK(run.report({}, "1s").html == read("run.html"));
}

TEST_CASE_FIXTURE(InFolder, "report") {
  command({"report", sample, "--to", "gh200", "-o", "run.html"});
  CHECK(RecordedRun({sample}).report({{{"to", "gh200"}}}).html == read("run.html"));
  command({"report", "dgx-h100", "-o", "system.html"});
  CHECK(report_system("dgx-h100").html == read("system.html"));
  const std::string validation =
      write("validation.json",
            command({"validate", sample, "--to", "gh200", "--against", "1s", "--tolerance", "100%", "--json"}));
  command({"report", validation, "-o", "validation.html"});
  CHECK(report_validations({validation}).html == read("validation.html"));
}

TEST_CASE_FIXTURE(InFolder, "convert") {
  command({"convert", sample, "-o", "command.lct"});
  convert_traces({sample}, path("call.lct"));
  CHECK(read("call.lct") == read("command.lct"));

  const RecordedRun run({path("call.lct")});
  command({"convert", "call.lct", "--to", "gh200", "-o", "command.pftrace"});
  run.write_timeline(path("call.pftrace"), {{{"to", "gh200"}}});
  CHECK(read("call.pftrace") == read("command.pftrace"));

  CHECK_THROWS_AS(run.write_timeline(path("call.lct")), BadInput);
  CHECK_THROWS_AS(convert_traces({path("call.lct")}, path("call.lct")), BadInput);
  CHECK(read("call.lct") == read("command.lct"));
}

TEST_CASE_FIXTURE(InFolder, "systems") {
  const DescribedSystem dgx = describe_system("dgx-h100");
  CHECK(dgx.json == command({"systems", "dgx-h100", "--json"}));
  CHECK(dgx.gpus == 8);
  CHECK(describe_system(write("copy.yaml", dgx.yaml)).yaml == dgx.yaml);

  const std::string table = command({"systems"});
  const std::vector<DescribedSystem> shipped = shipped_systems();
  CHECK(std::ssize(shipped) == std::ranges::count(table, '\n') - 1);  // less the heading
  for (const DescribedSystem& system : shipped) CHECK(table.find('\n' + system.name + ' ') != std::string::npos);
}

TEST_CASE_FIXTURE(InFolder, "cost") {
  const TransferCost copy = cost("gh200", {.op = "h2d", .bytes = "1GiB", .both_ways = true});
  CHECK(copy.json == command({"cost", "gh200", "--op", "h2d", "--bytes", "1GiB", "--both-ways", "--json"}));
  const TransferCost collective = cost("dgx-h100", {.op = "all_reduce", .bytes = "512MiB", .gpus = "32"});
  CHECK(collective.json ==
        command({"cost", "dgx-h100", "--op", "all_reduce", "--bytes", "512MiB", "--gpus", "32", "--json"}));
  for (const TransferCost& result : {copy, collective}) {
    CHECK(has_time(result.json, "time_ns", result.time));
    CHECK(has_time(result.json, "time_low_ns", result.low));
    CHECK(has_time(result.json, "time_high_ns", result.high));
    CHECK(has_text(result.json, "limited_by", result.limited_by));
  }
}

TEST_CASE_FIXTURE(InFolder, "import, and the check of collectives") {
  const std::string file = write("all_reduce.txt", R"(# Collective test starting: all_reduce_perf
# Using devices
#  Rank 0 Group 0 Pid 7 on box device 0 [0x00] NVIDIA H100 80GB HBM3
#  Rank 1 Group 0 Pid 7 on box device 1 [0x01] NVIDIA H100 80GB HBM3
#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong
1024 256 float sum -1 10.0 0.10 0.10 0 10.0 0.10 0.10 0
16384 4096 float sum -1 11.0 1.49 1.49 0 11.0 1.49 1.49 0
262144 65536 float sum -1 13.0 20.16 20.16 0 13.0 20.16 20.16 0
4194304 1048576 float sum -1 35.0 119.84 119.84 0 35.0 119.84 119.84 0
67108864 16777216 float sum -1 280.0 239.67 239.67 0 280.0 239.67 239.67 0
1073741824 268435456 float sum -1 4000.0 268.44 268.44 0 4000.0 268.44 268.44 0
# Out of bounds values : 0 OK
)");
  const CheckedCollectives check = check_collectives("dgx-h100", {file});
  CHECK(check.json == command({"cost", "dgx-h100", "--against", file, "--json"}));

  const ImportedSystem imported = import_system({file}, "box", "dgx-h100");
  CHECK(imported.summary + "Wrote box.yaml\n" == command({"convert", file, "--base", "dgx-h100", "-o", "box.yaml"}));
  CHECK(imported.system.yaml == read("box.yaml"));
  CHECK(check_collectives(path("box.yaml"), {file}).mean_error < check.mean_error);
}

TEST_CASE_FIXTURE(InFolder, "task graphs") {
  const PlacementOptions options{{"system", "dgx1-v100"}, {"size", "3072"}, {"block", "1024"}};
  const auto on_graph = [&](std::vector<std::string> words) {
    words.insert(words.begin() + 1, {"lu", "--system", "dgx1-v100", "--size", "3072", "--block", "1024"});
    return command(words);
  };
  const PlacedTasks placed = place("lu", options);
  CHECK(placed.json == on_graph({"place", "--json", "-o", "lu.dot"}));
  CHECK(placed.dot == read("lu.dot"));
  CHECK(has_time(placed.json, "predicted_ns", placed.predicted));
  CHECK(placed.processors.size() == 9 + 4 + 1);  // LU of 3 x 3 blocks

  on_graph({"report", "-o", "lu.html"});
  CHECK(report_placement("lu", options).html == read("lu.html"));
  const SweptGrid grid = sweep_placements("lu", {"gpus=1,2"}, options);
  CHECK(grid.json == on_graph({"sweep", "--vary", "gpus=1,2", "--json", "-o", "lu.csv"}));
  CHECK(grid.csv == read("lu.csv"));
}

TEST_CASE("bad input and a question without an answer have their own types") {
  CHECK_THROWS_AS(RecordedRun({"absent.lct"}), BadInput);
  CHECK_THROWS_AS((void)place("lu", {{"sytem", "gh200"}}), BadInput);
  CHECK_THROWS_AS((void)cost("gh200", {.op = "h2d"}), BadInput);
  const RecordedRun run({sample});
  CHECK_THROWS_AS((void)run.predict({{"bandwidth_scale", "fast"}}), BadInput);
  CHECK_THROWS_AS((void)run.sweep({}), BadInput);

  // These systems have no drive, and too few GPUs.
  CHECK_THROWS_AS((void)run.predict({{"to", "pcie4-x16"}, {"data_on", "drive0"}}), Unanswerable);
  CHECK_THROWS_AS((void)run.sweep({"to=pcie4-x16,pcie5-x16"}, {.fixed = {{"data_on", "drive0"}}}), Unanswerable);
  CHECK_THROWS_AS((void)cost("dgx-h100", {.op = "h2d", .bytes = "1MiB", .gpus = "16"}), Unanswerable);
}

TEST_CASE("an empty list of files is bad input") {
  CHECK_THROWS_AS((void)merge_shards({}), BadInput);
  CHECK_THROWS_AS((void)report_validations({}), BadInput);
  CHECK_THROWS_AS((void)import_system({}, "box"), BadInput);
  CHECK_THROWS_AS((void)check_collectives("dgx-h100", {}), BadInput);
  CHECK_THROWS_AS(convert_traces({}, "unwritten.lct"), BadInput);
}

}  // namespace
