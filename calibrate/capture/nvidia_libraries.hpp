#pragma once

#include <glob.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

// Finds CUPTI and cuBLAS where the loader does not look: in NVIDIA's Python wheels, which PyTorch and JAX bring along,
// and in a toolkit that a cluster's module names.

namespace linkcast::capture {

// Folders that hold a package `nvidia`, with colons between them. The wheel's command sets it from Python's path.
inline constexpr const char* site_packages_variable = "LINKCAST_SITE_PACKAGES";

// Adds the files that match `pattern` in each folder that `variable` lists.
inline void add_matches(const char* variable, const std::string& pattern, std::vector<std::string>& paths) {
  const char* folders = std::getenv(variable);
  if (folders == nullptr) return;
  std::string folder;
  for (const char letter : std::string(folders) + ':') {
    if (letter != ':') {
      if (std::string_view("\\*?[").find(letter) != std::string_view::npos) folder += '\\';
      folder += letter;
      continue;
    }
    glob_t found{};
    if (!folder.empty() && glob(folder.append(pattern).c_str(), 0, nullptr, &found) == 0) {
      paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
    }
    globfree(&found);
    folder.clear();
  }
}

// What to give dlopen, in turn, for a library such as "libcupti.so.13". The name itself comes first.
inline std::vector<std::string> places_of(const std::string& name) {
  std::vector<std::string> paths{name};
  if (name.find('/') != std::string::npos) return paths;
  // CUDA 12's wheels each have a folder, such as nvidia/cuda_cupti. CUDA 13's share nvidia/cu13.
  const std::string in_wheel = "/nvidia/*/lib/" + name;
  add_matches(site_packages_variable, in_wheel, paths);
  for (const char* environment : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    add_matches(environment, "/lib/python3*/site-packages" + in_wheel, paths);
  }
  add_matches("CONDA_PREFIX", "/lib/" + name, paths);
  for (const char* folder : {"/lib64/", "/extras/CUPTI/lib64/"}) add_matches("CUDA_HOME", folder + name, paths);
  return paths;
}

}  // namespace linkcast::capture
