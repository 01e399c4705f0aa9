#include "gpuacct/base/symbol.h"

#include <array>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

/// Texts live in blocks that never move, so reading one needs no lock.
class Store {
 public:
  Store() { blocks_.front() = std::make_unique<Block>(); }

  [[nodiscard]] const std::string& text(std::uint32_t id) const { return (*blocks_[id / block_size])[id % block_size]; }

  std::uint32_t add(std::string_view wanted, std::uint32_t hash) {
    const std::scoped_lock lock(mutex_);
    Slot& slot = find(hash, [&](Slot other) { return other.hash == hash && text(other.id) == wanted; });
    if (slot.id != 0) return slot.id;
    const std::uint32_t id = count_;
    if (id / block_size == blocks_.size()) fail("the input holds more than {} different names", id);
    auto& block = blocks_[id / block_size];
    if (!block) block = std::make_unique<Block>();
    (*block)[id % block_size] = wanted;
    slot = {hash, id};
    if (++count_ > slots_.size() / 2) grow();
    return id;
  }

 private:
  static constexpr std::size_t block_size = 4096;
  using Block = std::array<std::string, block_size>;
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t id = 0;  ///< 0 if the slot is free.
  };

  /// The slot that `fits`, or else the free one for this hash. A flat table takes one cache miss where
  /// std::unordered_map takes three, which shows at a few hundred thousand pod names.
  template <typename Fits>
  Slot& find(std::uint32_t hash, const Fits& fits) {
    for (std::size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.id == 0 || fits(slot)) return slot;
    }
  }

  void grow() {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.id != 0) find(slot.hash, [](Slot) { return false; }) = slot;
    }
  }

  std::mutex mutex_;
  std::array<std::unique_ptr<Block>, 16384> blocks_;
  std::vector<Slot> slots_{1024};
  std::uint32_t count_ = 1;
};

Store& store() {
  static auto* const instance = new Store;  // Never destroyed: freeing it would only slow the exit.
  return *instance;
}

/// What a thread has looked up lately, so that most names need no lock.
struct Recent {
  TextEnds ends;
  std::uint32_t id = 0;
};
constexpr std::size_t recent_slots = 8192;
constexpr std::size_t ways = 4;  ///< The slots in which a name may stand.

}  // namespace

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  thread_local std::vector<Recent> recent(recent_slots + ways);
  const TextEnds ends(text);
  const std::size_t hash = TextHash()(text);
  const std::span<Recent, ways> slots(&recent[hash & (recent_slots - 1)], ways);
  Recent* slot = &slots[(hash >> 16U) % ways];  // It gives way if none is free.
  for (Recent& other : slots) {
    if (other.ends == ends && (text.size() <= TextEnds::whole || store().text(other.id) == text)) {
      id_ = other.id;
      return;
    }
    if (other.id != 0) continue;
    slot = &other;
    break;
  }
  id_ = store().add(text, static_cast<std::uint32_t>(hash));
  *slot = {ends, id_};
}

const std::string& Symbol::str() const { return store().text(id_); }

}  // namespace gpuacct
