#include "sim/report/locality.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "models/base/units.hpp"
#include "sim/report/json.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::report {

std::string to_text(const locality::Locality& result) {
  const locality::NamedOrder& usual = result.orders.front();
  const auto share_of_usual = [&](std::uint64_t bytes) {
    return format_share(static_cast<double>(bytes) / static_cast<double>(std::max<std::uint64_t>(usual.bytes_read, 1)));
  };
  const locality::NamedOrder& best = result.orders[result.best];
  std::string text = result.best == 0 ? "No order reads clearly less than the default one.\n\n"
                                      : fmt::format("The best order, {}, reads {} of what the default one does.\n\n",
                                                    printable(best.name), share_of_usual(best.bytes_read));
  std::vector<std::vector<std::string>> rows{{"Order of the blocks", "Read from GPU memory", "Of the default"}};
  for (const locality::NamedOrder& order : result.orders) {
    rows.push_back({printable(order.name), format_bytes(order.bytes_read), share_of_usual(order.bytes_read)});
  }
  rows.push_back({"The least possible: each byte once", format_bytes(result.least_bytes_read),
                  share_of_usual(result.least_bytes_read)});
  text += format_table(rows, "lrr");
  text += fmt::format("\nSimulated for {} blocks, {} at a time, and an L2 of {}.\n", usual.blocks.size(),
                      result.resident_blocks, format_bytes(result.l2_bytes));
  text += fmt::format(
      "Were the data in host memory, which the L2 does not cache, up to {} would cross the link in any order.\n",
      format_bytes(result.host_bytes_read));
  for (const std::string& note : result.notes) text += note + '\n';
  return text;
}

std::string to_json_text(const locality::Locality& result) {
  nlohmann::ordered_json root{{"blocks", result.orders.front().blocks.size()},
                              {"resident_blocks", result.resident_blocks},
                              {"l2_bytes", result.l2_bytes},
                              {"best", result.orders[result.best].name},
                              {"least_read_bytes", result.least_bytes_read},
                              {"host_read_bytes", result.host_bytes_read},
                              {"notes", result.notes}};
  for (const locality::NamedOrder& order : result.orders) {
    root["orders"].push_back({{"name", order.name}, {"read_bytes", order.bytes_read}});
  }
  return to_json_text(root);
}

}  // namespace linkcast::report
