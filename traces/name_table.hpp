#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace linkcast::traces {

using NameId = std::uint32_t;

// Stores each distinct name once. Ids count up from 0.
class NameTable {
 public:
  NameTable() = default;
  NameTable(const NameTable& other) {
    for (const std::string& name : other.names_) intern(name);
  }
  NameTable(NameTable&&) noexcept = default;
  NameTable& operator=(NameTable&&) = default;

  NameId intern(std::string_view name) {
    if (const auto known = ids_.find(name); known != ids_.end()) return known->second;
    const NameId id = size();
    ids_.emplace(names_.emplace_back(name), id);
    bytes_ += name.size();
    return id;
  }

  std::string_view operator[](NameId id) const { return names_[id]; }
  NameId size() const { return static_cast<NameId>(names_.size()); }
  std::size_t bytes() const { return bytes_; }

 private:
  std::deque<std::string> names_;  // a deque never moves its strings, so the keys of ids_ stay valid
  std::unordered_map<std::string_view, NameId> ids_;
  std::size_t bytes_ = 0;
};

}  // namespace linkcast::traces
