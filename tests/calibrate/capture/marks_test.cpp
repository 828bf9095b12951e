#include "traces/marks.hpp"

#include "tests/calibrate/capture/stand_in_runs.hpp"
#include "traces/load.hpp"

namespace linkcast::capture {
namespace {

using Marking = testing::StandInRuns;

// The program's last copies go on until the capture ends, so the test hangs if it never does.
TEST_CASE_FIXTURE(Marking, "Python's marks reach the trace, and the capture ends after their window") {
  const std::string script = R"(
import subprocess, sys, linkcast
with linkcast.window():
    for _ in linkcast.steps(range(2)):
        subprocess.run([sys.argv[1], "copy", "3"], check=True)
subprocess.run([sys.argv[1], "copy-until", "closed"], check=True)
)";
  const Launch job{.command = {"env", std::string("PYTHONPATH=") + LINKCAST_PYTHON_PATH, LINKCAST_INTERPRETER, "-c",
                               script, LINKCAST_STAND_IN},
                   .library = LINKCAST_NVTX_HOOKS};
  const std::string messages = testing::written_to(STDERR_FILENO, [&] {
    traces::OutputFile file(trace_path());
    CHECK(record_run(job, file).exit_status == 0);
  });
  CHECK(testing::mentions(messages, "so the capture ends"));

  const traces::Trace trace = traces::load_trace({trace_path()});
  std::vector<std::pair<std::string_view, std::ptrdiff_t>> calls_by_range;
  for (const traces::Range& range : trace.ranges) {
    const auto is_inside = [&](const traces::Call& call) { return hull(call.time, range.time) == range.time; };
    calls_by_range.emplace_back(trace.names[range.name], std::ranges::count_if(trace.calls, is_inside));
  }
  // The last step only finds that no batch is left.
  CHECK(calls_by_range ==
        decltype(calls_by_range){
            {traces::marked_window, 6}, {traces::marked_step, 3}, {traces::marked_step, 3}, {traces::marked_step, 0}});
}

}  // namespace
}  // namespace linkcast::capture
