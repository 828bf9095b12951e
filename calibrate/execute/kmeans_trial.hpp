#pragma once

#include "calibrate/execute/device.hpp"

namespace linkcast::execute {

// The times of K-means' two kernels on one block of points, and whether they gave the right centres.
struct KmeansTrial {
  placement::TaskTimes times;
  double residual = 0;  // the distance from the centres of a plain loop, relative to their size

  bool is_right() const;
};

// Times the kernels on one core, and on the first GPU if there is one.
KmeansTrial time_kmeans(const Devices& devices, std::size_t points);

std::string to_text(const KmeansTrial& trial);
std::string to_json_text(const KmeansTrial& trial);

}  // namespace linkcast::execute
