#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/system.hpp"
#include "sim/report/svg.hpp"
#include "traces/warnings.hpp"

// The parts that all pages are made of. page.css styles them.

namespace linkcast::report {

// Markup. Any string that becomes one is escaped on the way, so that names from a user's files stay text.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  // For markup that linkcast wrote itself.
  static Html trusted(std::string markup);

  Html& operator+=(const Html& more);
  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

inline Html operator+(Html first, const Html& second) { return first += second; }

// `pattern` is markup with a {} for each part.
Html html(const char* pattern, std::initializer_list<Html> parts = {});

// A whole file. `subject` names what it is about.
std::string to_page(std::string_view subject, const Html& body);

// Nothing if `body` is empty. `id` is for links to it.
Html section(std::string_view heading, const Html& body, std::string_view id = {});
Html subsection(std::string_view heading, const Html& body);

// A simulated answer in large type, for an element of class `findings`.
Html finding(std::string_view question, std::string_view answer, const Html& detail);

// `styles` has a letter per column: t for text, s for short text on one line, n for a number, p for a picture.
Html table(const std::vector<std::vector<Html>>& heading_and_rows, std::string_view styles);
// A cell with a second line in small type.
Html with_note(const Html& text, const Html& note);

// Drawn for the page's width and for a phone's. The style sheet shows one of them.
inline constexpr int usual_figure_height = 380;
Html full_figure(Plot plot, int height = usual_figure_height);
// For an element of class `pair`, which sets two side by side where there is room.
Html half_figure(Plot plot);

// The label that says where a figure comes from.
Html tag(std::string_view basis);
inline Html tag(models::Origin origin) { return tag(to_string(origin)); }
inline Html simulated_tag() { return tag("simulated"); }

// What a colour stands for. timeline.js lists them in the same order.
enum class Tone : std::uint8_t { gpu, upload, download, loader, host, wait, exchange };
std::string_view to_string(Tone tone);

// Lengths are shares of the full width.
struct BarPart {
  double length = 0;
  Tone tone = Tone::gpu;
  bool pale = false;
};
// Parts end to end, under a whisker from `low` to `high` unless those are equal.
Html bar(const std::vector<BarPart>& parts, double low = 0, double high = 0);
// A smaller share would be printed as 0%, and is left out.
inline constexpr double least_shown_share = 0.0005;
// `part` over `whole`, or 0 if `whole` is zero.
inline double share_in(Duration part, Duration whole) { return whole > Duration(0) ? part / whole : 0; }

// Cuts a long name short. The names of C++ template kernels can run to kilobytes.
std::string shortened(std::string_view name);
// With a capital and a full stop.
std::string as_sentence(std::string_view words);
std::string capitalised(std::string_view words);

// A line near the top that points to warning_list(), so that nobody acts on a result without seeing them.
Html caution(const traces::Warnings& warnings);
Html warning_list(const traces::Warnings& warnings, const traces::WarningDetails& details = {});

}  // namespace linkcast::report
