#include "app/config_reloader.h"

#include <algorithm>

#include "gpuacct/base/text.h"

namespace gpuacct::cmd {

ConfigReloader::ConfigReloader(const Context& context) {
  for (const std::string& path : context.config.files) {
    if (!stamp_of_file(path) || path.starts_with("/dev/")) pipes_.insert(path);
  }
}

TextFile ConfigReloader::open(const std::string& path, const Config& in_force) {
  const auto before = in_force.contents.find(path);
  const bool was_read = before != in_force.contents.end();
  if (was_read && pipes_.contains(path)) return TextFile::from_bytes(before->second);
  stamps_[path] = stamp_of_file(path);
  TextFile file = TextFile::open(path);
  // A file is empty while it is being written, or after its writer has failed.
  if (was_read && trim(file.text()).empty() && !trim(before->second).empty()) fail("it has become empty");
  return file;
}

std::string ConfigReloader::place_in(std::string_view message) const {
  for (const auto& [path, stamp] : stamps_) {
    std::string_view rest = message;
    if (!strip_prefix(rest, path + ":")) continue;
    const std::string_view line = before(rest, ":");
    return all_digits(line) ? fmt::format("{}:{}", path, line) : path;
  }
  return "the configuration";
}

bool ConfigReloader::refresh(Context& context, const std::function<void(const Context&)>& accept) {
  const auto is_unchanged = [](const auto& file) { return stamp_of_file(file.first) == file.second; };
  if (!stamps_.empty() && std::ranges::all_of(stamps_, is_unchanged)) return false;
  stamps_.clear();
  const Config& in_force = context.config;
  try {
    Notes notes;
    Config config = load_config({.path = in_force.path.empty() ? find_config(context.args) : in_force.path,
                                 .tables = in_force.tables,
                                 .open = [&](const std::string& path) { return open(path, in_force); }},
                                notes);
    fault_.reset();
    if (config.contents == in_force.contents) return false;
    Context changed = context;
    changed.config = std::move(config);
    changed.notes = std::move(notes);
    accept(changed);
    context = std::move(changed);
    return true;
  } catch (const Error& error) {
    fault_ = {place_in(error.what()), error.what()};
    return false;
  }
}

}  // namespace gpuacct::cmd
