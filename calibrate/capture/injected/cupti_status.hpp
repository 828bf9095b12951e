#pragma once

#include <cupti.h>

#include "calibrate/capture/recorder.hpp"

namespace linkcast::capture {

// Reports a failure to the launcher; the program runs on.
inline bool succeeded(CUptiResult result, std::string_view what) {
  if (result == CUPTI_SUCCESS) return true;
  const char* description = "unknown CUPTI error";
  cuptiGetResultString(result, &description);
  Recorder::get()->fail(what, description);
  return false;
}

}  // namespace linkcast::capture
