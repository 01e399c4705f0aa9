#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "buffer.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/workers.h"
#include "gpuacct/input/inflow.h"

namespace gpuacct {

/// Cuts the long lists out of JSON documents while they arrive, and has their parts read on other threads. From the
/// first document that has no such list it cuts no more, and the rest is read as any text is.
class ListCutter {
 public:
  explicit ListCutter(const ListReader& reader);

  /// Takes from the start of `arrived` whatever can be read already.
  void offer(Buffer& arrived);
  /// Reads all that is left. False, with `arrived` as it was, if no list has been cut.
  bool finish(Buffer& arrived);

 private:
  enum class Place : std::uint8_t { before_document, before_item, after_item, after_list, elsewhere };

  /// What a thread has made of one part.
  struct Part {
    Buffer text;
    std::size_t lines = 0;
    std::function<void()> keep;
    std::optional<Error> error;  ///< With a line of the part.
  };

  void advance(Buffer& arrived, bool is_end);
  bool open_list(std::string_view& rest);
  bool cut_items(Buffer& arrived, std::string_view& rest, bool is_end);
  bool close_document(std::string_view& rest, bool is_end);
  void hand_over(Buffer& arrived, std::string_view& rest, std::string_view taken, std::vector<std::string_view> items);
  /// Keeps the outcomes of the oldest parts, until only `most` are still being read.
  void wait_for_parts(std::size_t most);

  const ListReader& reader_;
  Place place_ = Place::before_document;
  bool has_cut_ = false;
  std::size_t wanted_ = 0;  ///< The size at which it is worth looking again.
  std::string opening_;     ///< The document up to its list's bracket.
  std::size_t opening_line_ = 0;
  std::size_t items_ = 0;
  std::size_t lines_ = 0;  ///< Before the oldest part that is still being read, or else before what has not been taken.
  std::vector<Buffer> spare_;
  std::deque<std::future<Part>> parts_;
  Workers<Part> workers_;
};

}  // namespace gpuacct
