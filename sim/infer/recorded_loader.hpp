#pragma once

#include <optional>
#include <vector>

#include "sim/program/program.hpp"

namespace linkcast::infer {

// What a recording shows of a data loader that feeds one of its threads.
struct RecordedLoader {
  // The program asks for a batch.
  struct Ask {
    Index step = 0;  // the first after it
    Nanoseconds asked{};
    Nanoseconds wait{};    // the part of the request that was spent waiting for the batch
    Nanoseconds excess{};  // over the usual request
    // Each goes from 0 to 1 as the request gets longer, the second after the first, and then `wait` follows.
    double lateness = 0;                      // how far it counts as a sign that the loader is behind
    double just_done = 0;                     // how sure it is that the batch was done only as it was taken
    Nanoseconds pageable_upload{};            // until the next request, the program's own too
    bool opens_epoch = false;                 // the workers stood idle until it was asked for
    std::optional<Nanoseconds> ordered_work;  // of the batch that taking this one ordered, if a capture shows it
    Interval request;                         // the wait, and receiving the batch

    Nanoseconds taken() const { return asked + wait; }
  };

  // What the consumer does with a batch in pageable memory. It is empty if the batch came pinned, and without worker
  // processes it has only its uploads.
  struct Handover {
    std::vector<Index> uploads;  // steps
    Nanoseconds upload_time{};
    Nanoseconds receiving{};     // once the batch was there
    std::vector<Interval> work;  // on receiving and unmapping, outside Ask::request
  };

  // For each batch, on average.
  struct Work {
    Nanoseconds total{};
    Nanoseconds asleep{};  // or reading files; part of the total
    Nanoseconds pinning{};
  };

  std::vector<Ask> asks;               // empty if there is no loader
  const char* beyond_model = nullptr;  // why no what-if can change it, as "cause; remedy"
  std::optional<std::size_t> workers;  // zero if the program makes its own batches
  bool workers_from_rhythm = false;    // of the waits, since the workers themselves were not recorded
  std::size_t rhythm = 1;              // of the longer requests, even if they are too short to show the workers
  bool is_pool = false;                // the workers are threads of the program, and share each batch
  bool is_data_loader = false;         // PyTorch's, going by its annotations, or its workers and kernels
  std::vector<Handover> handovers;     // by ask, of a DataLoader with pageable batches
  // By turn in the round: what that worker had left to do of its earlier orders at the first request. Empty unless
  // waits were recorded, and nothing for a worker whose orders were not found.
  std::vector<std::optional<Nanoseconds>> backlogs;
  std::optional<Work> work;    // if it was recorded
  std::vector<Index> threads;  // that work for it, in order
};

// One for each thread that asks for batches. The requests are the annotations of PyTorch's DataLoader or tf.data, or
// ranges named "next_batch". A capture with worker processes needs none: a batch is asked for just before the uploads
// that move the most.
std::vector<RecordedLoader> find_loaders(const program::Program& program);

// Whether the trace shows a DataLoader with worker processes, even if the window has too few batches to model it.
bool has_data_loader_workers(const program::Program& program);

}  // namespace linkcast::infer
