#include "sim/report/assumptions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/figure_names.hpp"

namespace linkcast::report {
namespace {

// An assumption, split around the name of its machine.
struct SplitAssumption {
  std::string before;
  std::vector<std::string> machines;
  std::string after;
};

void add_once(std::vector<std::string>& list, const std::string& word) {
  if (std::ranges::count(list, word) == 0) list.push_back(word);
}

// Leaves out "upload" and "download", or their like, where both directions are assumed.
std::string without_direction(const std::string& assumption, const std::vector<std::string>& all) {
  for (const auto& [in, out] : models::direction_words) {
    for (const auto& [one, other] : {std::pair(in, out), std::pair(out, in)}) {
      const std::size_t start = (" " + assumption).find(fmt::format(" {} ", one));
      if (start == std::string::npos) continue;
      const std::string opposite = std::string(assumption).replace(start, one.size(), other);
      if (std::ranges::count(all, opposite) > 0) return std::string(assumption).erase(start, one.size() + 1);
    }
  }
  return assumption;
}

SplitAssumption split_at_machine(const std::string& assumption, const std::string& machine) {
  const std::string phrase = " of " + machine;
  const std::size_t start = assumption.rfind(phrase);
  const std::size_t end = start + phrase.size();
  if (start == std::string::npos || (end < assumption.size() && assumption[end] != ' ' && assumption[end] != ',')) {
    return {assumption};
  }
  return {assumption.substr(0, start), {machine}, assumption.substr(end)};
}

}  // namespace

std::vector<std::string> distinct_notes(std::span<const predict::Prediction> predictions) {
  std::vector<std::string> notes;
  for (const predict::Prediction& prediction : predictions) {
    for (const std::string& note : prediction.notes) add_once(notes, note);
  }
  return notes;
}

std::string listed(const std::vector<std::string>& words) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  return fmt::format("{} and {}", fmt::join(words.begin(), words.end() - 1, ", "), words.back());
}

std::vector<std::string> merged_assumptions(std::span<const predict::Prediction> predictions) {
  std::vector<SplitAssumption> merged;
  for (const predict::Prediction& prediction : predictions) {
    for (const std::string& assumption : prediction.assumptions) {
      const SplitAssumption split =
          split_at_machine(without_direction(assumption, prediction.assumptions), prediction.target.name);
      const auto same = std::ranges::find_if(merged, [&](const SplitAssumption& known) {
        return known.before == split.before && known.after == split.after;
      });
      if (same == merged.end()) {
        merged.push_back(split);
      } else if (!split.machines.empty()) {
        add_once(same->machines, split.machines.front());
      }
    }
  }

  // Figures of the same machines share a line.
  const auto is_figure = [](const SplitAssumption& one) { return !one.machines.empty() && one.after.empty(); };
  std::vector<std::string> lines;
  for (const SplitAssumption& one : merged) {
    std::vector<std::string> figures;
    for (const SplitAssumption& other : merged) {
      if (&other == &one || (is_figure(one) && is_figure(other) && other.machines == one.machines)) {
        figures.push_back(other.before);
      }
    }
    add_once(lines, listed(figures) + (one.machines.empty() ? "" : " of " + listed(one.machines)) + one.after);
  }
  return lines;
}

}  // namespace linkcast::report
