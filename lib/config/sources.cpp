#include "sources.h"

#include <algorithm>
#include <map>

#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// The keys that only one platform has.
const std::map<std::string, Platform>& own_keys() {
  static const std::map<std::string, Platform> keys{
      {"context", Platform::kubernetes}, {"kubeconfig", Platform::kubernetes}, {"client", Platform::kubernetes},
      {"api", Platform::kubernetes},     {"prometheus", Platform::kubernetes}, {"project", Platform::gcloud},
      {"cloud", Platform::openstack},    {"cluster", Platform::slurm}};
  return keys;
}

/// A server's section may be its URL alone.
Tree section(const Tree& tree) {
  if (tree.kind != Tree::Kind::scalar) return tree;
  return {.kind = Tree::Kind::map,
          .line = tree.line,
          .children = {{.kind = Tree::Kind::scalar, .line = tree.line, .key = "url", .text = tree.text}}};
}

/// Refuses a key that would go unused, since the server would then deny access for no visible reason.
void check_access(const Record& record) {
  const bool has_password = record.has("password_file") || record.has("password_env");
  if (record.has("user") && !has_password) record.refuse("user", "add its password_file or password_env");
  if (has_password) record.require("user");
  if (has_password && (record.has("token_file") || record.has("token_env")))
    record.refuse("user", "a server takes a token or a password; remove one of them");
  if (contains(record.text("user"), ":"))
    record.refuse("user", "it cannot have a colon; the password goes in a password_file");
  if (record.has("key_file")) record.require("cert_file");
  if (record.has("cert_file") && !lower(record.text("url")).starts_with("https:"))
    record.refuse("cert_file", "a certificate is used only with https; correct the url");
  if (!std::ranges::all_of(record.text("tenant"), [](char c) { return c > ' ' && c < '\x7f'; }))
    record.refuse("tenant", "expected a name without spaces, as for X-Scope-OrgID");
  if (record.has("token_scheme") && !record.has("token_file") && !record.has("token_env"))
    record.refuse("token_scheme", "add its token_file or token_env");
  if (!std::ranges::all_of(record.text("token_scheme"), is_letter))
    record.refuse("token_scheme", "expected one word, such as Bearer or Token");
}

void check_header(const HttpHeader& header, const Record& server) {
  const std::string name = lower(header.name);
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  if (name.empty() ||
      !std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '_'; }))
    fail("it is not a header's name");
  if (is_one_of({"accept", "accept-encoding", "connection", "content-length", "content-type", "transfer-encoding"}))
    fail("gpuacct sets it itself; remove it");
  const bool has_login = server.has("user") || server.has("token_file") || server.has("token_env");
  if ((name == "authorization" && has_login) || (name == "x-scope-orgid" && server.has("tenant")))
    fail("another of the server's keys sets it too; remove one of them");
  const auto secret_words = {"authorization", "cookie", "token", "secret", "password", "key"};
  if (!header.value.empty() &&
      std::ranges::any_of(secret_words, [&](const char* word) { return name.ends_with(word); }))
    fail("a secret is not kept in the configuration; write {{file: PATH}} or {{env: NAME}}");
  if (!std::ranges::all_of(header.value, [](char c) { return c >= ' ' && c < '\x7f'; }))
    fail("its value has to be one line of plain text");
  if (header.value.empty() && header.file.empty() == header.variable.empty())
    fail("expected a value, {{file: PATH}} or {{env: NAME}}");
}

std::vector<HttpHeader> read_headers(const Record& server, const Locate& locate) {
  const Tree* const map = server.find("headers");
  if (map == nullptr) return {};
  if (map->kind != Tree::Kind::map) server.refuse("headers", "expected names and their values, such as {X-Team: gpu}");
  std::vector<HttpHeader> headers;
  for (const Tree& entry : map->children) {
    HttpHeader& header = headers.emplace_back(HttpHeader{.name = entry.key, .value = std::string(trim(entry.text))});
    if (entry.kind == Tree::Kind::map) {
      const Record secret(entry, {"file", "env"}, server.sheet());
      header.file = secret.has("file") ? locate(secret.text("file")) : "";
      header.variable = secret.text("env");
    }
    at_line(entry.line, [&] { within("header " + quote(entry.key), [&] { check_header(header, server); }); });
  }
  return headers;
}

}  // namespace

const std::vector<std::string>& server_keys() {
  static const std::vector<std::string> keys{"url",      "token_file",    "token_env",    "ca_file",
                                             "user",     "password_file", "password_env", "cert_file",
                                             "key_file", "tenant",        "token_scheme", "headers"};
  return keys;
}

const std::vector<std::string>& source_keys() {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> all{"name", "platform", "former_names", "from", "until", "prefix", "timeout"};
    for (const auto& [key, platform] : own_keys()) all.push_back(key);
    return all;
  }();
  return keys;
}

Endpoint read_endpoint(const Record& record, const Locate& locate, void (*check)(const std::string&)) {
  record.require("url");
  record.get("url", [&](std::string_view url) {
    check(std::string(url));
    return true;
  });
  check_access(record);
  std::vector<HttpHeader> headers = read_headers(record, locate);
  const auto path = [&](std::string_view key) { return record.has(key) ? locate(record.text(key)) : ""; };
  return {.url = record.text("url"),
          .token_file = path("token_file"),
          .token_env = record.text("token_env"),
          .ca_file = path("ca_file"),
          .user = record.text("user"),
          .password_file = path("password_file"),
          .password_env = record.text("password_env"),
          .cert_file = path("cert_file"),
          .key_file = path("key_file"),
          .tenant = record.text("tenant"),
          .token_scheme = record.text("token_scheme"),
          .headers = std::move(headers)};
}

Endpoint read_server(const Tree& tree, const Locate& locate) {
  return read_endpoint(Record(section(tree), server_keys(), Sheet()), locate);
}

Source read_source(const Record& record, const Locate& locate) {
  record.require("name");
  record.require("platform");
  Source source{.name = record.symbol("name"),
                .platform = record.get("platform", parse_platform).value_or(Platform()),
                .lifetime = record.dates(),
                .prefix = record.texts("prefix")};
  if (source.name.str() == "all") record.refuse("name", "'all' stands for every source; choose another name");
  if (source.prefix.size() == 1 && contains(source.prefix.front(), " "))
    record.refuse("prefix", "it is not run by a shell; write it as a list of words, such as [ssh, login1]");
  for (const std::string& name : record.texts("former_names")) source.former_names.emplace_back(name);
  source.timeout = record.get("timeout", parse_short_duration).value_or(source.timeout);
  for (const auto& [key, platform] : own_keys()) {
    if (!record.has(key)) continue;
    if (platform != source.platform) record.refuse(key, fmt::format("only a {} source has it", to_string(platform)));
    if (key != "api" && key != "prometheus") source.settings[key] = record.texts(key);
  }
  if (record.texts("cluster").size() > 1 || contains(source.setting("cluster"), ",") ||
      lower(source.setting("cluster")) == "all")
    record.refuse("cluster", "a source is one cluster; give each of a federation its own");
  if (record.has("kubeconfig") && source.prefix.empty())
    source.settings["kubeconfig"] = {locate(record.text("kubeconfig"))};

  if (const Tree* const api = record.find("api")) source.api = read_server(*api, locate);
  if (record.has("prometheus")) {
    std::vector<std::string> keys = server_keys();
    keys.insert(keys.end(), {"step", "selector"});
    const Tree tree = section(*record.find("prometheus"));
    const Record server(tree, keys, record.sheet());
    source.prometheus = read_endpoint(server, locate);
    source.step = server.get("step", parse_short_duration).value_or(source.step);
    // Values are quoted here, so that a label's text can never be taken for PromQL.
    if (const Tree* const selector = server.find("selector")) {
      if (selector->kind != Tree::Kind::map)
        server.refuse("selector", "expected labels and their values, such as {cluster: prod}");
      std::vector<std::string> matchers;
      for (const Tree& label : selector->children) {
        if (!std::ranges::all_of(label.key, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; })) {
          server.refuse("selector", quote(label.key) + " is not a label's name");
        }
        matchers.push_back(
            fmt::format("{}=\"{}\"", label.key,
                        replace_all(replace_all(replace_all(label.text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n")));
      }
      source.selector = join(matchers, ",");
    }
  }
  return source;
}

}  // namespace gpuacct
