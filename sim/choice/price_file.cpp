#include "sim/choice/price_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>
#include <charconv>
#include <sstream>

#include "models/base/command_files.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace linkcast::choice {
namespace {

// SkyPilot's lists for AWS and Google Cloud have 3 MB and 2 MB.
constexpr std::size_t largest_price_file = 32 * mebibyte;
// No machine costs more in any currency, and products of prices and times stay finite.
constexpr double highest_price = 1e12;
constexpr std::string_view expected_form = "give a CSV file of system,price_per_hour, or SkyPilot's vms.csv";
constexpr std::string_view digits = "0123456789";

using Cells = std::vector<std::string>;

Cells split_cells(std::string_view line, char separator) {
  using Separator = boost::escaped_list_separator<char>;
  const boost::tokenizer<Separator, std::string_view::const_iterator> tokens(
      line, Separator("", std::string(1, separator), "\""));
  Cells cells(tokens.begin(), tokens.end());
  for (std::string& cell : cells) boost::trim(cell);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// "Price per hour" and "price_per_hour" name one column. A unit in brackets is left out.
std::string column_key(std::string_view heading) {
  std::string key = to_lower(heading.substr(0, heading.find_first_of("([")));
  std::erase_if(key, [](char letter) { return letter < 'a' || letter > 'z'; });
  return key;
}

bool is_currency(std::string_view text) {
  constexpr std::size_t code_length = 3;  // ISO 4217
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  if (text.size() == code_length && std::ranges::all_of(text, is_capital)) return true;
  return std::ranges::any_of(std::array{"$", "US$", "€", "£", "¥", "₹", "₩"},
                             [&](const char* symbol) { return text == symbol; });
}

class PriceTable {
 public:
  explicit PriceTable(const std::string& path) : path_(path) {}

  PriceFile read(std::string text) && {
    for (const auto& [odd, plain] :
         {std::pair("\ufeff", ""), {"\u00a0", " "}, {"\u202f", " "}, {"\r\n", "\n"}, {"\r", "\n"}}) {
      boost::replace_all(text, odd, plain);
    }
    read_lines(text);
    if (header_.empty()) {
      throw InputError(fmt::format("{}: {}; {}", path_, text.empty() ? "empty" : "the header row is missing or unknown",
                                   expected_form));
    }
    if (file_.rows.empty()) throw InputError(fmt::format("{}: there are no prices; {}", path_, expected_form));
    return std::move(file_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause_and_remedy) const {
    throw InputError(fmt::format("{}:{}: {}", path_, line_, cause_and_remedy));
  }

  // Titles may come before the header. Lists that were joined into one file may each keep theirs.
  void read_lines(const std::string& text) {
    std::istringstream lines(text);
    int lines_read = 0;
    for (std::string line; std::getline(lines, line);) {
      line_ = ++lines_read;
      if (read_header(line) || header_.empty() || line.starts_with('#')) continue;
      // A quoted cell may hold line breaks.
      for (auto quotes = std::ranges::count(line, '"'); quotes % 2 != 0; ++lines_read) {
        std::string more;
        if (!std::getline(lines, more)) fail("a quote is never closed; close it, or remove it");
        quotes += std::ranges::count(more, '"');
        line.append(" ").append(more);
      }
      read_row(split_cells(line, separator_));
    }
  }

  bool read_header(std::string_view line) {
    if (to_lower(line).find("price") == std::string::npos) return false;
    for (const char separator : {'\t', ';', ',', '|'}) {
      const Cells cells = split_cells(line, separator);
      Cells keys(cells.size());
      std::ranges::transform(cells, keys.begin(), column_key);
      const auto has = [&](std::string_view key) { return std::ranges::count(keys, key) > 0; };
      const bool is_own = has("system") && has("priceperhour");
      if (!is_own && !(has("instancetype") && has("price"))) continue;
      if (std::ranges::count(keys, is_own ? "priceperhour" : "price") > 1) {
        fail("two columns hold the price; keep one of them");
      }
      is_catalog_ = !is_own;
      separator_ = separator;
      header_ = std::move(keys);
      if (!is_own) note_currency("$");
      return true;
    }
    return false;
  }

  std::string_view cell(const Cells& row, std::string_view key) const {
    const auto column = static_cast<std::size_t>(std::ranges::find(header_, key) - header_.begin());
    return column < std::min(row.size(), header_.size()) ? std::string_view(row[column]) : "";
  }

  void read_row(const Cells& row) {
    if (row.size() > header_.size()) {
      fail(fmt::format("this row has {} cells and the table has {} columns; write a price as 12.5, without a comma",
                       row.size(), header_.size()));
    }
    PriceRow read{.name = to_lower(cell(row, is_catalog_ ? "instancetype" : "system")),
                  .accelerator = to_lower(cell(row, "acceleratorname")),
                  .region = to_lower(cell(row, "region")),
                  .zone = to_lower(cell(row, "availabilityzone")),
                  .per_hour = price_in(cell(row, is_catalog_ ? "price" : "priceperhour")),
                  .spot_per_hour = price_in(cell(row, is_catalog_ ? "spotprice" : "spotpriceperhour")),
                  .is_of_catalog = is_catalog_};
    const std::string_view count = cell(row, "acceleratorcount");
    std::from_chars(count.data(), count.data() + count.size(), read.accelerator_count);
    if (const std::string_view currency = cell(row, "currency"); !currency.empty()) note_currency(currency);
    read.lacks_gpus = is_catalog_ && read.accelerator.empty() && std::ranges::count(header_, "acceleratorname") > 0;
    // A catalog writes zero where there is no offer, and for a machine whose whole price is in the row of its GPUs.
    for (std::optional<double>* price : {&read.per_hour, &read.spot_per_hour}) {
      if (is_catalog_ && !read.lacks_gpus && *price == 0.0) price->reset();
    }
    if (!read.per_hour && !read.spot_per_hour) return;
    if (read.name.empty() && !is_catalog_) fail("this price has no system; name it, or remove the row");
    file_.rows.push_back(std::move(read));
  }

  void note_currency(std::string_view currency) {
    if (currency == "USD" || currency == "US$") currency = "$";
    if (currency == "EUR") currency = "€";
    if (!file_.currency.empty() && file_.currency != currency) {
      fail(fmt::format("prices are in both {} and {}; convert them to one currency", quote(file_.currency),
                       quote(currency)));
    }
    file_.currency = currency;
  }

  // With a point for the decimals, and nothing between the thousands.
  std::string plain_number(std::string number, std::string_view text) const {
    std::erase_if(number, [](char letter) { return letter == ' ' || letter == '\''; });
    const std::size_t comma = number.rfind(',');
    if (comma == std::string::npos) return number;
    const std::size_t point = number.rfind('.');
    constexpr std::size_t group = 3;
    const bool may_be_thousands = number.size() - comma - 1 == group && number.front() != '0';
    // Spreadsheets that write a decimal comma put semicolons between the cells.
    if (point == std::string::npos && may_be_thousands && separator_ != ';') {
      fail(fmt::format("the comma in {} may mark decimals or thousands; write a point, or leave it out", quote(text)));
    }
    const bool is_decimal = point == std::string::npos || point < comma;
    std::erase(number, is_decimal ? '.' : ',');
    std::ranges::replace(number, ',', '.');
    return number;
  }

  std::optional<double> price_in(std::string_view text) {
    const std::string lower = to_lower(text);
    if (lower.empty() || lower == "-" || lower == "n/a" || lower == "na" || lower == "nan") return std::nullopt;
    const std::size_t first = text.find_first_of(".0123456789");
    const std::size_t last = text.find_last_of(digits);
    bool is_price = last != std::string_view::npos;
    double price = 0;
    if (is_price) {
      const std::string number = plain_number(std::string(text.substr(first, last + 1 - first)), text);
      const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), price);
      const std::string currency = boost::trim_copy(std::string(text.substr(0, first)).append(text.substr(last + 1)));
      is_price = error == std::errc() && end == number.data() + number.size() && price <= highest_price &&
                 (currency.empty() || is_currency(currency));
      if (is_price && !currency.empty()) note_currency(currency);
    }
    if (!is_price)
      fail(fmt::format("{} is no price; write the price of an hour as a number, such as 12.5", quote(text)));
    return price;
  }

  const std::string& path_;
  int line_ = 0;
  char separator_ = ',';
  bool is_catalog_ = false;  // SkyPilot's
  Cells header_;             // its column_key()s
  PriceFile file_;
};

}  // namespace

PriceFile read_price_file(const std::string& path) {
  const std::string bytes = read_small_file(path, largest_price_file + 1, expected_form);
  if (bytes.size() > largest_price_file) {
    throw InputError(
        fmt::format("{}: over {}, which no price list is; {}", path, format_bytes(largest_price_file), expected_form));
  }
  return PriceTable(path).read(to_utf8(bytes));
}

}  // namespace linkcast::choice
