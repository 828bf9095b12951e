#pragma once

// Records the CUDA calls that order work, through CUPTI's callbacks.
//
// Every runtime call reaches the driver, so the driver layer alone sees each call once, Triton's and XLA's too.
// Callbacks, unlike activity records, give the arguments, which tie each wait to its event and stream.

namespace linkcast::capture {

// False if CUPTI is unusable or belongs to another profiler.
bool start_call_tracer();
// From here on the program, which may run for days, pays nothing.
void stop_call_tracer();

}  // namespace linkcast::capture
