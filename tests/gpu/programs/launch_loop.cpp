// Nothing but tiny launches. The time it gains under a profiler, over their number, is the cost of tracing one.

#include "tests/gpu/programs/support/program.hpp"

using namespace linkcast::programs;

namespace {

class LaunchLoop {
 public:
  void run(std::size_t launches) {
    for (std::size_t launch = 0; launch < launches; ++launch) state_.update({.rounds = 1}, stream_);
  }

  void verify() const { state_.verify(); }

 private:
  Resident state_{1};
  Stream stream_;
};

}  // namespace

int main(int argc, char** argv) {
  std::size_t launches = 100'000;
  parse_options(argc, argv, "A loop of tiny kernel launches", {{"--launches", "Timed launches", &launches}});
  measure("launch_loop", LaunchLoop(), launches);
}
