#include "app/sources.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "gpuacct/system/files.h"
#include "kubernetes/client.h"

namespace gpuacct::cmd {
namespace {

void add_prometheus(const Context& context, const std::string& url, std::vector<Source>& sources) {
  within("--prometheus", [&] { check_url(url); });
  const auto count = std::ranges::count(sources, Platform::kubernetes, &Source::platform);
  if (count > 1)
    fail("--prometheus is for one Kubernetes source, and {} are named; put each one's in the configuration", count);
  if (count == 0) sources.push_back({.only_metrics = true});
  // A configured token belongs to the configured server, and does not go to this one.
  std::ranges::find(sources, Platform::kubernetes, &Source::platform)->prometheus =
      Endpoint{.url = url,
               .token_file = context.args.text("token-file").value_or(""),
               .ca_file = context.args.text("ca-file").value_or("")};
}

Source with_kube_options(const Arguments& args, Source source) {
  for (const char* const key : {"context", "kubeconfig"}) {
    if (args.has(key)) source.settings[key] = args.all(key);
  }
  return source;
}

/// The configured source that has the context which the options name, or else the current one. Any other context is a
/// cluster of its own name, so that it is never taken for a configured one.
Source source_of_context(const Context& context) {
  Source source = with_kube_options(context.args, {});
  const std::string name = kubernetes::current_context(source);
  const std::string file = source.setting("kubeconfig");
  for (const Source& configured : context.config.sources) {
    if (configured.platform != Platform::kubernetes || configured.api || !configured.prefix.empty()) continue;
    const std::string its_file = configured.setting("kubeconfig");
    if ((its_file == file || is_same_file(its_file, file)) && kubernetes::current_context(configured) == name)
      return with_kube_options(context.args, configured);
  }
  source.name = Symbol(name.empty() ? to_string(Platform::kubernetes) : name);
  if (std::ranges::count(context.config.sources, source.name, &Source::name) > 0 ||
      context.terms().renamed.contains(source.name))
    source.name = Symbol("context/" + source.name.str());
  if (!name.empty()) source.settings["context"] = {name};
  return source;
}

/// Beside a configured source the options replace its own keys.
void add_context(const Context& context, std::vector<Source>& sources) {
  std::erase_if(sources,
                [](const Source& source) { return source.platform == Platform::kubernetes && source.name.empty(); });
  const auto named = std::ranges::find(sources, Platform::kubernetes, &Source::platform);
  if (named == sources.end()) return sources.push_back(source_of_context(context));
  if (std::ranges::count(sources, Platform::kubernetes, &Source::platform) > 1)
    fail(
        "--context and --kubeconfig are for one Kubernetes source, and several are named; put each one's in the "
        "configuration");
  if (named->api) fail("source {} is asked through its api, which has no context; leave out --source", named->label());
  *named = with_kube_options(context.args, *named);
}

std::vector<Source> with_step(const Context& context, std::vector<Source> sources) {
  for (Source& source : sources) source.step = context.args.get("step", parse_short_duration).value_or(source.step);
  return sources;
}

}  // namespace

const Source* source_of(const Context& context, const Cluster& cluster) {
  for (const std::vector<Source>* const sources : {&context.asked, &context.config.sources}) {
    for (const Source& source : *sources) {
      if (source.name == cluster.name && source.platform == cluster.platform) return &source;
    }
  }
  return nullptr;
}

std::vector<Source> configured_sources(const Context& context) {
  std::vector<Source> sources = context.config.sources;
  const std::vector<std::string>& wanted = context.filter.values().clusters;
  const auto is_wanted = [&](const Source& source) { return std::ranges::count(wanted, source.name.str()) > 0; };
  if (std::ranges::any_of(sources, is_wanted)) std::erase_if(sources, std::not_fn(is_wanted));
  return with_step(context, std::move(sources));
}

std::vector<Source> default_sources(const Context& context) {
  if (context.args.as_plugin) return with_step(context, {source_of_context(context)});
  std::vector<Source> sources = configured_sources(context);
  std::erase_if(sources, [&](const Source& source) { return !source.lifetime.contains(context.now); });
  return sources;
}

std::vector<Source> sources_named(const Context& context, const std::string& name) {
  const std::vector<Source>& configured = context.config.sources;
  if (name == "all" && configured.empty())
    fail("--source all: the configuration has no 'sources'; add some, or name a platform, such as --source slurm");
  if (name == "all") return configured_sources(context);
  if (const auto found = std::ranges::find(configured, Symbol(name), &Source::name); found != configured.end())
    return {*found};
  try {
    return {{.platform = parse_platform(name)}};
  } catch (const Error&) {
    std::vector<std::string> known{"all", "kubernetes", "slurm", "gcloud", "openstack"};
    for (const Source& source : configured) known.push_back(source.name.str());
    fail("--source: {} is neither a configured source nor a platform; {}", quote(name), suggest(name, known));
  }
}

std::vector<Source> chosen_sources(const Context& context) {
  std::vector<Source> sources;
  for (const std::string& name : context.args.all("source")) {
    for (Source& source : sources_named(context, name)) {
      if (std::ranges::count(sources, source.label(), &Source::label) == 0) sources.push_back(std::move(source));
    }
  }
  if (context.args.has("context") || context.args.has("kubeconfig")) add_context(context, sources);
  if (const auto url = context.args.text("prometheus")) {
    add_prometheus(context, *url, sources);
  } else if (context.args.has("token-file") || context.args.has("ca-file")) {
    fail("--token-file and --ca-file go with --prometheus; a configured source has its own token_file and ca_file");
  }
  return with_step(context, std::move(sources));
}

std::vector<Source> chosen_in_service(const Context& context) {
  std::vector<Source> sources = chosen_sources(context);
  if (sources.size() < 2) return sources;
  std::erase_if(sources, [&](const Source& source) { return !source.lifetime.contains(context.now); });
  if (sources.empty())
    fail("--source: none of these is between its 'from' and 'until' now; name one alone to ask it anyway");
  return sources;
}

}  // namespace gpuacct::cmd
