#pragma once

#include "sim/replay/copy_samples.hpp"
#include "sim/replay/routes.hpp"

namespace linkcast::replay {

// Re-times copies by the ratio of two systems' curves, so that what is particular to a copy carries over.
class CopyModel {
 public:
  // A method that the target has no curve for is an UnanswerableError that reads "cause; remedy".
  CopyModel(const traces::Trace& trace, const program::Job& job, const Routes& source, const Routes& target,
            const what_if::WhatIf& what_if);

  // All that method_of() and spares_staging() depend on: the methods of uploads and downloads, and of which calls.
  using MethodChoice = std::tuple<std::optional<models::Method>, std::optional<models::Method>, std::vector<bool>>;
  MethodChoice method_choice() const { return {methods_.h2d, methods_.d2h, what_if_.only_calls}; }
  // Some copy may move otherwise than it did.
  bool changes_method() const { return methods_.h2d || methods_.d2h; }
  // Of a copy to or from the host, on the target.
  models::Method method_of(const traces::Op& op) const;
  // Whether the what-if gives the copy a method, so that a library need not stage it through its own pinned buffer.
  bool spares_staging(const traces::Op& op) const;

  // A copy to or from the host on the target, given its time alone on the source.
  engine::Task host_copy(const traces::Op& op, Duration own, double factor = 1) const;
  // The time of a call that returns before its copy ends, given the recorded time. It includes any staging.
  Duration call_time(const traces::Op& op, Duration recorded) const;
  // The part of a pageable copy's time on the source that went to page faults. It stays while the copy is pageable.
  Duration faults_of(const traces::Op& op, Duration own) const;

  // Nothing if the target has no route for it.
  std::optional<engine::Task> peer_copy(const traces::Op& op, Duration own, double factor = 1) const;

 private:
  struct RoutedCopy;

  bool applies_to(const traces::Op& op) const;
  double repeat_ratio(int recorded) const;
  double staging_ratio(const traces::Op& op) const;
  Duration usual_staged_time(const traces::Op& op, std::uint64_t bytes) const;
  Duration longest_staging_in_call(const traces::Op& op) const;
  Duration least_time(const Route& source, const Route& target, std::uint64_t bytes) const;
  Duration staged_time(const RoutedCopy& copy, Duration own, Duration link_bound) const;
  Duration time_once(const RoutedCopy& copy, Duration own) const;
  Bandwidth load(const RoutedCopy& copy) const;

  const traces::Trace& trace_;
  const program::Job& job_;
  const Routes& source_;
  const Routes& target_;
  const what_if::WhatIf& what_if_;
  models::PerDirection<std::optional<models::Method>> methods_;
  std::vector<models::PerDirection<Route>> method_routes_;  // by GPU, for the directions that have a method
};

}  // namespace linkcast::replay
