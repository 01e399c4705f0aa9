#include "gpuacct/system/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/log_line.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t most_output = std::size_t{8} << 30U;
constexpr std::size_t most_errors = std::size_t{1} << 20U;

/// One of the child's standard streams.
class Pipe {
 public:
  explicit Pipe(bool to_child) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::generic_category().message(errno));
    ours = ends.at(to_child ? 1 : 0);
    theirs = ends.at(to_child ? 0 : 1);
    fcntl(ours, F_SETFL, O_NONBLOCK);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    shut(ours);
    shut(theirs);
  }

  static void shut(int& end) {
    if (end >= 0) close(std::exchange(end, -1));
  }
  void read_into(std::string& text) {
    std::array<char, 65536> block;
    const ssize_t count = ours < 0 ? 0 : read(ours, block.data(), block.size());
    if (count > 0) text.append(block.data(), static_cast<std::size_t>(count));
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) shut(ours);
  }
  void write_from(std::string_view& text) {
    const ssize_t count = ours < 0 || text.empty() ? 0 : write(ours, text.data(), text.size());
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
    if (text.empty() || (count < 0 && errno != EAGAIN && errno != EINTR)) shut(ours);
  }

  int ours = -1;
  int theirs = -1;
};

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Process& process, std::array<Pipe, 3>& pipes) {
  std::vector<std::string> command = process.command;
  std::vector<std::string> variables = process.environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const auto same_name = [&](const std::string& own) { return before(own, "=") == before(*variable, "="); };
    if (std::ranges::none_of(process.environment, same_name)) variables.emplace_back(*variable);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int stream = 0;
  for (const Pipe& pipe : pipes) posix_spawn_file_actions_adddup2(&actions, pipe.theirs, stream++);
  // The signals that we ignore or block would stay so in the child.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, &attributes, pointers_to(command).data(),
                                 pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    fail("cannot run {}: {}; check that it is installed and on PATH", quote(command.front()),
         std::generic_category().message(error));
  for (Pipe& pipe : pipes) Pipe::shut(pipe.theirs);
  return child;
}

/// A running program, which is killed unless it has been seen to end.
class Child {
 public:
  explicit Child(pid_t id) : id_(id) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (has_ended_) return;
    kill(id_, SIGKILL);
    waitpid(id_, &status_, 0);
  }

  bool has_ended() { return has_ended_ = has_ended_ || waitpid(id_, &status_, WNOHANG) == id_; }
  [[nodiscard]] int status() const { return WIFEXITED(status_) ? WEXITSTATUS(status_) : 128 + WTERMSIG(status_); }

 private:
  pid_t id_;
  int status_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::string Outcome::complaint() const {
  constexpr std::size_t longest = 300;
  std::vector<std::string_view> lines = split(trim(errors), '\n');
  // Kubernetes clients log each attempt, with its time, before they say what went wrong.
  if (lines.size() > 1) std::erase_if(lines, is_log_line);
  const std::string text = join(words(join(lines, " ")), " ");
  return text.size() > longest ? "..." + text.substr(text.size() - longest) : text;
}

Outcome run_process(const Process& process) {
  std::array<Pipe, 3> pipes{Pipe(true), Pipe(false), Pipe(false)};
  auto& [in, out, err] = pipes;
  if (process.take_output) fcntl(out.ours, F_SETPIPE_SZ, 1 << 20);  // The program need not wait while we read.
  Child child(spawn(process, pipes));
  const auto deadline = Clock::now() + std::chrono::seconds(process.timeout);
  Outcome outcome;
  std::string_view input = process.input;
  for (bool ended = false;;) {
    in.write_from(input);
    std::array<pollfd, 3> waits{{{in.ours, POLLOUT, 0}, {out.ours, POLLIN, 0}, {err.ours, POLLIN, 0}}};
    const bool open = out.ours >= 0 || err.ours >= 0;
    const bool quiet = poll(waits.data(), waits.size(), ended ? 0 : open ? 50 : 1) == 0;
    // What it left running (an ssh master, say) may hold the pipes open for ever.
    if (ended && quiet) break;
    out.read_into(outcome.output);
    if (process.take_output) {
      process.take_output(outcome.output);
      outcome.output.clear();
    }
    err.read_into(outcome.errors);
    if (outcome.errors.size() > most_errors) outcome.errors.erase(0, most_errors / 2);
    ended = child.has_ended();
    if (Clock::now() < deadline && outcome.output.size() <= most_output) continue;
    if (outcome.output.size() > most_output)
      fail("{} wrote more than 8 GiB and was stopped", quote(process.command.front()));
    fail("{} timed out after {} and was stopped", quote(process.command.front()), describe_duration(process.timeout));
  }
  outcome.status = child.status();
  return outcome;
}

bool is_on_path(std::string_view program) {
  const std::string path = environment("PATH").value_or("");
  return std::ranges::any_of(split(path, ':'), [&](std::string_view folder) {
    return access(fmt::format("{}/{}", folder, program).c_str(), X_OK) == 0;
  });
}

}  // namespace gpuacct
