#pragma once

#include <set>
#include <tuple>
#include <unordered_map>

#include "sim/engine/sharing.hpp"

namespace linkcast::engine {

// Kernels that are set aside while a GPU has many, so that a start or an end need not visit them. They are of two
// kinds:
//
//   steady   It runs at full speed with all its blocks resident. Nothing preempts it, so its end is known.
//   stalled  It has no room, and gets none before the stalled kernels ahead of it do.
class Sharing::Crowd {
 public:
  explicit Crowd(const ProgressObserver& observe) : observe_(observe) {}

  // Moves the kernels of both kinds out of `running`, whose work is counted up to `now`.
  void take_from(std::vector<Running>& running, Nanoseconds now);
  // Gives stalled kernels back, in their order, for as long as `running` leaves room on the GPU.
  void fill(std::vector<Running>& running, Nanoseconds now);
  Running remove(Index node, Nanoseconds now);

  bool empty() const { return members_.empty(); }
  // The share of the GPU that the steady kernels leave.
  double room() const { return 1 - steady_demand_; }
  // Of the steady kernels; Nanoseconds::max() without any.
  Nanoseconds next_end() const {
    return steady_.empty() ? Nanoseconds::max() : Nanoseconds(std::get<0>(*steady_.begin()));
  }
  Index next_to_end() const { return std::get<2>(*steady_.begin()); }

 private:
  struct Member {
    Running running;
    Nanoseconds since{};
  };
  // A steady kernel's end or a stalled one's priority, its turn, and its node.
  using Key = std::tuple<std::int64_t, Index, Index>;

  static Key key_of(const Member& member);

  const ProgressObserver& observe_;
  std::unordered_map<Index, Member> members_;  // by node
  std::set<Key> steady_;
  std::set<Key> stalled_;
  double steady_demand_ = 0;
};

}  // namespace linkcast::engine
