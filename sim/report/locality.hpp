#pragma once

#include "sim/locality/locality.hpp"

namespace linkcast::report {

std::string to_text(const locality::Locality& result);
std::string to_json_text(const locality::Locality& result);

}  // namespace linkcast::report
