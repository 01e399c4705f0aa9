#include "gpuacct/system/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <poll.h>
#include <pwd.h>
#include <sys/ioctl.h>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <random>
#include <system_error>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(std::string_view name) {
  fail("{}: cannot write it: {}", name, std::generic_category().message(errno));
}

/// Every temporary name that this process has used. The list only grows, so a signal handler can walk it.
struct TemporaryName {
  std::string path;
  const TemporaryName* next = nullptr;
};
std::atomic<const TemporaryName*> temporary_names = nullptr;

void remove_temporary_files_and_end(int signal) {
  for (const TemporaryName* name = temporary_names; name != nullptr; name = name->next) unlink(name->path.c_str());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// A new name in the folder, whose file is removed if a signal ends the program. It has a random part because
/// programs on other hosts or in other containers may have our process id.
std::string temporary_name_in(const fs::path& folder) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU}) {
    struct sigaction present{};  // One that is ignored, as under nohup, stays so.
    if (sigaction(signal, nullptr, &present) == 0 && present.sa_handler == SIG_DFL)
      std::signal(signal, remove_temporary_files_and_end);
  }
  static std::random_device random;
  std::string path = (folder / fmt::format(".gpuacct-{}-{:08x}.tmp", getpid(), random())).string();
  temporary_names = new TemporaryName{path, temporary_names};
  return path;
}

using Make = std::function<void(const StagedFile::Write&)>;

Make in_one_piece(std::string_view content) {
  return [content](const StagedFile::Write& write) { write(content); };
}

void write_and_close(int descriptor, const Make& make, std::string_view name, bool sync) {
  try {
    make([&](std::string_view piece) { write_all(descriptor, piece, name); });
    if (sync && fsync(descriptor) != 0) fail_to_write(name);
  } catch (...) {
    close(descriptor);
    throw;
  }
  if (close(descriptor) != 0) fail_to_write(name);
}

/// What is in a pipe whose reader has gone. A pipe takes a short text whether or not anyone will read it, so this waits
/// for the reader to do one or the other; but not for ever, as it may be waiting for us.
std::size_t bytes_left_unread(int descriptor) {
  constexpr int step_ms = 5;
  constexpr int patience_ms = 5000;
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISFIFO(status.st_mode)) return 0;
  int unread = 0;
  for (int waited = 0; waited < patience_ms && ioctl(descriptor, FIONREAD, &unread) == 0 && unread > 0;
       waited += step_ms) {
    pollfd pipe{.fd = descriptor};
    if (poll(&pipe, 1, step_ms) > 0 && ioctl(descriptor, FIONREAD, &unread) == 0)
      return static_cast<std::size_t>(unread);
  }
  return 0;
}

}  // namespace

void write_all(int descriptor, std::string_view content, std::string_view name) {
  while (!content.empty()) {
    const ssize_t count = write(descriptor, content.data(), content.size());
    if (count < 0 && errno == EPIPE) return;
    if (count < 0 && errno != EINTR) fail_to_write(name);
    if (count > 0) content.remove_prefix(static_cast<std::size_t>(count));
  }
}

StagedFile::StagedFile(const std::string& path, std::string_view content) : StagedFile(path, in_one_piece(content)) {}

StagedFile::StagedFile(const std::string& path, const Make& make) : name_(path), target_(path) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && S_ISDIR(old.st_mode)) fail("{}: it is a folder; name a file in it", path);
  if (!can_be_staged(path)) {
    make([&](std::string_view piece) { direct_content_ += piece; });
    return;
  }
  if (std::error_code error; exists) target_ = fs::canonical(path, error).string();  // Write through a link.
  const fs::path target(target_);
  int descriptor = -1;
  std::string staged;
  while (descriptor < 0) {
    staged = temporary_name_in(target.parent_path());
    descriptor = open(staged.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? old.st_mode & 0777U : 0666U);
    if (descriptor < 0 && errno != EEXIST) fail_to_write(path);
  }
  try {
    if (exists) fchmod(descriptor, old.st_mode & 0777U);
    write_and_close(descriptor, make, path, true);
  } catch (...) {
    unlink(staged.c_str());
    throw;
  }
  staged_ = staged;
}

StagedFile::~StagedFile() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

void StagedFile::commit() {
  if (staged_.empty()) {
    const int descriptor = open(target_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0) fail_to_write(name_);
    write_and_close(descriptor, in_one_piece(direct_content_), name_, false);
  } else if (std::rename(staged_.c_str(), target_.c_str()) != 0) {
    fail_to_write(name_);
  }
  staged_.clear();
}

bool write_new_file(const std::string& path, std::string_view content) {
  std::error_code error;
  if (const auto folder = fs::path(path).parent_path(); !folder.empty()) fs::create_directories(folder, error);
  if (error) fail("{}: cannot make its folder: {}", path, error.message());
  // The empty file claims the name, so that of two programs at once only one writes.
  const int claim = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (claim < 0 && errno == EEXIST) return false;
  if (claim < 0) fail_to_write(path);
  close(claim);
  try {
    StagedFile(path, content).commit();
  } catch (const Error&) {
    unlink(path.c_str());
    throw;
  }
  return true;
}

Delivery deliver(const std::string& path, std::string_view content) {
  const int descriptor = path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  int error = descriptor < 0 ? errno : 0;
  std::size_t written = 0;
  while (error == 0 && written < content.size()) {
    const ssize_t count = write(descriptor, content.data() + written, content.size() - written);
    if (count < 0 && errno != EINTR) error = errno;
    if (count > 0) written += static_cast<std::size_t>(count);
  }
  const std::size_t lost = descriptor < 0 ? 0 : bytes_left_unread(descriptor);
  if (error == 0 && lost > 0) error = EPIPE;
  if (descriptor >= 0 && close(descriptor) != 0 && error == 0) error = errno;
  if (error == 0) return {.any_taken = true};
  return {fmt::format("{}: cannot write it: {}", path == "-" ? "standard output" : path,
                      std::generic_category().message(error)),
          written > lost};
}

std::string user_name() {
  const passwd* const account = getpwuid(geteuid());
  return account != nullptr ? account->pw_name : std::to_string(geteuid());
}

bool can_be_staged(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) != 0 ||
         (S_ISREG(status.st_mode) && !path.starts_with("/dev/std") && !path.starts_with("/dev/fd/"));
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_same_file(const std::string& left, const std::string& right) {
  std::error_code ignored;
  return fs::equivalent(left, right, ignored);
}

}  // namespace gpuacct
