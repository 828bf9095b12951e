#include "traces/trace_format.hpp"

#include "traces/importers/sqlite.hpp"
#include "traces/importers/xplane.hpp"
#include "traces/lct_format.hpp"

namespace linkcast::traces {

using namespace std::string_view_literals;

Format recognise(InputFile& file) {
  if (constexpr auto byte_order_mark = "\xef\xbb\xbf"sv; file.peek(3) == byte_order_mark) file.skip(3);
  const std::string_view head = file.peek(head_bytes);
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) file.fail("the file is empty; record the trace again");

  if (head.starts_with(lct::signature)) return Format::lct;
  if (head.starts_with(sqlite_signature)) return Format::nsight_export;
  if (is_xplane(head)) return Format::xplane;
  if (head.starts_with(R"({"Event":)")) return Format::foreign;  // Spark's log
  // Logs and INI files start with a bracket too.
  const std::size_t second = head.find_first_not_of(" \t\r\n", first + 1);
  const bool opens_events = second == std::string_view::npos || head[second] == '{' || head[second] == ']';
  return head[first] == '{' || (head[first] == '[' && opens_events) ? Format::pytorch : Format::foreign;
}

}  // namespace linkcast::traces
