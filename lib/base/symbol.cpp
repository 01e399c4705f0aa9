#include "gpuacct/base/symbol.h"

#include <array>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

/// Texts live in blocks that never move, so reading one needs no lock.
class Store {
 public:
  Store() { add(""); }

  [[nodiscard]] const std::string& text(std::uint32_t id) const { return (*blocks_[id / block_size])[id % block_size]; }

  std::uint32_t add(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = ids_.find(text); known != ids_.end()) return known->second;
    const auto id = static_cast<std::uint32_t>(ids_.size());
    if (id / block_size == blocks_.size()) fail("the input holds more than {} different names", id);
    auto& block = blocks_[id / block_size];
    if (!block) block = std::make_unique<Block>();
    ids_.emplace((*block)[id % block_size] = text, id);
    return id;
  }

 private:
  static constexpr std::size_t block_size = 4096;
  using Block = std::array<std::string, block_size>;

  std::mutex mutex_;
  std::array<std::unique_ptr<Block>, 16384> blocks_;
  std::unordered_map<std::string_view, std::uint32_t> ids_;
};

Store& store() {
  static auto* const instance = new Store;  // Never destroyed: freeing it would only slow the exit.
  return *instance;
}

}  // namespace

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  thread_local std::array<std::uint32_t, 32768> recent{};
  std::uint32_t& slot = recent[std::hash<std::string_view>()(text) % recent.size()];
  if (store().text(slot) != text) slot = store().add(text);
  id_ = slot;
}

const std::string& Symbol::str() const { return store().text(id_); }

}  // namespace gpuacct
