#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace linkcast::placement {

// By label of COMPSs' graph, such as d12v2: the bytes of that datum's transfer, or zero if the trace shows none.
//
// A transfer's tag is the magnitude of Java's hash of the label and a suffix, as in "d12v2_1533126856865.IT". The
// suffix is the same throughout a run, but is not recorded. It adds a constant to the hash, so this takes the constant
// that explains the most tags.
std::vector<std::uint64_t> sizes_from_tags(std::span<const std::string> labels,
                                           const std::map<std::uint32_t, std::uint64_t>& bytes_by_tag);

}  // namespace linkcast::placement
