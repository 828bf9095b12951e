#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace linkcast::capture {

// The user's program. While it runs, signals meant to end linkcast go to the program, and linkcast outlives it.
class ChildProcess {
 public:
  enum class Role {
    foreground,  // keeps linkcast's terminal, input and output
    subject,     // one of several runs: no input, output to standard error, and a process group that can be stopped
  };

  // `environment` holds NAME=VALUE pairs to add. Throws if the command cannot be started.
  ChildProcess(const std::vector<std::string>& command, const std::vector<std::string>& environment, Role role);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // The exit status as a shell reports it, once the program has ended. Does not block.
  std::optional<int> poll();
  void send(int signal) const;
  // Whether send() goes to that process.
  bool reaches(pid_t process) const;
  // Whether processes of a subject's group are left.
  bool has_survivors() const;
  static bool interrupted();

 private:
  pid_t pid_ = 0;
  Role role_;
  std::optional<int> status_;
};

}  // namespace linkcast::capture
