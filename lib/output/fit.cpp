#include "fit.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "abbreviate.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

/// A name is cut below this only when nothing else is left to do.
constexpr std::size_t readable_width = 14;
constexpr std::size_t least_width = 9;

bool is_text(const PrintedColumn& strip) { return strip.column->kind == Column::Kind::text; }

class Fitter {
 public:
  Fitter(std::vector<PrintedColumn>& strips, std::size_t width) : strips_(strips), room_(width) {
    for (const PrintedColumn& strip : strips) slots_.push_back({.strip = &strip, .width = strip.width});
  }

  void run(Notes& notes) {
    if (fits()) return;
    // With a single row every column is uniform, which is no reason to drop it.
    const bool has_rows = strips_.front().rows > 1;
    give_up([](const PrintedColumn& strip) { return strip.uniform && strip.column->shown != Column::Shown::always; });
    give_up([&](const PrintedColumn& strip) { return has_rows && strip.uniform && is_text(strip); });
    give_up([](const PrintedColumn& strip) { return strip.column->shown == Column::Shown::optional; });
    narrow(readable_width);
    give_up(
        [&](const PrintedColumn& strip) { return has_rows && strip.uniform && trim(strip.cells().front()) == "0"; });
    narrow(least_width);
    take_back();
    report(notes);
    apply();
  }

 private:
  struct Slot {
    const PrintedColumn* strip = nullptr;
    std::size_t width = 0;
    std::size_t floor = 0;  ///< Any narrower, and two of its names would look alike.
    bool is_shown = true;

    [[nodiscard]] bool is_cut() const { return is_shown && width < strip->width; }
  };

  [[nodiscard]] bool fits() const {
    std::size_t used = 0;
    for (const Slot& slot : slots_) used += slot.is_shown ? slot.width + column_gap : 0;
    return used <= room_ + column_gap;
  }

  [[nodiscard]] std::size_t different_rows() const {
    std::unordered_set<std::string> rows;
    for (std::size_t row = 0; row < strips_.front().rows; ++row) {
      std::string text;
      for (const Slot& slot : slots_) {
        if (slot.is_shown) text.append(slot.strip->cells()[row]) += '\n';
      }
      rows.insert(std::move(text));
    }
    return rows.size();
  }

  /// Drops columns from the right, but never the only one that tells two rows apart, nor the last one left.
  template <typename Test>
  void give_up(const Test& may_go) {
    const std::size_t rows = fits() ? 0 : different_rows();
    for (auto slot = slots_.rbegin(); slot != slots_.rend() && !fits() && gone_.size() + 1 < slots_.size(); ++slot) {
      if (!slot->is_shown || !may_go(*slot->strip)) continue;
      slot->is_shown = false;
      slot->is_shown = !slot->strip->uniform && different_rows() < rows;
      if (!slot->is_shown) gone_.push_back(&*slot);
    }
  }

  /// Shortens the widest text column first.
  void narrow(std::size_t least) {
    const auto slack = [&](const Slot& slot) {
      const std::size_t floor = std::max({least, slot.floor, slot.strip->column->name.size()});
      return slot.is_shown && is_text(*slot.strip) && slot.width > floor ? slot.width : 0;
    };
    for (bool is_settled = fits(); !is_settled;) {
      while (!fits() && slack(*std::ranges::max_element(slots_, {}, slack)) > 0)
        --std::ranges::max_element(slots_, {}, slack)->width;
      is_settled = true;
      for (Slot& slot : slots_) {
        if (!slot.is_cut()) continue;
        for (const Abbreviator names(slot.strip->cells()); !names.keeps_apart(slot.width); is_settled = false)
          slot.floor = ++slot.width;
      }
    }
  }

  /// Restores columns that fit again: dropping a wide one may have made room for a narrow one that was dropped earlier.
  void take_back() {
    if (std::ranges::any_of(slots_, &Slot::is_cut)) return;
    for (Slot* const slot : std::views::reverse(gone_)) {
      slot->is_shown = true;
      slot->is_shown = fits();
    }
  }

  void report(Notes& notes) const {
    std::vector<std::string> gone;
    std::vector<std::string> cut;
    for (const Slot& slot : slots_) {
      const PrintedColumn& strip = *slot.strip;
      const std::string_view value = strip.uniform && strip.rows > 0 ? trim(strip.cells().front()) : "";
      const bool tells_value = !value.empty() && !contains(value, " ");
      if (!slot.is_shown) gone.push_back(upper(strip.column->name) + (tells_value ? fmt::format(" ({})", value) : ""));
      if (slot.is_cut()) cut.push_back(upper(strip.column->name));
    }
    std::vector<std::string> losses;
    if (!gone.empty()) losses.push_back("leaves out " + join(gone, ", "));
    if (!cut.empty()) losses.push_back("shortens " + join(cut, ", "));
    if (!losses.empty() && strips_.front().rows > 0)
      notes.note({"table-narrowed"}, "the table {}; -o wide shows all", join(losses, ", and "));
  }

  void apply() {
    std::vector<PrintedColumn> kept;
    for (const Slot& slot : slots_) {
      if (!slot.is_shown) continue;
      PrintedColumn& strip = kept.emplace_back(*slot.strip);
      if (!slot.is_cut()) continue;
      const Abbreviator names(slot.strip->cells());
      strip.width = 0;
      for (std::string& line : strip.lines) {
        line = names.shortened(line, slot.width);
        strip.width = std::max(strip.width, display_width(line));
      }
    }
    strips_ = std::move(kept);
  }

  std::vector<PrintedColumn>& strips_;
  std::size_t room_;
  std::vector<Slot> slots_;
  std::vector<Slot*> gone_;  ///< In the order in which they were dropped.
};

}  // namespace

void fit(std::vector<PrintedColumn>& strips, std::size_t width, Notes& notes) { Fitter(strips, width).run(notes); }

}  // namespace gpuacct
