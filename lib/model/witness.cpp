#include "gpuacct/model/witness.h"

#include <array>

#include "gpuacct/base/names.h"

namespace gpuacct {
namespace {

constexpr std::array witness_kind_names{"unread",      "accelerator", "total",     "machine", "counted-elsewhere",
                                        "lost-labels", "unmeasured",  "runs-node", "is-job"};
constexpr std::array test_names{"cards", "held", "capacity", "unread", "coverage", "twice", "totals", "payer"};

}  // namespace

std::string to_string(Witness::Kind kind) { return name_in(witness_kind_names, kind); }

Witness::Kind parse_witness_kind(std::string_view name) {
  return named<Witness::Kind>(witness_kind_names, name, "a kind of witness");
}

std::string to_string(AuditTest test) { return name_in(test_names, test); }

AuditTest parse_audit_test(std::string_view name) { return named<AuditTest>(test_names, name, "a test of the audit"); }

}  // namespace gpuacct
