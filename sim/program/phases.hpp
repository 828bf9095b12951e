#pragma once

#include <optional>
#include <vector>

#include "sim/program/main_loop.hpp"
#include "sim/program/recording_name.hpp"

namespace linkcast::program {

inline constexpr std::string_view steady_phase = "steady";
// A shorter start-up moves no share in the verdict by more than runs on a busy host differ.
inline constexpr double least_unsteady_share = 0.1;

// A run that spends much of its time before or after its real work.
struct Phases {
  struct Named {
    std::string_view name;
    Interval time;
  };

  Interval whole;
  Window steady;
  Nanoseconds steady_end{};  // of its work on the GPU too

  Nanoseconds start_up() const { return steady.host.start - whole.start; }
  Nanoseconds wind_down() const { return whole.end - steady_end; }
  // "start-up", "steady" and "wind-down". The first and the last are left out if they take under 1% of the run.
  std::vector<Named> named() const;
};

// The steady phase is the range named "steady", or else the main loop without its warm-up, or else the work that
// follows the GPU's long idle times. Returns nothing if that is nearly the whole window.
std::optional<Phases> find_phases(const traces::Trace& trace, const Window& window);
// The same, if the window's main loop is known.
std::optional<Phases> find_phases(const traces::Trace& trace, const Window& window, const MainLoop& loop);
// Phases whose steady one is the loop without its warm-up, even if little is left out. Nothing if that is under 1%.
std::optional<Phases> find_warm_steps(const traces::Trace& trace, const Window& window, const MainLoop& loop);

// An answer for the whole run, and the same for its steady phase if it has phases.
template <class Answer>
struct ByPhase {
  struct Steady {
    Phases phases;
    Answer answer;
  };

  Answer whole;
  std::optional<Steady> steady;
  RecordingName recording;
};

}  // namespace linkcast::program
