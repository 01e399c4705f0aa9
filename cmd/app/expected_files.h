#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "gpuacct/model/cluster.h"

namespace gpuacct::cmd {

/// What one reading found in some files and folders.
struct FileListing {
  using Given = std::map<std::string, std::set<Topic>>;  ///< By file. An empty list has no topics.

  std::map<std::string, Instant> written;  ///< Every file, also those that gave nothing.
  std::map<Symbol, Given> given;           ///< By cluster. History is left out.
};

/// The files that each cluster has had. A cluster that loses one would look as if it had fewer cards, or more of them
/// free, and nothing in the files that are left would show it.
class ExpectedFiles {
 public:
  /// `saved` is what an earlier run's `save` gave, or empty. It counts only if that run had the same operands.
  ExpectedFiles(const std::vector<std::string>& operands, std::string_view saved);
  /// Letters and digits.
  [[nodiscard]] std::string save() const;

  [[nodiscard]] std::vector<Symbol> clusters() const;
  /// What the cluster had and now lacks, as a sentence; empty if it lacks nothing.
  [[nodiscard]] std::string lack(Symbol cluster, const FileListing& now) const;
  /// For a cluster that lacks nothing: from now on, these are its files.
  void learn(Symbol cluster, const FileListing& now);
  /// Those with its nodes or its workloads.
  [[nodiscard]] std::vector<std::string> files_of_counts(Symbol cluster) const;

 private:
  struct File {
    std::set<Topic> topics;  ///< One that has become an empty list keeps those that it had.
    /// A new file is missed only once it has been seen twice, since it may be one that is about to be renamed.
    bool is_steady = false;
    bool is_outdated = false;  ///< Another has come since it was last written.
    /// When it came, unless it was there from the start or has taken another's place already.
    std::optional<Instant> came;
  };
  using Files = std::map<std::string, File>;

  /// For each file that is gone, the one that has taken its place, as files with the time in their names do.
  static std::map<std::string, std::string> successors(const Files& had, const FileListing::Given& given,
                                                       const FileListing& now);

  std::string operands_;
  std::map<Symbol, Files> files_;
};

}  // namespace gpuacct::cmd
