// Runs gpuacct's commands for the simulator in forked copies of one process, since loading the shared libraries takes
// longer than most commands do.
//
// A request on standard input is a series of fields, each ended by a NUL: the working directory, the file for standard
// output, the file for standard error, a count and that many NAME=VALUE, then a count and that many words. The answer
// is a line with the exit status, or with 128 plus the signal that ended the command.
//
// The arguments, if any, are a command that this process runs first, so that the copies find the catalogue and the time
// zones loaded. It must print nothing and use no ledger and no threads.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "app/program.h"

namespace {

constexpr unsigned time_limit_seconds = 60;
constexpr int not_started = 127;
constexpr int signalled = 128;

struct Request {
  std::string directory;
  std::string output;
  std::string errors;
  std::vector<std::string> environment;
  std::vector<std::string> words;
};

std::string read_field() {
  std::string field;
  std::getline(std::cin, field, '\0');
  return field;
}

std::vector<std::string> read_list() {
  std::size_t count = 0;
  std::cin >> count;
  std::cin.ignore();
  std::vector<std::string> fields(count);
  for (std::string& field : fields) {
    field = read_field();
  }
  return fields;
}

std::optional<Request> read_request() {
  Request request{.directory = read_field(),
                  .output = read_field(),
                  .errors = read_field(),
                  .environment = read_list(),
                  .words = read_list()};
  return std::cin ? std::optional(std::move(request)) : std::nullopt;
}

bool redirect(int descriptor, const std::string& path, int flags) {
  const int file = open(path.c_str(), flags, S_IRUSR | S_IWUSR);
  return file >= 0 && dup2(file, descriptor) >= 0 && close(file) == 0;
}

[[noreturn]] void become_command(Request request) {
  constexpr int written = O_WRONLY | O_CREAT | O_TRUNC;
  if (chdir(request.directory.c_str()) != 0 || !redirect(STDIN_FILENO, "/dev/null", O_RDONLY) ||
      !redirect(STDOUT_FILENO, request.output, written) || !redirect(STDERR_FILENO, request.errors, written)) {
    _exit(not_started);
  }
  std::vector<char*> environment;
  environment.reserve(request.environment.size() + 1);
  for (std::string& variable : request.environment) {
    environment.push_back(variable.data());
  }
  environment.push_back(nullptr);
  environ = environment.data();
  alarm(time_limit_seconds);
  _exit(gpuacct::cmd::run_program(std::move(request.words)));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && gpuacct::cmd::run_program({argv + 1, argv + argc}) != 0) {
    return 1;
  }
  while (std::optional<Request> request = read_request()) {
    const pid_t child = fork();
    if (child == 0) {
      become_command(std::move(*request));
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
      std::perror("sim_runner");
      return 1;
    }
    std::cout << (WIFEXITED(status) ? WEXITSTATUS(status) : signalled + WTERMSIG(status)) << '\n' << std::flush;
  }
  return 0;
}
