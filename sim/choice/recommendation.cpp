#include "sim/choice/recommendation.hpp"

#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/base/text.hpp"
#include "models/yaml/catalog.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::choice {
namespace {

// Assumed: two runs on one quiet machine differ by about this share, so no smaller difference can be shown.
constexpr double least_difference = 0.01;

std::vector<Option> list_options(std::span<const predict::Prediction> predictions, const predict::Prediction& unchanged,
                                 const replay::Recording& recording) {
  std::vector<Option> options;
  for (std::size_t index = 0; index < predictions.size(); ++index) {
    Option& option = options.emplace_back();
    if (is_followed_by_own_gpu(predictions, index)) option.with_recorded_gpu = predictions[index++];
    option.prediction = predictions[index];
    option.machines = machines_for(recording, option.prediction);
    const what_if::WhatIf& what_if = option.prediction.what_if;
    what_if::WhatIf rest = what_if;
    rest.name.clear();
    if (what_if.to && unchanged.source_stated && what_if.to->name == unchanged.source.name) rest.to.reset();
    if (what_if.gpu == unchanged.recorded_gpu) rest.gpu = nullptr;
    option.is_recording_machine = describe(rest) == unchanged.change;
  }
  const auto does_recorded_work = [&](const Option& one) { return work_of(recording, one.prediction.what_if) == 1; };
  if (std::ranges::none_of(options, &Option::is_recording_machine) &&
      std::ranges::any_of(options, does_recorded_work)) {
    options.push_back({.prediction = unchanged, .is_recording_machine = true});
  }
  return options;
}

void measure(Option& option, double share_of_work, const std::optional<Target>& target) {
  const predict::Prediction& prediction = option.prediction;
  const double scale = share_of_work / (target && target->is_per_step ? run_over_step(prediction) : 1);
  option.time = scale * Duration(prediction.predicted);
  option.low = scale * Duration(prediction.low);
  option.high = scale * Duration(prediction.high);
  if (prediction.price) option.price = prediction.price->of(option.time);
  if (!target) return;
  option.meets = option.high <= target->time   ? Meets::yes
                 : option.time <= target->time ? Meets::probably
                 : option.low <= target->time  ? Meets::perhaps
                                               : Meets::no;
}

// Less is better. This leaves open whether the option meets the target.
std::tuple<bool, bool, double> merit_of(const Option& option, bool has_target) {
  if (option.price) return {false, false, *option.price};
  if (!has_target) return {true, false, option.time.count()};
  return {true, !option.is_recording_machine, -option.time.count()};
}

bool is_about_gpu(const predict::Uncertainty& uncertainty) {
  return uncertainty.name == "kernel_bounds" || uncertainty.name == "gpu_efficiency";
}

// How far a speed-up's range reaches to one side, as logarithms.
struct Reach {
  double whole = 0;
  double by_gpu = 0;  // from re-timing kernels alone

  Reach(const predict::Prediction& prediction, bool upward) {
    const double speedup = prediction.speedup();
    whole = std::abs(std::log((upward ? prediction.speedup_high : prediction.speedup_low) / speedup));
    for (const predict::Uncertainty& one : prediction.uncertainties) {
      const double effect = (upward ? one.speedup_above : -one.speedup_below) / speedup;
      // With more data, the causes are those of the speed-up over less data, and do not apply.
      if (is_about_gpu(one) && !prediction.same_data) by_gpu = std::hypot(by_gpu, std::log1p(effect));
    }
  }
  double without(double shared) const { return std::sqrt(std::max(0.0, whole * whole - shared * shared)); }
};

// How much worse `other` may seem than `best`, as a logarithm, and yet be better. The speed-ups' ranges already leave
// out the noise of the recording. An error in re-timing kernels also cancels if both have the same GPU.
double margin_between(const predict::Prediction& best, const predict::Prediction& other) {
  const Reach down(best, false);
  const Reach up(other, true);
  if (best.gpu != other.gpu) return down.whole + up.whole;
  // Machines that the job cannot tell apart under any variation have all their errors in common.
  const auto is_near = [](double one, double two) { return std::abs(std::log(one / two)) < least_difference; };
  if (is_near(best.speedup(), other.speedup()) && is_near(best.speedup_low, other.speedup_low) &&
      is_near(best.speedup_high, other.speedup_high)) {
    return 0;
  }
  return down.without(std::min(down.by_gpu, Reach(other, false).by_gpu)) +
         up.without(std::min(up.by_gpu, Reach(best, true).by_gpu));
}

std::optional<Rival> as_close_rival(const std::vector<Option>& options, std::size_t index) {
  const Option& best = options.front();
  const Option& other = options[index];
  const bool by_price = best.price && best.is_in_time();
  if (by_price && !other.price) return std::nullopt;
  const double ours = by_price ? *best.price : best.time.count();
  const double theirs = by_price ? *other.price : other.time.count();
  const double gap = ours == theirs ? 0 : std::abs(std::log(theirs / ours));
  const double margin = ours <= theirs ? margin_between(best.prediction, other.prediction)
                                       : margin_between(other.prediction, best.prediction);
  if (gap > std::max(margin, least_difference)) return std::nullopt;
  if (margin <= least_difference) return Rival{index, Rival::Reason::same};

  Rival rival{index};
  double widest = 0;
  for (const std::size_t side : {std::size_t{0}, index}) {
    const predict::Prediction& prediction = options[side].prediction;
    for (const predict::Uncertainty& one : prediction.uncertainties) {
      const double width = (one.speedup_below + one.speedup_above) / prediction.speedup();
      if (width <= widest || (is_about_gpu(one) && best.prediction.gpu == other.prediction.gpu)) continue;
      widest = width;
      rival.doubt = one;
      rival.doubt_is_of = side;
    }
  }
  return rival;
}

std::vector<Rival> find_rivals(const std::vector<Option>& options, bool has_target) {
  const Option& best = options.front();
  std::vector<Rival> rivals;
  for (std::size_t index = 1; index < options.size(); ++index) {
    const Option& other = options[index];
    if (!other.fits() || (other.meets == Meets::no && best.meets != Meets::no)) continue;
    if (best.is_in_time() && other.meets > best.meets && merit_of(other, has_target) < merit_of(best, has_target)) {
      const std::vector<predict::Uncertainty>& doubts = other.prediction.uncertainties;
      rivals.push_back(
          {index, Rival::Reason::may_be_late, doubts.empty() ? std::nullopt : std::optional(doubts.front()), index});
    } else if (has_target && best.is_in_time() && (!best.price || other.meets != best.meets)) {
      continue;  // once the target is met, more speed decides nothing
    } else if (const std::optional<Rival> rival = as_close_rival(options, index)) {
      rivals.push_back(*rival);
    }
  }
  return rivals;
}

std::vector<LeftOut> systems_left_out(const PriceList& prices, const std::vector<Option>& options) {
  std::set<const Offer*> used;
  for (const Option& option : options) {
    if (option.prediction.price) used.insert(prices.find(system_sold(option.prediction).name));
  }
  std::vector<LeftOut> left_out;
  for (const std::string& system : prices.named_systems()) {
    if (used.contains(prices.find(system))) continue;
    const auto shipped = std::ranges::find(yaml::shipped_systems(), system, &models::System::name);
    left_out.push_back({system, shipped == yaml::shipped_systems().end() ? LeftOut::Reason::unknown
                                : shipped->gpu.empty()                   ? LeftOut::Reason::bare_link
                                                                         : LeftOut::Reason::other});
  }
  return left_out;
}

}  // namespace

Target parse_target(std::string_view text) {
  constexpr std::string_view per_step = "/step";
  const bool is_per_step = to_lower(text).ends_with(per_step);
  if (is_per_step) text.remove_suffix(per_step.size());
  return {rounded(parse_duration(text)), is_per_step};
}

double run_over_step(const predict::Prediction& prediction) {
  if (prediction.step.value_or(Nanoseconds(0)) <= Nanoseconds(0)) {
    throw UnanswerableError("--target: no steps were found in this run; give the time of the whole run");
  }
  return Duration(prediction.predicted) / *prediction.step;
}

Recommendation recommend(std::span<const predict::Prediction> predictions, const predict::Prediction& unchanged,
                         const replay::Recording& recording, const PriceList* prices,
                         const std::optional<Target>& target) {
  Recommendation result{target, list_options(predictions, unchanged, recording)};
  std::vector<Option>& options = result.options;
  if (prices != nullptr) result.left_out = systems_left_out(*prices, options);
  const auto work = [&](const Option& option) { return work_of(recording, option.prediction.what_if); };
  const double least_work = work(*std::ranges::min_element(options, {}, work));
  for (Option& option : options) {
    measure(option, least_work / work(option), target);
    result.differ_in_work |= work(option) != least_work;
  }

  const bool has_target = target.has_value();
  std::ranges::stable_sort(options, {}, [&](const Option& option) {
    const bool is_in_time = option.is_in_time();
    return std::tuple(!option.fits(), is_in_time ? option.meets : Meets::no,
                      is_in_time ? merit_of(option, has_target) : std::tuple(true, false, option.time.count()));
  });
  result.rivals = find_rivals(options, has_target);
  const auto own = std::ranges::find_if(result.rivals, [&](const Rival& rival) {
    const Option& option = options[rival.option];
    return option.is_recording_machine && option.meets == options.front().meets && option.is_in_time();
  });
  if (own == result.rivals.end()) return result;
  const auto kept = options.begin() + static_cast<std::ptrdiff_t>(own->option);
  std::rotate(options.begin(), kept, kept + 1);
  result.rivals = find_rivals(options, has_target);
  return result;
}

}  // namespace linkcast::choice
