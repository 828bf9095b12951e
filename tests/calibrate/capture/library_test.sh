#!/usr/bin/env bash
# The capture library must not meet the symbols or the libraries of the program that it is loaded into.
set -euo pipefail
library=$1

diff <(printf '%s\n' InitializeInjection InitializeInjectionNvtx2 InitializeInjectionNvtxExtension \
  linkcast_end_range linkcast_start_range) \
  <(nm --dynamic --defined-only --format=posix "$library" | cut -d' ' -f1 | LC_ALL=C sort)

needed=$(readelf --dynamic "$library" | grep NEEDED | grep -o '\[.*\]')
if grep -Ev '^\[(libcuda|libc|libm|libdl|libpthread|ld-linux[^.]*)\.so' <<<"$needed"; then
  echo "the capture library may need only the driver and the C library" >&2
  exit 1
fi
