#pragma once

#include "sim/replay/routes.hpp"

namespace linkcast::replay {

// A recorded collective rarely takes exactly the time that the model gives for the recording machine. These are the
// assumptions about what happens to the difference, the rest, on the target.
enum class NcclRest : std::uint8_t {
  usual,     // `scales` if the user named that machine and all ranks were recorded; otherwise `stays`
  scales,    // it scales with the links
  stays,     // it is waiting or contention with other kernels, and stays the same
  vanishes,  // it was specific to the recording machine
  is_all,    // a collective of unknown size moved almost no data, and keeps its whole time
};

struct NcclPerturbation {
  NcclRest rest = NcclRest::usual;
  double change = 1;  // multiplies the change that the what-if makes to a collective's time
};

// Re-times collectives by comparing their modelled times on the recording machine and on the target. It also adds their
// engines to the target's machine, so that they contend with copies. See docs/model.md.
class NcclModel {
 public:
  NcclModel(const program::Job& job, const Routes& source, Routes& target, const what_if::WhatIf& what_if,
            bool source_is_stated, NcclPerturbation perturbation = {});

  // The task of the kernel that moves an exchange's data. `recorded` is its recorded time for that, and `own` is that
  // time without contention.
  engine::Task task(Index exchange, Duration recorded, Duration own) const;
  // Whether the modelled time of any collective differs between the source and the target.
  bool changes_times() const;
  // The spread of the target's regimes, as a mean over the kinds of collective that is weighted by their times.
  double target_spread() const { return target_spread_; }

 private:
  struct Timing {
    Duration source{};  // zero if the model has no answer
    Duration target{};
    Index engine = none;
    double bytes = 0;     // on its busiest link
    double capacity = 0;  // of that link
  };

  Duration retime(const program::Job::Collective& kind, const Timing& timing, Duration own) const;

  const program::Job& job_;
  bool source_is_stated_;
  bool is_other_machine_;
  NcclPerturbation perturbation_;
  double target_spread_ = 0;
  std::vector<Timing> timings_;  // parallel to Job::collectives
};

// The modelled time of each of Job::collectives. It is zero for one of unknown size.
std::vector<Duration> model_times(const program::Job& job, const Routes& routes);

}  // namespace linkcast::replay
