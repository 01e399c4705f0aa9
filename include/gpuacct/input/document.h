#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/input/json.h"
#include "gpuacct/input/text_file.h"
#include "gpuacct/input/time_series.h"

namespace gpuacct {

/// One JSON or YAML document whose long lists are parsed an item at a time, so that memory does not grow with them.
class Document {
 public:
  struct List {
    std::string path;
    std::vector<std::string_view> items;
    std::size_t read_already = 0;  ///< Items that a ListReader was given as they arrived.
  };

  Document(const TextFile& file, Value head, const std::vector<List>& lists)
      : file_(&file), head_(head), lists_(&lists) {}

  /// The document with its long lists empty.
  [[nodiscard]] Value head() const { return head_; }
  /// The number of items in a long list; 0 if the document has no such list.
  [[nodiscard]] std::size_t size(std::string_view path) const;
  /// True if a ListReader was given items of it as they arrived.
  [[nodiscard]] bool was_read_in_parts(std::string_view path) const { return size(path) > items(path).size(); }
  /// Visits the items of a long list, or those from `first` until `last`. An Error gets the item's line.
  void each(std::string_view path, const std::function<void(Value)>& visit, std::size_t first = 0,
            std::size_t last = std::string_view::npos) const;
  /// The same for a list of time series.
  void each_series(std::string_view path, const std::function<void(const TimeSeries&)>& visit) const;

 private:
  [[nodiscard]] std::span<const std::string_view> items(std::string_view path) const;

  const TextFile* file_;
  Value head_;
  const std::vector<List>* lists_;
};

bool looks_like_json(std::string_view text);
bool looks_like_yaml(std::string_view text);

/// Visits every document in `text`, which is `file` without its noise: JSON values or YAML documents one after
/// another. A list at the top counts as its items. `long_lists` are paths such as `items` or `data.result`.
void each_document(const TextFile& file, std::string_view text, std::span<const std::string_view> long_lists,
                   const std::function<void(const Document&)>& visit);

/// The document that the objects of a list were taken out of, as by `jq .nodes`.
struct Envelope {
  std::string_view head;  ///< As JSON, with that list empty.
  std::string_view path;  ///< Of the list.
  friend bool operator==(const Envelope&, const Envelope&) = default;
};

/// Visits all the JSON values in `text` as the items of one document.
void in_envelope(const TextFile& file, std::string_view text, const Envelope& envelope,
                 const std::function<void(const Document&)>& visit);

}  // namespace gpuacct
