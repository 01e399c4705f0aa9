#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace gpuacct {

/// A file that appears whole or not at all. The content is written beside it, and `commit` renames it into place,
/// keeping the permissions of the file that it replaces. A device or pipe is written directly, by `commit`.
class StagedFile {
 public:
  using Write = std::function<void(std::string_view)>;

  StagedFile(const std::string& path, std::string_view content);
  /// For content that `make` writes in pieces.
  StagedFile(const std::string& path, const std::function<void(const Write&)>& make);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void commit();

 private:
  std::string name_;
  std::string target_;
  std::string staged_;
  std::string direct_content_;
};

/// Writes a file that does not exist yet, and makes the folders above it. If anything has that name, even a broken
/// link, it is left alone and the answer is false.
[[nodiscard]] bool write_new_file(const std::string& path, std::string_view content);

/// Writes all of `content`. A reader that has gone away (`| head`) is not an error; a full disk is.
void write_all(int descriptor, std::string_view content, std::string_view name);

/// The outcome of writing output that must not be lost.
struct Delivery {
  std::string fault;       ///< Empty if all of it was written and, for a pipe, not left unread.
  bool any_taken = false;  ///< Some of it has reached a file or a reader.
};
/// To a device or a pipe; `-` is standard output.
Delivery deliver(const std::string& path, std::string_view content);

/// The name of the account that the program runs as, or else its number.
std::string user_name();

/// False for a device or a pipe, which StagedFile cannot write in advance.
bool can_be_staged(const std::string& path);
bool file_exists(const std::string& path);
bool is_same_file(const std::string& left, const std::string& right);

}  // namespace gpuacct
