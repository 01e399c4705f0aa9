#include "app/sources.h"

#include <algorithm>

#include "gpuacct/base/text.h"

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

std::vector<Source> with_step(const Context& context, std::vector<Source> sources) {
  for (Source& source : sources) source.step = context.args.get("step", parse_short_duration).value_or(source.step);
  return sources;
}

}  // namespace

std::vector<Source> configured_sources(const Context& context) {
  std::vector<Source> sources = context.config.sources;
  const std::vector<std::string>& wanted = context.filter.values().clusters;
  const auto is_wanted = [&](const Source& source) { return std::ranges::count(wanted, source.name.str()) > 0; };
  if (std::ranges::any_of(sources, is_wanted)) std::erase_if(sources, std::not_fn(is_wanted));
  return with_step(context, std::move(sources));
}

std::vector<Source> sources_in_service(const Context& context) {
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
