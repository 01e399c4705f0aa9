#include "gpuacct/model/witness.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::array kind_names{"unread", "accelerator", "total", "machine", "counted-elsewhere", "lost-labels"};
constexpr std::array test_names{"cards", "held", "capacity", "unread", "coverage", "twice", "totals", "payer"};

}  // namespace

std::string to_string(Witness::Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

Witness::Kind parse_witness_kind(std::string_view name) {
  const auto* const found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) fail("{} is not a kind of witness", quote(name));
  return static_cast<Witness::Kind>(found - kind_names.begin());
}

std::string to_string(AuditTest test) { return test_names.at(static_cast<std::size_t>(test)); }

AuditTest parse_audit_test(std::string_view name) {
  const auto* const found = std::ranges::find(test_names, name);
  if (found == test_names.end())
    fail("{} is not a test of the audit; {}", quote(name), suggest(name, {test_names.begin(), test_names.end()}));
  return static_cast<AuditTest>(found - test_names.begin());
}

}  // namespace gpuacct
