#include "gpuacct/input/paths.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

namespace fs = std::filesystem;

Input file_input(const std::string& path, Symbol cluster, bool in_folder, OpenFile open) {
  return {path == "-" ? std::string(standard_input) : path, cluster, in_folder,
          [path, open](Inflow& inflow) { return (inflow.*open)(path); }};
}

fs::path real_path(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

bool is_passed_over(const std::string& name) {
  const std::string folded = lower(name);
  return name.starts_with('.') || folded.starts_with("readme") || folded == "__macosx" || folded == "thumbs.db";
}

/// `seen` holds what must not be read, and the folders already entered, since links can make a loop.
void walk(const fs::path& folder, std::set<fs::path>& seen, std::vector<std::string>& files) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (fs::directory_iterator it(folder, error); !error && it != fs::directory_iterator(); it.increment(error)) {
    if (!is_passed_over(it->path().filename().string())) entries.push_back(it->path());
  }
  if (error) fail("{}: cannot read the folder: {}", folder.string(), error.message());
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    if (fs::is_directory(entry, error)) {
      if (seen.insert(real_path(entry)).second) walk(entry, seen, files);
    } else if (!seen.contains(real_path(entry)) && !fs::is_other(entry, error)) {
      files.push_back(entry.string());
    }
  }
}

}  // namespace

std::vector<Input> find_inputs(const std::vector<std::string>& arguments, const std::vector<std::string>& passed_over,
                               OpenFile open) {
  std::vector<Input> inputs;
  bool takes_stdin = false;
  for (const std::string& argument : arguments) {
    std::error_code error;
    const std::string_view name = before(argument, "=");
    const bool named = !name.empty() && name != argument && !contains(name, "/") && !fs::exists(argument, error);
    const std::string path(named ? after(argument, "=") : argument);
    const Symbol cluster(named ? name : "");
    if (path == "-" && std::exchange(takes_stdin, true))
      fail("'-' is given twice, and standard input can be read once");
    if (path != "-" && !fs::exists(path, error) && !error) {
      fail("{}: no such file or folder; {}", path,
           path.starts_with("~/") ? "the shell left the ~ as it is, so write $HOME" : "check the path");
    }
    if (path == "-" || !fs::is_directory(path, error)) {
      inputs.push_back(file_input(path, cluster, false, open));
      continue;
    }
    std::set<fs::path> seen{real_path(path)};
    for (const std::string& file : passed_over) seen.insert(real_path(file));
    std::vector<std::string> files;
    walk(path, seen, files);
    if (files.empty()) fail("{}: the folder has no files to read; check the path", path);
    for (const std::string& file : files) inputs.push_back(file_input(file, cluster, true, open));
  }
  return inputs;
}

}  // namespace gpuacct
