// Runs gpuacct's commands for the simulator in one process, since starting one takes longer than most commands do.
//
// A request on standard input is a series of fields, each ended by a NUL: the working directory, the file for standard
// output, the file for standard error, then a count and that many words. The answer
// is a line with the exit status.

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

struct Request {
  std::string directory;
  std::string output;
  std::string errors;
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

                  .words = read_list()};
  return std::cin ? std::optional(std::move(request)) : std::nullopt;
}

bool redirect(int descriptor, const std::string& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  return file >= 0 && dup2(file, descriptor) >= 0 && close(file) == 0;
}

}  // namespace

int main() {
  const int answers = dup(STDOUT_FILENO);
  while (std::optional<Request> request = read_request()) {
    if (chdir(request->directory.c_str()) != 0 || !redirect(STDOUT_FILENO, request->output) ||
        !redirect(STDERR_FILENO, request->errors)) {
      std::perror("sim_runner");
      return 1;
    }
    alarm(time_limit_seconds);
    const int status = gpuacct::cmd::run_program(std::move(request->words));
    alarm(0);
    dprintf(answers, "%d\n", status);
  }
  return 0;
}
