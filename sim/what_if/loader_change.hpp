#pragma once

#include <optional>

#include "models/loader.hpp"

namespace linkcast::what_if {

// The part of a what-if that is about the data loader.
struct LoaderChange {
  std::optional<int> workers;
  std::optional<int> prefetch;
  bool pinning = false;
  std::optional<double> storage_speed;
  std::optional<double> preparation_speed;
  std::optional<double> cache_share;  // of the data set, on each node
  std::optional<models::CachePolicy> cache_policy;
  std::optional<int> cache_nodes;
  std::optional<int> jobs;  // on this host, each with as many workers
  bool shared_preparation = false;

  // Facts that a trace does not show, and the user may supply. They change nothing by themselves.
  std::optional<double> cores;
  std::optional<double> storage_streams;
  std::optional<double> remote_speed;  // another node's cache, relative to the recorded storage
  std::optional<int> recorded_workers;
  std::optional<int> recorded_prefetch;
  std::optional<double> recorded_fetch_share;
  std::optional<double> recorded_cache_share;

  bool changes_cache() const { return cache_share || cache_policy || cache_nodes; }
  bool changes_workers() const {
    return workers || prefetch || storage_speed || preparation_speed || changes_cache() || jobs;
  }
  bool is_set() const { return pinning || changes_workers(); }
  // A copy that keeps only the facts about the recording, and changes nothing.
  LoaderChange facts() const {
    return {.cores = cores,
            .storage_streams = storage_streams,
            .recorded_workers = recorded_workers,
            .recorded_prefetch = recorded_prefetch,
            .recorded_fetch_share = recorded_fetch_share};
  }
};

}  // namespace linkcast::what_if
