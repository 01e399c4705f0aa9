#include "gpuacct/model/batch.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/names.h"

namespace gpuacct {
namespace {

constexpr std::array kind_names{"accounting", "samples", "machines", "snapshot",
                                "labels",     "nodes",   "readings", "witnesses"};

}  // namespace

std::string to_string(Observation::Kind kind) { return name_in(kind_names, kind); }

Observation::Kind parse_observation_kind(std::string_view name) {
  return named<Observation::Kind>(kind_names, name, "a kind of observation");
}

Output& Batch::add(Observation::Kind kind, Instant now, bool is_dated) {
  Output& output = outputs.emplace_back();
  output.observation.kind = kind;
  output.observation.earliest = is_dated ? now : distant_past;
  output.observation.observed = now;
  return output;
}

Output& Batch::add_snapshot(Instant now) {
  Output& output = add(Observation::Kind::snapshot, now, true);
  output.observation.covers.add({now, now + 1});
  return output;
}

bool Batch::has(Observation::Kind kind) const {
  return std::ranges::any_of(outputs, [&](const Output& output) { return output.observation.kind == kind; });
}

}  // namespace gpuacct
