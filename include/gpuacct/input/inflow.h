#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/input/document.h"
#include "gpuacct/input/text_file.h"

namespace gpuacct {

/// Reads a long JSON list while it arrives. Each call but `read_part` is made on the thread that writes to the Inflow.
struct ListReader {
  std::string_view key;                      ///< Of the list, at the top of a document.
  std::vector<std::string_view> long_lists;  ///< As for each_document: those of any document that may follow.
  unsigned threads = 0;
  /// Whether the items can be read without the rest of their document. It is given what precedes the list, and one
  /// item.
  std::function<bool(const Document&)> accepts;
  /// Reads some of the items, on any thread. What it returns is called later, in the order of the parts.
  std::function<std::function<void()>(const Document&)> read_part;
  /// Reads a document once it has ended. The items that were read in parts count in its size, but are not visited
  /// again.
  std::function<void(const Document&)> read_whole;
  /// Drops all that was read.
  std::function<void()> forget;
  /// The bytes in a part. An input that is no longer than this is not read in parts.
  std::size_t part_size = std::size_t{1} << 20U;
};

/// Gathers an input that arrives a block at a time, from a pipe, a program or a server, and unpacks it if it is gzip.
/// A list that the ListReader accepts is handed to it and not kept, so that memory does not grow with the list.
class Inflow {
 public:
  explicit Inflow(std::optional<ListReader> lists = std::nullopt);
  Inflow(const Inflow&) = delete;
  Inflow& operator=(const Inflow&) = delete;
  ~Inflow();

  void write(std::string_view bytes);
  /// Drops what was written, for another attempt.
  void restart();
  /// The whole text, or nothing if the ListReader has read it.
  std::optional<TextFile> finish();

  /// Writes a file and finishes; `-` is standard input.
  std::optional<TextFile> copy_file(const std::string& path);
  /// The same, but a large plain file is mapped instead. If it shrinks meanwhile, the program gets SIGBUS.
  std::optional<TextFile> map_file(const std::string& path);

 private:
  struct State;
  std::optional<ListReader> lists_;
  std::unique_ptr<State> state_;
};

}  // namespace gpuacct
