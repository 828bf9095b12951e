#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace linkcast {

// The value that `share` of the values lie below; `fallback` if there are none.
template <class T>
T quantile(std::vector<T> values, double share, T fallback = {}) {
  if (values.empty()) return fallback;
  const auto rank = std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values[rank];
}

template <class T>
T median(std::vector<T> values, T fallback = {}) {
  return quantile(std::move(values), 0.5, fallback);
}

}  // namespace linkcast
