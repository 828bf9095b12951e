#include "calibrate/capture/preload/next_function.hpp"

#include <dlfcn.h>

#include <cerrno>

namespace linkcast::capture {

constinit std::array<std::atomic<void*>, interposed.size()> next_functions{};

void* find_next_function(std::size_t index) {
  const int error = errno;
  const char* name = interposed[index].data();
  void* function = dlsym(RTLD_NEXT, name);
  if (function == nullptr) dlerror();  // or the program's next call of it would report our failure
#ifdef __x86_64__
  // Before glibc 2.36 dlsym gives the oldest version, whose condition variable has another layout.
  if (interposed[index].starts_with("pthread_cond_") && index != interposed_index("pthread_cond_clockwait") &&
      function == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5")) {
    function = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  }
  // The oldest memcpy uses only SSE2, and would slow the program.
  if (index == interposed_index("memcpy") && function == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5")) {
    function = dlvsym(RTLD_NEXT, name, "GLIBC_2.14");
  }
#endif
  next_functions[index].store(function, std::memory_order_relaxed);
  errno = error;
  return function;
}

void find_next_functions() {
  for (std::size_t index = 0; index < interposed.size(); ++index) next_function(index);
}

}  // namespace linkcast::capture
