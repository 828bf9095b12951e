#pragma once

#include <doctest/doctest.h>

#include <exception>
#include <string>
#include <string_view>

namespace linkcast {

// Checks that `action` throws an Error of one line that holds `words` and goes on to a remedy.
template <class Error, class Action>
void check_complaint(Action action, std::string_view words) {
  std::string message = "(nothing was thrown)";
  try {
    action();
  } catch (const Error& error) {
    message = error.what();
  }
  INFO("wanted ", std::string(words), " in: ", message);
  CHECK(message.find(words) != std::string::npos);
  CHECK(message.find("; ") != std::string::npos);
  CHECK(message.find('\n') == std::string::npos);
}

// The same of a function that reads `input`.
template <class Read>
void check_refused(Read read, const std::string& input, std::string_view words) {
  check_complaint<std::exception>([&] { read(input); }, words);
}

}  // namespace linkcast
