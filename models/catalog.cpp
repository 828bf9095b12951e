#include "models/catalog.hpp"

#include "models/system_file.hpp"
#include "models/system_text.hpp"

namespace linkcast {

System load_system(const std::string& name_or_path) {
  const SystemText text = find_system_text(name_or_path);
  return parse_system(text.yaml, text.file_name);
}

const std::vector<System>& shipped_systems() {
  static const std::vector<System> systems = [] {
    std::vector<System> parsed;
    for (const SystemText& text : shipped_system_texts()) parsed.push_back(parse_system(text.yaml, text.file_name));
    return parsed;
  }();
  return systems;
}

}  // namespace linkcast
