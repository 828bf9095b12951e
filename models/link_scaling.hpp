#pragma once

#include "models/system.hpp"

// How the other figures of a link change with its bandwidth or latency. See "A faster or slower link" in
// docs/model.md.

namespace linkcast::models {

// Updates one direction's methods and random access after its pinned bandwidth has changed from `before`:
//
//   zero_copy, coherent, random_access   the link sets their rate, so it changes by the same factor
//   pin_on_the_fly, prefetch             the host's time per byte stays, and the link's is added to it
//   staged, migration                    the host sets their rate, so it stays, unless the link is now slower
//
// A figure that changes becomes an assumed one. Latencies stay, and so does the host's overhead at each size.
void follow_bandwidth(Link& link, Direction direction, Bandwidth before);

// Multiplies one direction's pinned bandwidth, which keeps its origin and spread, and calls follow_bandwidth().
void scale_bandwidth(Link& link, Direction direction, double factor);

// Multiplies one direction's pinned latency, and the part of every other latency that is the link's.
void scale_latency(Link& link, Direction direction, double factor);
// The latency that scale_latency() adds to a method. Only the link's part, `of_link`, scales; the rest belongs to the
// driver or the launch.
Duration added_latency(const Curve& method, Duration of_link, double factor);

}  // namespace linkcast::models
