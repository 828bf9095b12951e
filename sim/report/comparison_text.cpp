#include <fmt/format.h>

#include "sim/report/comparison.hpp"
#include "sim/report/comparison_tables.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::report {
namespace {

std::string names_and_numbers(const ComparisonTable& rows) {
  return rows.empty() ? "" : format_table(rows, "l" + std::string(rows.front().size() - 1, 'r'));
}

std::string line_by_line(const std::vector<std::string>& sentences) {
  std::string text;
  for (const std::string& sentence : sentences) text += printable(sentence) + "\n";
  return text;
}

std::string where_it_changed(const std::string& name, const compare::Change& change) {
  constexpr std::size_t rows_in_each = 5;
  constexpr std::size_t longest_name = 64;
  ComparisonTable rows;
  for (ComparisonTable& table : change_tables(change, rows_in_each, longest_name)) {
    for (std::size_t row = 1; row < table.size(); ++row) table[row].front().insert(0, "  ");
    rows.insert(rows.end(), table.begin(), table.end());
  }
  if (rows.empty()) return "";
  const std::optional<std::string> remark = remark_on_gpu_work(change);
  return printable(fmt::format("What changed in {}, measured per {}:", name, to_string(change.per))) + "\n" +
         names_and_numbers(rows) + (remark ? *remark + "\n" : "");
}

}  // namespace

std::string to_text(const compare::Comparison& comparison) {
  std::vector<std::string> sections{line_by_line({comparison_headline(comparison)}),
                                    names_and_numbers(time_table(comparison)),
                                    names_and_numbers(usage_table(comparison)) + line_by_line(usage_legend(comparison)),
                                    names_and_numbers(gain_table(comparison))};
  for (std::size_t index = 0; index < comparison.changes.size(); ++index) {
    const compare::Change& change = comparison.changes[index];
    if (comparison.changes.size() == 1 || change.gate == compare::Gate::failed)
      sections.push_back(where_it_changed(comparison.runs[index + 1].name, change));
  }
  sections.push_back(line_by_line(comparison_notes(comparison)));
  sections.push_back(line_by_line(gate_sentences(comparison)));
  std::erase(sections, "");
  return fmt::to_string(fmt::join(sections, "\n"));
}

std::string to_svg(const compare::Comparison& comparison) {
  Plot plot = comparison_plot(comparison);
  plot.standalone = true;
  return to_svg(plot);
}

}  // namespace linkcast::report
