#include "job.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gres.h"

namespace gpuacct::slurm {
namespace {

bool has_word(std::string_view state, std::initializer_list<std::string_view> wanted) {
  const std::string text = upper(before(state, " "));
  return std::ranges::any_of(split(text, '+'),
                             [&](std::string_view word) { return std::ranges::count(wanted, word) > 0; });
}

std::vector<Claim> times(std::vector<Claim> claims, const Fraction& factor) {
  for (Claim& claim : claims) claim.units = claim.units * factor;
  return claims;
}

Fraction units_in(const std::vector<Claim>& claims) {
  Fraction total;
  for (const Claim& claim : claims) total += claim.units;
  return total;
}

/// Requests are per node, per job or per task, and are used only where nothing says what was allocated.
std::vector<Claim> total_of(const JobText& text, std::int64_t nodes) {
  for (const auto& claims : {to_claims(parse_gres(text.job_gres)), Tres::parse(text.tres).claims(),
                             to_claims(parse_gres(text.per_job)), times(to_claims(parse_gres(text.per_node)), nodes),
                             times(to_claims(parse_gres(text.per_task)), std::max<std::int64_t>(1, text.tasks))}) {
    if (!claims.empty()) return claims;
  }
  return {};
}

void place(const JobText& text, JobRecord& record) {
  std::vector<Placement>& placements = record.holding.placements;
  for (const auto& [nodes, gres] : text.gres_by_nodes) {
    const std::vector<Claim> claims = to_claims(parse_gres(gres));
    for (const std::string& node : claims.empty() ? std::vector<std::string>() : expand_hostlist(nodes)) {
      placements.push_back({Symbol(node), claims});
    }
  }
  record.detail = 2;
  if (!placements.empty()) return;
  const std::vector<std::string> nodes = expand_hostlist(node_list(text.nodes));
  const std::int64_t count = std::max<std::int64_t>(1, std::ssize(nodes));
  const std::vector<Claim> total = total_of(text, count);
  // Nodes can differ (5 GPUs may be 4 and 1), unless the job got just what it asked for on each.
  const bool even = total.size() == 1 && units_in(to_claims(parse_gres(text.per_node))) * count == units_in(total);
  record.detail = even || nodes.size() == 1 ? 1 : 0;
  if (even && !nodes.empty()) {
    for (const std::string& node : nodes) placements.push_back({Symbol(node), times(total, Fraction(1, count))});
  } else if (!total.empty()) {
    placements.push_back({Symbol(node_list(text.nodes)), total});
  }
}

}  // namespace

bool holds_allocation(std::string_view state) {
  return has_word(state, {"RUNNING", "R", "SUSPENDED", "S", "COMPLETING", "CG", "CONFIGURING", "CF", "STOPPED", "ST",
                          "SIGNALING", "SI"});
}

std::string_view node_list(std::string_view text) {
  return text == "None assigned" || text == "None" || text.starts_with('(') ? std::string_view() : text;
}

JobRecord make_job(const JobText& text) {
  JobRecord record{.holding = {.id = text.id, .project = Symbol(text.account), .user = Symbol(before(text.user, "("))}};
  if (!text.submitted.empty()) record.holding.uid = fmt::format("{} {} {}", text.id, text.user, text.submitted);
  if (holds_allocation(text.state)) {
    within("job " + text.id, [&] { place(text, record); });
  } else {
    record.ended = !has_word(text.state, {"PENDING", "PD"});
  }
  return record;
}

}  // namespace gpuacct::slurm
