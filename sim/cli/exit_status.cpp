#include "sim/cli/exit_status.hpp"

#include <cstdio>

#include "models/base/command_files.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "sim/cli/progress_bar.hpp"
#include "traces/drafts.hpp"

namespace linkcast::cli {

int exit_status_of(int (*run)(int, char**), int argc, char** argv) {
  track_command_files();
  traces::remove_drafts_on_signals();
  try {
    ProgressBar bar;
    int status = done;
    watch_progress([&bar](const ProgressReport& report) { bar.show(report); }, [&] { status = run(argc, argv); });
    return status;
  } catch (const std::bad_alloc&) {
    std::fputs("linkcast: out of memory; give a smaller input, or raise the memory limit of this shell or job\n",
               stderr);
    return bad_input;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "linkcast: %s\n", printable(error.what()).c_str());
    return dynamic_cast<const NoGpuError*>(&error) != nullptr ? no_gpu : bad_input;
  }
}

}  // namespace linkcast::cli
