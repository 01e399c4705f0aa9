#include "gpuacct/config/frozen.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/catalogue/catalogue.h"
#include "table_file.h"
#include "top_keys.h"

namespace gpuacct {
namespace {

/// Stands for the server's address, which may have a secret in it. No such host can exist.
constexpr std::string_view frozen_server = "https://coldfront.invalid";

bool is_url(const std::string& text) { return text.starts_with("http://") || text.starts_with("https://"); }

bool bears_on_prices(const std::string& key) {
  constexpr std::array keys{
      "currency", "timezone",      "round_hours",   "issuer",  "hosts",       "rates",     "outages",
      "projects", "gap_tolerance", "accepted_gaps", "aliases", "stopped_vms", "coldfront", "accepted_differences",
      "waive",    "charges",       "credits",       "budgets", "statements"};
  return std::ranges::count(keys, key) > 0;
}

Tree scalar_tree(std::string key, std::string text) {
  return {.kind = Tree::Kind::scalar, .key = std::move(key), .text = std::move(text)};
}

/// The sources, with only their names and dates.
Tree sources_of(const Config& config) {
  Tree list{.kind = Tree::Kind::list, .key = "sources"};
  for (const Source& source : config.sources) {
    Tree former{.kind = Tree::Kind::list, .key = "former_names"};
    for (const Symbol name : source.former_names) former.children.push_back(scalar_tree("", name.str()));
    Tree& entry = list.children.emplace_back(Tree{.kind = Tree::Kind::map});
    entry.children = {scalar_tree("name", source.name.str()), scalar_tree("platform", to_string(source.platform))};
    if (!former.children.empty()) entry.children.push_back(std::move(former));
    if (source.lifetime.start != distant_past)
      entry.children.push_back(scalar_tree("from", rfc3339(source.lifetime.start)));
    if (source.lifetime.end != distant_future)
      entry.children.push_back(scalar_tree("until", rfc3339(source.lifetime.end)));
  }
  return list;
}

/// The `issuer` may be a URL, but it is only printed, so it is kept.
bool names_a_server(const Tree& setting) {
  return setting.key != "issuer" && (is_url(setting.text) || setting.find("url") != nullptr);
}

Tree pricing_settings(Tree root) {
  std::erase_if(root.children, [](const Tree& setting) { return !bears_on_prices(setting.key); });
  for (Tree& setting : root.children) {
    if (!names_a_server(setting)) continue;
    // Of a server's keys, only the clusters of its resources decide who pays.
    std::erase_if(setting.children, [](const Tree& child) { return child.key != "resources"; });
    if (setting.children.empty()) {
      setting = scalar_tree(setting.key, std::string(frozen_server));
    } else {
      setting.children.push_back(scalar_tree("url", std::string(frozen_server)));
    }
  }
  return root;
}

/// A table's file may be a whole configuration, whose other settings must not be frozen.
std::string without_other_settings(const std::string& text) {
  const auto is_left_out = [](const Tree& child) {
    return std::ranges::count(top_keys(), child.key) > 0 && (!bears_on_prices(child.key) || names_a_server(child));
  };
  try {
    Tree root = parse_settings(text);
    return std::ranges::any_of(root.children, is_left_out) ? to_json({pricing_settings(std::move(root))}) : text;
  } catch (const Error&) {
    return text;  // It is CSV.
  }
}

Config load(const FrozenFiles& files, const std::function<std::string(const std::string&)>& text_of) {
  Notes given_at_the_time;
  const auto open = [&](const std::string& path) { return TextFile::from_bytes(text_of(path)); };
  return load_config({files.config, files.tables, open}, given_at_the_time);
}

}  // namespace

FrozenFiles freeze(const Config& config) {
  FrozenFiles files{.config = config.path, .tables = config.tables};
  files.catalogue = config.terms.catalogue.empty() ? catalogue::built_in() : config.terms.catalogue;
  for (auto& [key, path] : files.tables) {
    if (is_url(path)) path = frozen_server;
  }
  if (!config.path.empty()) {
    Tree settings = pricing_settings(parse_settings(config.contents.at(config.path)));
    settings.kind = Tree::Kind::map;
    if (!config.sources.empty()) settings.children.push_back(sources_of(config));
    files.contents[config.path] = to_json({settings});
  }
  // The files that are still read are the ones to keep.
  load(files, [&](const std::string& path) {
    return files.contents.try_emplace(path, without_other_settings(config.contents.at(path))).first->second;
  });
  if (config.coldfront && config.contents.contains(config.coldfront->url))
    files.contents[std::string(frozen_server)] = config.contents.at(config.coldfront->url);
  return files;
}

Config thaw(const FrozenFiles& files) {
  const catalogue::InUse catalogue(files.catalogue);
  Config config = load(files, [&](const std::string& path) {
    if (!files.contents.contains(path)) fail("the ledger has no copy of it");
    return files.contents.at(path);
  });
  config.terms.catalogue = files.catalogue;
  if (config.coldfront && files.contents.contains(config.coldfront->url))
    config.contents[config.coldfront->url] = files.contents.at(config.coldfront->url);
  return config;
}

void use_frozen_payers(Config& config, const FrozenFiles& files) {
  const auto answer = files.contents.find(std::string(frozen_server));
  if (config.coldfront && answer != files.contents.end()) config.contents[config.coldfront->url] = answer->second;
}

}  // namespace gpuacct
