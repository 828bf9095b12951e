#pragma once

#include "sim/replay/route_limit.hpp"
#include "sim/sweep/links.hpp"

namespace linkcast::sweep {

// The knee is the least bandwidth that gives this share of the time that an infinitely fast link would save.
inline constexpr double knee_share = 0.95;

// The time of a run at `knee_share` of the speed that an infinitely fast link gives, whose time is `floor`. A run that
// is already this fast gains next to nothing from a faster link, so the useful question is how slow its link may be.
Nanoseconds near_floor(Nanoseconds floor);

// The pinned bandwidth of the link that `what_if` changes, for one lane and before any scaling. It is the h2d rate,
// unless the what-if changes only d2h.
models::Figure<Bandwidth> link_rate(const predict::Predictor& predictor, const what_if::WhatIf& what_if);

// `what_if` with its link scaled to `bandwidth`. Throws UnanswerableError if that is outside the range of
// bandwidth_scale.
what_if::WhatIf at_bandwidth(const predict::Predictor& predictor, what_if::WhatIf what_if, Bandwidth bandwidth);

// A run's time as a function of one link's bandwidth, with the latency and the host fixed. It keeps a reference to
// `predictor`.
class BandwidthCurve {
 public:
  struct Point {
    Bandwidth bandwidth;
    Nanoseconds time{};
  };
  // The run's time on a shipped system. That system has its own latency and host, so the point lies off the curve.
  struct OnSystem {
    std::string name;
    models::Figure<Bandwidth> rate;  // for each lane of the curve's link, if that had the system's total
    Nanoseconds time{};
  };

  // Where a faster host link stops helping, because a link behind it is then the slowest.
  struct Limit {
    replay::RouteLimit by;
    Nanoseconds time{};  // with no limit on the host link alone
  };

  BandwidthCurve(const predict::Predictor& predictor, what_if::WhatIf what_if);

  const MachineLink& link() const { return link_; }
  const Point& start() const { return start_; }  // the what-if as given
  // With an infinitely fast link. For the host link that includes the links behind it, so that no machine's beat it.
  Nanoseconds floor() const { return floor_; }
  // Set if the curve therefore ends above floor().
  const std::optional<Limit>& limit() const { return limit_; }
  what_if::WhatIf what_if_at(Bandwidth bandwidth) const;
  Point at(Bandwidth bandwidth) const;

  // The least bandwidth on which the run takes no longer than `goal`, rounded up to three digits; nothing if none does.
  // The search goes down to a thousandth of the link's own rate.
  std::optional<Point> least_for(Nanoseconds goal) const;
  // The time to reach at the knee, and the knee itself. There is no knee if a faster link saves no time, or if limit()
  // keeps the curve above that time.
  Nanoseconds knee_goal() const;
  std::optional<Point> knee() const;
  // The least bandwidth that reaches near_floor(). Nothing if even the slowest link that can be simulated does.
  std::optional<Point> least_near_floor() const;

  // The time on each shipped system, smallest topology first. Systems that cannot answer the what-if are left out.
  std::vector<OnSystem> on_shipped_systems() const;
  // The same from those of another link's curve, which needs no replay.
  std::vector<OnSystem> on_systems_of(const std::vector<OnSystem>& other_curve) const;

 private:
  what_if::WhatIf on_system(const models::System& system) const;
  models::Figure<Bandwidth> rate_under(const what_if::WhatIf& what_if) const;

  const predict::Predictor& predictor_;
  what_if::WhatIf what_if_;
  MachineLink link_;
  Bandwidth unscaled_;
  Point start_;
  Nanoseconds end_{};  // with no limit on this link alone
  Nanoseconds floor_{};
  std::optional<Limit> limit_;
};

}  // namespace linkcast::sweep
