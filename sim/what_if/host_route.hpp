#pragma once

#include "sim/what_if/what_if.hpp"

namespace linkcast::what_if {

// Makes the links that host transfers cross behind the host link take no time: a switch's uplink, the link between
// sockets, host memory, and the drive or network that holds the data. Otherwise an infinitely fast host link would only
// move the limit to one of them, and a real machine could beat it. `data_on` is WhatIf::data_on.
void spare_links_behind(models::System& system, const std::string& data_on, models::Direction direction);

}  // namespace linkcast::what_if
