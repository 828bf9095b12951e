#pragma once

#include <sched.h>

#include <thread>

namespace linkcast {

// A batch system or a container may allow fewer cores than the machine has.
inline std::size_t usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : std::thread::hardware_concurrency();
}

}  // namespace linkcast
