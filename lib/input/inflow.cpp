#include "gpuacct/input/inflow.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "buffer.h"
#include "gpuacct/base/error.h"
#include "gunzip.h"
#include "list_cutter.h"

namespace gpuacct {
namespace {

constexpr std::size_t read_block = std::size_t{256} << 10U;

[[noreturn]] void fail_to_read() { fail("cannot read it: {}", std::generic_category().message(errno)); }

class Descriptor {
 public:
  explicit Descriptor(const std::string& path)
      : number_(path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (number_ < 0) fail_to_read();
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

std::optional<TextFile> copy_all(const Descriptor& file, Inflow& inflow) {
  // With a larger pipe, its writer and we wait for each other less often. For anything else this does nothing.
  fcntl(file.number(), F_SETPIPE_SZ, 4 * read_block);
  const auto block = std::make_unique_for_overwrite<char[]>(read_block);
  while (true) {
    const ssize_t count = read(file.number(), block.get(), read_block);
    if (count == 0) return inflow.finish();
    if (count < 0 && errno != EINTR) fail_to_read();
    if (count > 0) inflow.write({block.get(), static_cast<std::size_t>(count)});
  }
}

}  // namespace

struct Inflow::State {
  Buffer arrived;
  bool has_begun = false;  ///< Enough has arrived to tell whether it is gzip.
  std::optional<Gunzip> gunzip;
  std::optional<ListCutter> cutter;
};

Inflow::Inflow(std::optional<ListReader> lists) : lists_(std::move(lists)), state_(std::make_unique<State>()) {}

Inflow::~Inflow() = default;

void Inflow::write(std::string_view bytes) {
  State& state = *state_;
  const auto add = [&](std::string_view text) {
    state.arrived.append(text);
    if (state.cutter) state.cutter->offer(state.arrived);
  };
  if (state.has_begun) return state.gunzip ? state.gunzip->unpack(bytes, add) : add(bytes);
  state.arrived.append(bytes);
  state.has_begun = state.arrived.text().size() >= gzip_sign.size();
  if (!state.has_begun) return;
  if (lists_) state.cutter.emplace(*lists_);
  if (!state.arrived.text().starts_with(gzip_sign)) return add({});
  const Buffer packed = std::exchange(state.arrived, {});
  state.gunzip.emplace().unpack(packed.text(), add);
}

void Inflow::restart() {
  state_ = std::make_unique<State>();
  if (lists_) lists_->forget();
}

std::optional<TextFile> Inflow::finish() {
  const std::unique_ptr<State> state = std::exchange(state_, std::make_unique<State>());
  if (state->gunzip) state->gunzip->check_whole();
  if (state->cutter && state->cutter->finish(state->arrived)) return std::nullopt;
  return std::move(state->arrived).into_file().decoded();
}

std::optional<TextFile> Inflow::copy_file(const std::string& path) { return copy_all(Descriptor(path), *this); }

std::optional<TextFile> Inflow::map_file(const std::string& path) {
  const Descriptor file(path);
  struct stat status{};
  if (fstat(file.number(), &status) != 0) fail_to_read();
  const auto size = static_cast<std::size_t>(status.st_size);
  if (S_ISREG(status.st_mode) && size >= read_block && lseek(file.number(), 0, SEEK_CUR) == 0) {
    const auto mapped = TextFile::mapped(file.number(), size);
    if (mapped && !mapped->text().starts_with(gzip_sign)) return mapped->decoded();
  }
  return copy_all(file, *this);
}

TextFile TextFile::open(const std::string& path) { return Inflow().copy_file(path).value(); }

}  // namespace gpuacct
