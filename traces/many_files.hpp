#pragma once

#include <functional>
#include <string>
#include <vector>

#include "traces/records.hpp"

namespace linkcast::traces {

// Reads several files at a time, with the effect of this loop:
//
//   for each file:  read_records(file, open(its position));  close(its position)
//
// So the sinks are used by one thread at a time, and an error is that of the first file that has one.
void read_in_order(const std::vector<std::string>& files, const std::function<RecordSink&(std::size_t)>& open,
                   const std::function<void(std::size_t)>& close);

}  // namespace linkcast::traces
