#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "tests/calibrate/capture/stand_in_runs.hpp"
#include "traces/load.hpp"

namespace linkcast::capture {
namespace {

using namespace std::chrono_literals;

// As in both waiting programs.
constexpr Nanoseconds job = 20ms;
constexpr int items = 5;

struct Waiting : testing::StandInRuns {
  // The capture library is never loaded here: it only says where the preloaded one lies.
  Launch preloaded(const std::string& script, const Extent& extent = {}) const {
    Launch what = launch(script, extent);
    what.library = LINKCAST_PRELOAD;
    return what;
  }

  void record(const Launch& what) {
    Outcome outcome;
    messages = testing::written_to(STDERR_FILENO, [&] {
      traces::OutputFile file(trace_path());
      outcome = record_run(what, file);
    });
    CAPTURE(messages);
    REQUIRE(outcome.exit_status == 0);
    trace = traces::load_trace({trace_path()});
    main = trace.calls.front().thread;
  }

  void run(const std::string& mechanism, const Extent& extent = {}) {
    record(preloaded("exec " LINKCAST_WAITING_PROGRAM " " + mechanism, extent));
  }

  // Python's main thread is the first of its process, and takes over the shell's id.
  void run_python(const std::string& mechanism) {
    record(preloaded("gpu copy 1; echo $$ >pid; exec " LINKCAST_PYTHON " " LINKCAST_WAITING_SCRIPT " " + mechanism));
    std::uint64_t id = 0;
    std::ifstream(folder + "/pid") >> id;
    main = static_cast<Index>(std::ranges::find(trace.threads, id, &traces::Thread::id) - trace.threads.begin());
  }

  const std::vector<traces::Thread::Wait>& waits() const { return trace.threads.at(main).waits; }

  static bool did_job_before(const traces::Thread& thread, Nanoseconds time) {
    return std::ranges::any_of(thread.waits, [&](const traces::Thread::Wait& wait) {
      return wait.kind == traces::WaitKind::sleep && wait.time.length() >= job && wait.time.end <= time;
    });
  }

  // The main thread's waits for a thread that had done its job. On a busy machine they may have no length.
  std::vector<traces::Thread::Wait> waits_for_jobs() const {
    std::vector<traces::Thread::Wait> found;
    std::ranges::copy_if(waits(), std::back_inserter(found), [&](const traces::Thread::Wait& wait) {
      return wait.waker != none && did_job_before(trace.threads[wait.waker], wait.signalled);
    });
    return found;
  }

  bool is_in_another_process(Index thread) const {
    return trace.threads.at(thread).process != trace.threads[main].process;
  }

  void check_waits_are_left_to_inference(std::string_view warning) const {
    CHECK(trace.warnings == traces::Warnings{{std::string(warning), 1}});
    CHECK(testing::mentions(messages, warning));
    CHECK(!trace.waits_recorded);
    CHECK(!trace.blocking_known);
    CHECK(!trace.host_copies_recorded);
    CHECK(!trace.ops.empty());
  }

  traces::Trace trace;
  Index main = none;
  std::string messages;
};

TEST_CASE_FIXTURE(Waiting, "each kind of wait names the thread that ended it, in any process") {
  struct Mechanism {
    std::string name;
    std::vector<traces::WaitOn> on;  // a poll that finds its event ready is not recorded
    bool crosses_processes = false;
  };
  using enum traces::WaitOn;
  for (const Mechanism& mechanism :
       {Mechanism{"condition", {condition}}, Mechanism{"futex", {condition}}, Mechanism{"semaphore", {semaphore}},
        Mechanism{"shared-semaphore", {semaphore}, true}, Mechanism{"pipe", {stream}, true},
        Mechanism{"socket-pair", {stream}, true}, Mechanism{"connection", {event}, true},
        Mechanism{"eventfd", {poll, event}}, Mechanism{"join", {exit}}, Mechanism{"child", {exit}, true}}) {
    CAPTURE(mechanism.name);
    run(mechanism.name);
    CHECK(trace.waits_recorded);
    const std::vector<traces::Thread::Wait> found = waits_for_jobs();
    REQUIRE(!found.empty());
    const traces::Thread::Wait& wait = found.front();
    CHECK(std::ranges::count(mechanism.on, wait.on) == 1);
    CHECK(wait.kind == traces::WaitKind::signal);
    CHECK(wait.signalled <= wait.time.end);
    CHECK(is_in_another_process(wait.waker) == mechanism.crosses_processes);
    CHECK(trace.calls.back().blocked_before >= wait.time.length());

    const traces::Thread::Wait& start = trace.threads[wait.waker].waits.front();
    CHECK(start.on == traces::WaitOn::start);
    CHECK(start.waker == main);
    CHECK(start.time.length() == 0ns);
    if (mechanism.name == "connection") CHECK(found.at(1).on == stream);
  }
}

TEST_CASE_FIXTURE(Waiting, "a wait that times out is a sleep") {
  run("timeout");
  REQUIRE(waits().size() == 1);
  CHECK(waits()[0].kind == traces::WaitKind::sleep);
  CHECK(waits()[0].time.length() >= job);
}

TEST_CASE_FIXTURE(Waiting, "a wait inside a CUDA call is that call's own") {
  run("inside-call");
  CHECK(waits().empty());
  CHECK(trace.calls[1].time.length() >= job);
}

TEST_CASE_FIXTURE(Waiting, "waits under way when the window opens or closes are kept") {
  run("straddle", {.duration = 200ms});
  const Interval window = trace.captured_window.value_or(Interval{});
  const auto whole = [&](const traces::Thread& thread) {
    return thread.process == trace.threads[main].process && thread.waits.size() == 1 &&
           thread.waits[0].time == window && thread.waits[0].unfinished &&
           thread.waits[0].kind == traces::WaitKind::signal;
  };
  CHECK(std::ranges::count_if(trace.threads, whole) == 1);
}

TEST_CASE_FIXTURE(Waiting, "a lock that one thread keeps to itself, and signals that nobody hears, are not recorded") {
  run("alone");
  CHECK(waits().empty());
  CHECK(!trace.warnings.contains(traces::warning::dropped_records));
  CHECK(std::filesystem::file_size(trace_path()) < 2000);
}

TEST_CASE_FIXTURE(Waiting, "copies into and out of pinned memory are tied to their transfers") {
  run("staging");
  CHECK(trace.host_copies_recorded);
  REQUIRE(trace.host_copies.size() == 2);
  const auto summary = [&](const traces::HostCopy& copy) {
    return std::tuple(copy.thread, copy.bytes, copy.direction, copy.call);
  };
  CHECK(summary(trace.host_copies[0]) == std::tuple(main, 1U << 20, traces::CopyKind::h2d, 1U));
  CHECK(summary(trace.host_copies[1]) == std::tuple(main, 1U << 19, traces::CopyKind::d2h, 2U));
}

// The program aborts if it sees a difference.
TEST_CASE_FIXTURE(Waiting, "errno, cancellation and signal handlers work as without the library") {
  for (const std::string mechanism : {"errno", "cancel", "handler"}) {
    CAPTURE(mechanism);
    run(mechanism);
    CHECK(!trace.warnings.contains(traces::warning::bad_records));
  }
}

TEST_CASE_FIXTURE(Waiting, "the capture's own threads are left out") {
  run("tracer");
  const auto did_job = [](const traces::Thread& thread) { return did_job_before(thread, traces::latest_time); };
  CHECK(std::ranges::count_if(trace.threads, did_job) == 1);
}

TEST_CASE_FIXTURE(Waiting, "more threads can wait than can make CUDA calls") {
  run("crowd");
  const auto met = [](const traces::Thread& thread) {
    return std::ranges::any_of(thread.waits,
                               [](auto& wait) { return wait.on == traces::WaitOn::condition && wait.waker != none; });
  };
  CHECK(std::ranges::count_if(trace.threads, met) == Channel::max_threads + 100);
  CHECK(!trace.warnings.contains(traces::warning::threads_unwatched));
}

TEST_CASE_FIXTURE(Waiting, "the user's own preloaded libraries stay, and an untraced rerun gets none of ours") {
  setenv("LD_PRELOAD", "libm.so.6", 1);
  const Launch telling = preloaded("gpu copy 1; echo \"<$LD_PRELOAD>\" >&2");
  record(telling);
  CHECK(testing::mentions(messages, "<libm.so.6:" LINKCAST_PRELOAD ">"));
  CHECK(testing::written_to(STDERR_FILENO, [&] { time_run(telling, {}); }) == "<libm.so.6>\n");
  unsetenv("LD_PRELOAD");
}

TEST_CASE_FIXTURE(Waiting, "without the preloaded library a capture says so, and records the rest") {
  Launch what = preloaded("gpu copy 1");
  what.library = folder + "/liblinkcast_capture.so";
  record(what);
  CHECK(testing::mentions(messages, "waits are not recorded"));
  check_waits_are_left_to_inference(traces::warning::preload_missing);
}

TEST_CASE_FIXTURE(Waiting, "a capture that misses any waits says so, and relies on none") {
  record(preloaded("gpu copy 1; export LD_PRELOAD=libm.so.6; gpu copy 1"));
  check_waits_are_left_to_inference(traces::warning::preload_missing);
  run("no-room");
  check_waits_are_left_to_inference(traces::warning::threads_unwatched);
  run("overflow");
  check_waits_are_left_to_inference(traces::warning::waits_dropped);
}

TEST_CASE_FIXTURE(Waiting, "a capture without waits preloads nothing") {
  Launch what = preloaded("gpu copy 1; echo \"$LD_PRELOAD\" >&2");
  what.record_waits = false;
  record(what);
  CHECK(!testing::mentions(messages, "liblinkcast_preload"));
  check_waits_are_left_to_inference(traces::warning::waits_off);
}

TEST_CASE_FIXTURE(Waiting, "the library is preloaded from a path with a space and a colon") {
  Launch what = preloaded("gpu copy 1; exec " LINKCAST_WAITING_PROGRAM " pipe");
  what.library = folder + "/my tools:2/liblinkcast_preload.so";
  std::filesystem::create_directory(what.library.parent_path());
  std::filesystem::copy_file(LINKCAST_PRELOAD, what.library);
  record(what);
  CHECK(trace.waits_recorded);
  CHECK(trace.warnings.empty());
}

TEST_CASE_FIXTURE(Waiting, "either library is refused if it is of another build") {
  for (const std::string name : {"/liblinkcast_capture.so", "/liblinkcast_preload.so"}) {
    std::string layout = this_layout().data();
    layout.back() ^= 1;
    std::ofstream(folder + name) << layout;
    Launch what = launch("gpu copy 1");
    what.library = folder + "/liblinkcast_capture.so";
    traces::OutputFile file(trace_path());
    CHECK_THROWS_WITH_AS(record_run(what, file), doctest::Contains((name + " is from another build").c_str()),
                         NoGpuError);
    std::filesystem::remove(folder + name);
  }
}

TEST_CASE_FIXTURE(Waiting, "a process maps only its own lanes, and is watched under a limit on its address space") {
  run("mapped");
  record(preloaded("gpu copy 1; ulimit -v 65536; echo passed | cat >&2"));
  CHECK(testing::mentions(messages, "passed"));
  CHECK(trace.waits_recorded);
}

TEST_CASE_FIXTURE(Waiting, "a file is asked what it is once a millisecond, and again when its number is reused") {
  run("file");
  run("reuse");
  const auto is_piped = [](const traces::Thread::Wait& wait) { return wait.on == traces::WaitOn::stream; };
  CHECK(std::ranges::count_if(waits_for_jobs(), is_piped) == 4);
}

#ifdef LINKCAST_PYTHON
TEST_CASE_FIXTURE(Waiting, "Python's queues, futures and joins name their producer") {
  for (const std::string mechanism : {"queue", "future", "join"}) {
    CAPTURE(mechanism);
    run_python(mechanism);
    // An item that was there already shows as a lock that its producer held last.
    const std::vector<traces::Thread::Wait> found = waits_for_jobs();
    REQUIRE(!found.empty());
    CHECK(!is_in_another_process(found.front().waker));
    if (mechanism == "join") CHECK(found.back().kind == traces::WaitKind::signal);
  }
}

TEST_CASE_FIXTURE(Waiting, "each item of a multiprocessing queue is traced to the worker that made it") {
  for (const std::string mechanism : {"fork", "spawn", "large"}) {
    CAPTURE(mechanism);
    run_python(mechanism);
    // A feeder thread of the worker's process writes what the worker has put.
    const auto is_fed = [&](const traces::Thread::Wait& wait) {
      if (wait.waker == none || !is_in_another_process(wait.waker) || wait.on == traces::WaitOn::exit) return false;
      return std::ranges::any_of(trace.threads[wait.waker].waits, [&](const traces::Thread::Wait& feeder) {
        return feeder.waker != none && did_job_before(trace.threads[feeder.waker], wait.signalled);
      });
    };
    // A large item is written as its length and then its bytes, and is read in many parts.
    const auto messages_read = std::ranges::count_if(waits(), is_fed);
    CHECK(messages_read >= items);
    CHECK(messages_read <= 2 * items + 1);
  }
}

TEST_CASE_FIXTURE(Waiting,
                  "a read through cuFile counts with the bytes that reached the GPU, and not into host memory") {
  run("cufile");
  REQUIRE(std::ranges::count(trace.ops, traces::HostMemory::storage, &traces::Op::memory) == 1);
  const traces::Op& read = *std::ranges::find(trace.ops, traces::HostMemory::storage, &traces::Op::memory);
  CHECK(read.bytes == 1 << 20);
  CHECK(read.copy == traces::CopyKind::h2d);
}

TEST_CASE_FIXTURE(Waiting, "the GIL and a shared lock are contention, and only the lock has a waker") {
  run_python("contend");
  const auto count = [&](traces::WaitOn on, bool has_waker) {
    return std::ranges::count_if(waits(), [&](const traces::Thread::Wait& wait) {
      return wait.kind == traces::WaitKind::lock && wait.on == on && (wait.waker != none) == has_waker;
    });
  };
  CHECK(count(traces::WaitOn::gil, false) > 0);
  CHECK(count(traces::WaitOn::gil, true) == 0);
  CHECK(std::ranges::count(waits(), traces::WaitOn::condition, &traces::Thread::Wait::on) == 0);
  if (LINKCAST_PYTHON_LOCKS_ARE_SEMAPHORES) CHECK(count(traces::WaitOn::semaphore, true) >= items - 1);
}
#endif

}  // namespace
}  // namespace linkcast::capture
