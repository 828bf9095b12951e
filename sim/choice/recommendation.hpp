#pragma once

#include <span>

#include "sim/choice/pricing.hpp"

namespace linkcast::choice {

// The longest that the run, or one step of it, may take.
struct Target {
  Nanoseconds time{};
  bool is_per_step = false;
};

// Parses "2min" or "150ms/step". Throws ValueError.
Target parse_target(std::string_view text);

// How many steps' time the predicted run takes, to apply such a target. Throws UnanswerableError if it has no steps.
double run_over_step(const predict::Prediction& prediction);

// By where the target lies: above the time's range, above the time, above only the range's lower end, or below it.
enum class Meets : std::uint8_t { yes, probably, perhaps, no };

// A machine that can be chosen.
struct Option {
  predict::Prediction prediction;
  std::optional<predict::Prediction> with_recorded_gpu;  // if the machine has another
  bool is_recording_machine = false;
  std::size_t machines = 1;  // that the job runs on

  // Of the run, or of a step if the target is. Where options differ in ranks or data, all are scaled to the least work.
  Duration time{};
  Duration low{};
  Duration high{};
  std::optional<double> price;  // of that time
  Meets meets = Meets::yes;

  bool fits() const { return prediction.fits_gpu.value_or(true); }
  bool may_not_fit() const { return prediction.gpu != prediction.recorded_gpu && !prediction.fits_gpu; }
  bool is_in_time() const { return meets == Meets::yes || meets == Meets::probably; }
};

// An option that may be as good as the recommended one.
struct Rival {
  enum class Reason : std::uint8_t {
    same,        // no measurement would show a difference
    overlap,     // their ranges overlap
    may_be_late  // it would win if it were sure to meet the target
  };

  std::size_t option = 0;
  Reason reason = Reason::overlap;
  std::optional<predict::Uncertainty> doubt;  // the largest of those that leave it open
  std::size_t doubt_is_of = 0;                // the option that has it
};

// A system of the user's price list that is no option.
struct LeftOut {
  enum class Reason : std::uint8_t {
    unknown,    // no shipped system has that name
    bare_link,  // it has no GPU, so its price would buy the recording's for nothing
    other       // it was not asked for, or cannot run the job
  };

  std::string system;
  Reason reason = Reason::other;
};

struct Recommendation {
  std::optional<Target> target;
  // With prices, the cheapest option that meets the target is recommended. Without, the fastest, or the slowest that
  // meets the target. The recording machine stays unless another is clearly better.
  std::vector<Option> options;  // the recommended one first, and then the next best
  std::vector<Rival> rivals;
  bool differ_in_work = false;
  std::vector<LeftOut> left_out;
};

// `predictions` have their ranges, and there is at least one. `unchanged` is that for no what-if. `prices` may be null.
// Throws UnanswerableError if the target is per step, and a prediction has no steps.
Recommendation recommend(std::span<const predict::Prediction> predictions, const predict::Prediction& unchanged,
                         const replay::Recording& recording, const PriceList* prices,
                         const std::optional<Target>& target);

}  // namespace linkcast::choice
