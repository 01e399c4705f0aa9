#include "gpuacct/config/config.h"

#include <algorithm>
#include <set>

#include "account_entries.h"
#include "coldfront/reader.h"
#include "entries.h"
#include "gpuacct/base/text.h"
#include "nerc_tables.h"
#include "sources.h"
#include "table_file.h"
#include "top_keys.h"
#include "watch_entries.h"

namespace gpuacct {
namespace {

std::string parse_currency(std::string_view text) {
  if (text.size() != 3 || !std::ranges::all_of(text, is_letter))
    fail("{} is not a code such as USD or EUR", quote(text));
  return upper(text);
}

ResourceClusters read_resources(const Tree& map, const Terms& terms) {
  if (map.kind != Tree::Kind::map)
    throw Error("resources: expected each resource with its cluster, such as {NERC-OCP: prod}", map.line);
  std::vector<std::string> names;
  for (const Tree& entry : map.children) names.push_back(entry.key);
  const Sheet sheet;
  const Record record(map, names, sheet);
  ResourceClusters resources;
  for (const std::string& name : names) {
    if (record.texts(name).empty()) record.refuse(name, "expected the name of its cluster");
    for (const std::string& text : record.texts(name)) {
      const Symbol cluster(text);
      resources[lower(name)].push_back(terms.renamed.contains(cluster) ? terms.renamed.at(cluster) : cluster);
    }
  }
  return resources;
}

class Loader {
 public:
  Loader(const ConfigFiles& files, Notes& notes) : files_(files), notes_(notes) {}

  Config load() {
    config_.path = files_.path;
    config_.tables = files_.tables;
    if (!files_.path.empty()) in_file(files_.path, [&] { read_settings(); });
    Terms& terms = config_.terms;
    terms.hosts = HostTable(
        table("hosts", host_keys(), nerc::hosts, [&](const Record& r) { return read_host(r, notes_on("hosts")); }));
    terms.aliases = AliasTable(table("aliases", alias_keys(), alias_entries,
                                     [&](const Record& r) { return read_alias(r, notes_on("aliases")); }));
    Tree stopped_in_rates;
    const auto convert_rates = [&](Tree tree) {
      // NERC's invoices round each line up, and on OpenStack each machine, so its price list says that too.
      if (nerc::is_rates(tree) && root_.find("round_hours") == nullptr) {
        terms.rounding = Rounding::up;
        terms.rounding_by_platform[Platform::openstack] = Rounding::up_per_workload;
      }
      stopped_in_rates = nerc::stopped_vms(tree);
      return nerc::rates(std::move(tree));
    };
    terms.rates = RateTable(table("rates", rate_keys(), convert_rates,
                                  [&](const Record& r) { return read_rate(r, terms.currency, notes_on("rates")); }));
    terms.outages = table("outages", outage_keys(), nerc::outages, read_outage);
    const auto own_or_nerc = [&](const Tree& own) { return own.kind == Tree::Kind::null ? stopped_in_rates : own; };
    for (const Interval when : table("stopped_vms", stopped_keys(), own_or_nerc, read_stopped))
      terms.stopped_unbilled.add(when);
    read_projects();
    terms.accepted_gaps = table("accepted_gaps", gap_keys(), std::identity(), read_accepted_gap);
    terms.accepted_differences =
        table("accepted_differences", difference_keys(), std::identity(), read_accepted_difference);
    read_accounts();
    read_sources();
    place_allocations();
    config_.watch = table("watch", rule_keys(), std::identity(), read_rule);
    config_.notify = table("notify", destination_keys(), std::identity(), [&](const Record& record) {
      return read_destination(record, [&](const std::string& path) { return beside_config(path); });
    });
    return std::move(config_);
  }

 private:
  Notes& notes_on(const std::string& table) {
    return std::ranges::count(files_.unused_tables, table) > 0 ? unwanted_notes_ : notes_;
  }

  std::string text_of(const std::string& path) {
    config_.files.push_back(path);
    return config_.contents[path] = decode_table(files_.open(path).text());
  }

  void read_settings() {
    root_ = parse_settings(text_of(files_.path));
    if (root_.kind == Tree::Kind::null) return;
    const Sheet sheet;
    const Record settings(root_, top_keys(), sheet);
    Terms& terms = config_.terms;
    terms.currency = settings.get("currency", parse_currency).value_or(terms.currency);
    config_.max_age = settings.get("max_age", parse_duration);
    config_.max_stopped = settings.get("max_stopped", parse_duration).value_or(config_.max_stopped);
    terms.issuer = settings.text("issuer");
    terms.zone = settings.get("timezone", TimeZone::named).value_or(terms.zone);
    terms.rounding = settings.get("round_hours", parse_rounding).value_or(terms.rounding);
    terms.waive = read_waive(settings);
    if (const Tree* const statements = settings.find("statements")) read_statements(*statements, terms);
    if (const Tree* const smtp = settings.find("smtp"))
      config_.smtp = read_smtp(*smtp, [&](const std::string& path) { return beside_config(path); });
    terms.gap_tolerance = settings.get("gap_tolerance", parse_duration).value_or(terms.gap_tolerance);
    config_.input_zone = settings.get("input_timezone", TimeZone::named);
    config_.ledger = settings.get("ledger", [&](std::string_view path) {
      if (path.starts_with('~')) fail("only a shell expands ~; write the whole path");
      return beside_config(std::string(path));
    });
  }

  void read_accounts() {
    const std::string& currency = config_.terms.currency;
    AccountTables& tables = config_.accounts;
    tables.charges =
        table("charges", charge_keys(), std::identity(), [&](const Record& r) { return read_charge(r, currency); });
    tables.credits =
        table("credits", credit_keys(), std::identity(), [&](const Record& r) { return read_credit(r, currency); });
    tables.budgets =
        table("budgets", budget_keys(), std::identity(), [&](const Record& r) { return read_budget(r, currency); });
    check_tables(tables);
  }

  /// ColdFront can stand in for the table, or beside it under a key of its own.
  void read_projects() {
    const auto is_url = [](const std::string& text) {
      return text.starts_with("http://") || text.starts_with("https://");
    };
    const Tree* server = root_.find("coldfront");
    const Tree* const own = root_.find("projects");
    const Tree flag{.kind = Tree::Kind::scalar,
                    .text = files_.tables.contains("projects") ? files_.tables.at("projects") : ""};
    const Tree* const named = flag.text.empty() ? own : &flag;
    if (named != nullptr && (is_url(named->text) || named->find("url") != nullptr)) {
      server = named;
    } else {
      config_.terms.projects = ProjectTable(table("projects", project_keys(), std::identity(), read_project));
    }
    if (server == nullptr || server->kind == Tree::Kind::null) return;
    const std::string file =
        server->kind == Tree::Kind::scalar && !is_url(server->text)
            ? server->text
            : in_file(server == &flag ? "--projects-file" : files_.path, [&] { return read_coldfront(*server); });
    if (file.empty()) return;
    const std::string path = beside_config(file);
    in_file(path, [&] {
      const std::size_t before = config_.allocations.size();
      if (!add_allocations(text_of(path), path)) fail("it is not ColdFront's list of allocations, as JSON");
      if (config_.allocations.size() > before) return;
      notes_on("projects")
          .incomplete({"no-allocations", path},
                      "{}: it lists no allocation that names a project, so no payer is known; save the answer to "
                      "/api/allocations?all=true, with no other parameter",
                      path);
    });
  }

  /// A server, a `file`, or only `resources`. Returns the file, if it is one.
  std::string read_coldfront(const Tree& tree) {
    Tree server = tree;
    std::erase_if(server.children, [](const Tree& child) { return child.key == "file" || child.key == "resources"; });
    std::string file;
    if (tree.kind == Tree::Kind::map) {
      std::vector<std::string> keys = server_keys();
      keys.insert(keys.end(), {"file", "resources"});
      const Sheet sheet;
      const Record section(tree, keys, sheet);
      file = section.text("file");
      if (!file.empty() && !server.children.empty()) section.refuse("file", "give a file or a server, not both");
      if (server.children.empty() && !tree.children.empty()) return file;
    }
    config_.coldfront = {read_server(server, [&](const std::string& path) { return beside_config(path); }), {}};
    return file;
  }

  /// The map of resources also serves allocations that a flag names.
  void place_allocations() {
    ResourceClusters resources;
    for (const char* key : {"coldfront", "projects"}) {
      const Tree* const map = root_.find(key) != nullptr ? root_.find(key)->find("resources") : nullptr;
      if (map != nullptr) resources.merge(in_file(files_.path, [&] { return read_resources(*map, config_.terms); }));
    }
    config_.allocations = coldfront::on_clusters(config_.allocations, resources);
    if (config_.coldfront) config_.coldfront->resources = std::move(resources);
  }

  bool add_allocations(const std::string& text, const std::string& path) {
    if (!contains(text, "\"resource\"") && trim(text) != "[]") return false;
    const auto allocations = coldfront::read_export(TextFile::from_bytes(text), path, notes_on("projects"));
    if (allocations) config_.allocations.insert(config_.allocations.end(), allocations->begin(), allocations->end());
    return allocations.has_value();
  }

  void read_sources() {
    std::set<Symbol> names;
    config_.sources = table("sources", source_keys(), std::identity(), [&](const Record& record) {
      Source source = read_source(record, [&](const std::string& path) { return beside_config(path); });
      if (!names.insert(source.name).second)
        record.refuse("name", "another source has this name, or had it; give each source its own");
      for (const Symbol former : source.former_names) {
        if (!names.insert(former).second)
          record.refuse("former_names", quote(former.str()) + " is another source's name too");
        config_.terms.renamed[former] = source.name;
      }
      if (source.lifetime != Interval()) config_.terms.lifetimes[source.name] = source.lifetime;
      source.bills_all_machines = config_.terms.rates.prices_cpus(source.name, source.platform);
      return source;
    });
  }

  /// A path in the configuration starts from the configuration's folder.
  [[nodiscard]] std::string beside_config(const std::string& path) const {
    return path.starts_with('/') ? path : files_.path.substr(0, files_.path.rfind('/') + 1) + path;
  }

  Tree read_table_file(const std::string& key, const std::vector<std::string>& keys, Sheet& sheet) {
    const std::string text = text_of(sheet.file);
    if (key == "projects" && add_allocations(text, sheet.file)) {
      // An empty list could also be the site's own projects table, with no entry yet.
      if (config_.allocations.empty())
        notes_on(key).warn({"no-allocations", sheet.file}, "{}: it names no project, so no payer is known", sheet.file);
      return {};
    }
    return parse_table(text, key, keys, sheet, notes_on(key));
  }

  template <typename Convert, typename Read>
  auto table(const std::string& key, const std::vector<std::string>& keys, const Convert& convert, const Read& read)
      -> std::vector<std::invoke_result_t<Read, const Record&>> {
    Tree tree = root_.find(key) != nullptr ? *root_.find(key) : Tree();
    Sheet sheet{.file = files_.path, .zone = config_.terms.zone};
    const bool overridden = files_.tables.contains(key);
    const bool is_file = overridden || tree.kind == Tree::Kind::scalar;
    if (is_file) sheet.file = overridden ? files_.tables.at(key) : beside_config(tree.text);
    return in_file(sheet.file, [&] {
      if (is_file) tree = read_table_file(key, keys, sheet);
      tree = Tree(convert(std::move(tree)));
      if (tree.kind != Tree::Kind::list && tree.kind != Tree::Kind::null) {
        throw Error(fmt::format("'{}' is a list of entries; begin each with '- {}:'", key, keys.front()), tree.line);
      }
      survey(tree, sheet.spelling);
      std::vector<std::invoke_result_t<Read, const Record&>> entries;
      entries.reserve(tree.children.size());
      for (const Tree& entry : tree.children) entries.push_back(read(Record(entry, keys, sheet)));
      return entries;
    });
  }

  const ConfigFiles& files_;
  Notes& notes_;
  Notes unwanted_notes_;
  Tree root_;
  Config config_;
};

}  // namespace

Config load_config(const ConfigFiles& files, Notes& notes) { return Loader(files, notes).load(); }

}  // namespace gpuacct
