#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/error.h"
#include "gpuacct/input/inflow.h"
#include "gpuacct/input/terminal_noise.h"

/// The two ways of reading the lists under `items`. Each gives every item's `a`, and after them the size of each list,
/// or nothing if the text is refused.
namespace gpuacct {

using ItemTexts = std::vector<std::string>;

inline void add_items(const Document& document, ItemTexts& found) {
  document.each("items", [&](Value item) {
    if (!item.is_object()) fail("an item is not an object");
    found.emplace_back(item["a"].text());
  });
}

inline void add_document(const Document& document, ItemTexts& found) {
  add_items(document, found);
  found.push_back(std::to_string(document.size("items")));
}

inline void add_file(const TextFile& file, ItemTexts& found) {
  each_document(file, without_noise(file, file.text()), std::array<std::string_view, 1>{"items"},
                [&](const Document& document) { add_document(document, found); });
}

inline std::optional<ItemTexts> items_in_whole(const std::string& text) try {
  ItemTexts found;
  add_file(TextFile::from_bytes(text), found);
  return found;
} catch (const Error&) {
  return std::nullopt;
}

/// The text arrives `block` bytes at a time.
inline std::optional<ItemTexts> items_in_parts(std::string_view text, std::size_t block, std::size_t part_size,
                                               unsigned threads = 1) try {
  ItemTexts found;
  const auto read_part = [&](const Document& part) {
    ItemTexts own;
    add_items(part, own);
    return [&found, own] { found.insert(found.end(), own.begin(), own.end()); };
  };
  Inflow inflow(ListReader{.key = "items",
                           .long_lists = {"items"},
                           .threads = threads,
                           .accepts = [](const Document&) { return true; },
                           .read_part = read_part,
                           .read_whole = [&](const Document& document) { add_document(document, found); },
                           .part_size = part_size});
  for (std::size_t at = 0; at < text.size(); at += block) inflow.write(text.substr(at, block));
  if (const auto whole = inflow.finish()) add_file(*whole, found);
  return found;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace gpuacct
