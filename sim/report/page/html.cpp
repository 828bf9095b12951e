#include "sim/report/page/html.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace linkcast::report {
namespace {

#include "page_assets.inc"

std::string css_percent(double share) { return fmt::format("{:.2f}%", 100 * std::clamp(share, 0.0, 1.0)); }

const char* column_class(char style) {
  if (style == 'n') return "number";
  if (style == 's') return "short";
  return style == 'p' ? "picture" : "text";
}

// The widths are those that page.css leaves, so that text is drawn at its own size.
Html figure_of_width(Plot plot, int width, int height) {
  plot.width = width;
  plot.height = height;
  const Html wide = Html::trusted(to_svg(plot));
  plot.width = 350;
  return html(R"(<figure><div class="wide">{}</div><div class="narrow">{}</div></figure>)",
              {wide, Html::trusted(to_svg(plot))});
}

}  // namespace

Html::Html(std::string_view text) : markup_(escape_xml(text)) {}

Html Html::trusted(std::string markup) {
  Html made;
  made.markup_ = std::move(markup);
  return made;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html html(const char* pattern, std::initializer_list<Html> parts) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const Html& part : parts) arguments.push_back(std::string_view(part.markup()));
  return Html::trusted(fmt::vformat(pattern, arguments));
}

std::string to_page(std::string_view subject, const Html& body) {
  return fmt::format(fmt::runtime(page_html), fmt::arg("subject", Html(subject).markup()),
                     fmt::arg("body", body.markup()), fmt::arg("style", page_css), fmt::arg("script", timeline_js),
                     fmt::arg("version", linkcast_version));
}

Html section(std::string_view heading, const Html& body, std::string_view id) {
  if (body.empty()) return body;
  return html("<section{}>\n<h2>{}</h2>\n{}</section>\n", {id.empty() ? "" : html(R"( id="{}")", {id}), heading, body});
}

Html subsection(std::string_view heading, const Html& body) {
  return body.empty() ? body : html("<h3>{}</h3>\n{}", {heading, body});
}

Html finding(std::string_view question, std::string_view answer, const Html& detail) {
  return html("<div><small>{}</small><p><b>{}</b>{}</p><small>{}</small></div>\n",
              {question, answer, simulated_tag(), detail});
}

Html table(const std::vector<std::vector<Html>>& heading_and_rows, std::string_view styles) {
  if (heading_and_rows.size() < 2) return {};
  const std::vector<Html>& labels = heading_and_rows.front();
  // A phone has room for three columns. With more, each row becomes a card, whose cells repeat their headings.
  const bool as_cards = labels.size() > 3;
  Html heading;
  Html rows;
  for (std::size_t column = 0; column < labels.size(); ++column) {
    heading += html(R"(<th class="{}">{}</th>)", {column_class(styles[column]), labels[column]});
  }
  for (auto row = heading_and_rows.begin() + 1; row != heading_and_rows.end(); ++row) {
    Html cells;
    for (std::size_t column = 0; column < labels.size(); ++column) {
      const Html cell = column < row->size() ? (*row)[column] : Html();
      const bool is_labelled = as_cards && column > 0 && !cell.empty() && !labels[column].empty();
      const Html label = is_labelled ? html(R"(<span class="label">{}</span>)", {labels[column]}) : Html();
      cells += html(R"(<td class="{}">{}{}</td>)", {column_class(styles[column]), label, cell});
    }
    rows += html("<tr>{}</tr>\n", {cells});
  }
  return html("<table class=\"{}\">\n<thead><tr>{}</tr></thead>\n{}</table>\n",
              {as_cards ? "cards" : "plain", heading, rows});
}

Html with_note(const Html& text, const Html& note) {
  return note.empty() ? text : html("{}<small>{}</small>", {text, note});
}

Html full_figure(Plot plot, int height) { return figure_of_width(std::move(plot), 960, height); }

Html half_figure(Plot plot) { return figure_of_width(std::move(plot), 462, usual_figure_height); }

Html tag(std::string_view basis) { return html(R"( <span class="origin {0}">{0}</span>)", {basis}); }

std::string_view to_string(Tone tone) {
  constexpr std::array names{"gpu", "upload", "download", "loader", "host", "wait", "exchange"};
  return names.at(static_cast<std::size_t>(tone));
}

Html bar(const std::vector<BarPart>& parts, double low, double high) {
  Html inside;
  for (const BarPart& part : parts) {
    inside += html(R"(<i class="{}{}" style="width:{}"></i>)",
                   {to_string(part.tone), part.pale ? " pale" : "", css_percent(part.length)});
  }
  if (high > low) inside += html(R"(<u style="left:{};width:{}"></u>)", {css_percent(low), css_percent(high - low)});
  return html(R"(<div class="bar">{}</div>)", {inside});
}

std::string shortened(std::string_view name) {
  constexpr std::size_t longest = 200;
  return std::string(name.substr(0, longest)) + (name.size() > longest ? "..." : "");
}

std::string capitalised(std::string_view words) {
  std::string text(words);
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string as_sentence(std::string_view words) {
  return capitalised(words) + (words.empty() || words.ends_with('.') ? "" : ".");
}

Html caution(const traces::Warnings& warnings) {
  if (warnings.empty()) return {};
  return html("<p class=\"caution\">Read the <a href=\"#warnings\">{}</a> below before relying on these figures.</p>\n",
              {warnings.size() == 1 ? "warning" : fmt::format("{} warnings", warnings.size())});
}

Html warning_list(const traces::Warnings& warnings, const traces::WarningDetails& details) {
  Html items;
  for (const auto& [name, count] : warnings) {
    items += html("<li>{} <small>{}</small></li>\n",
                  {as_sentence(traces::explain_warning(name, details)), fmt::format("{} ({})", name, count)});
  }
  return items.empty() ? items : html("<h3 id=\"warnings\">Warnings</h3>\n<ul>{}</ul>\n", {items});
}

}  // namespace linkcast::report
