#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "calibrate/capture/cuda_driver.hpp"
#include "calibrate/capture/nvidia_libraries.hpp"

// Chooses the CUPTI that a process uses. One build serves CUPTI 12.4 and every later release, because these only ever
// append to the records and parameters that linkcast reads.

namespace linkcast::capture {

// Holds "12", "13" or the path of a libcupti.
inline constexpr const char* cupti_variable = "LINKCAST_CUPTI";

struct CuptiFile {
  void* handle = nullptr;
  std::uint32_t api = 0;  // 22 to 28 in CUDA 12.4 to 12.9, and from 130000 on in CUDA 13
  std::string path;
  bool was_loaded = false;  // by the program itself
  std::string problem;      // the cause and the remedy, if there is no handle

  bool is_cuda13() const { return api >= 130000; }
};

// The program's own CUPTI comes first: it knows all the functions that the program's runtime calls. Then comes the
// newest that the driver can serve. `open(name, only_if_loaded)` gives a CuptiFile, with no handle if there is none.
template <class Open>
CuptiFile choose_cupti(int driver_version, const std::string& setting, Open open) {
  constexpr std::uint32_t oldest_api = 22;
  constexpr std::uint32_t faulty_api = 130000;  // 13.0 GA omits records and crashes on early NVTX ranges
  std::vector<std::string> names{"libcupti.so.12"};
  if (driver_version >= cuda13_driver_version) names.insert(names.begin(), "libcupti.so.13");
  if (!setting.empty()) names = {setting == "12" || setting == "13" ? "libcupti.so." + setting : setting};

  std::string refused;
  for (const bool only_if_loaded : {true, false}) {
    for (const std::string& name : names) {
      for (const std::string& place : only_if_loaded ? std::vector{name} : places_of(name)) {
        CuptiFile file = open(place, only_if_loaded);
        if (file.handle == nullptr) continue;
        file.was_loaded = only_if_loaded;
        const bool is_too_new = file.is_cuda13() && driver_version < cuda13_driver_version;
        if (file.api >= oldest_api && file.api != faulty_api && !is_too_new) return file;
        refused = file.path + (is_too_new ? " needs driver 580 or later" : " is too old");
      }
    }
  }
  if (!refused.empty()) {
    return {.problem =
                refused +
                "; set LINKCAST_CUPTI to the path of a CUPTI that suits the driver, from 12.4 or 13.0 Update 1 on"};
  }
  return {.problem = "cannot load " + names.front() + (names.size() > 1 ? " or " + names.back() : "") +
                     "; pip install " +
                     (driver_version < cuda13_driver_version ? "nvidia-cuda-cupti-cu12" : "nvidia-cuda-cupti") +
                     ", or set LINKCAST_CUPTI to its path"};
}

// It is looked for on the run path of the calling program or library (see linkcast_finds_cupti), then by places_of.
inline CuptiFile open_cupti(int driver_version) {
  const char* setting = std::getenv(cupti_variable);
  return choose_cupti(driver_version, setting == nullptr ? "" : setting,
                      [](const std::string& name, bool only_if_loaded) {
                        CuptiFile file{.handle = dlopen(name.c_str(), RTLD_NOW | (only_if_loaded ? RTLD_NOLOAD : 0))};
                        void* get_version = file.handle == nullptr ? nullptr : dlsym(file.handle, "cuptiGetVersion");
                        Dl_info found{};
                        if (get_version == nullptr || dladdr(get_version, &found) == 0) return CuptiFile();
                        reinterpret_cast<int (*)(std::uint32_t*)>(get_version)(&file.api);
                        file.path = found.dli_fname;
                        return file;
                      });
}

}  // namespace linkcast::capture
