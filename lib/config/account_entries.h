#pragma once

#include <string>
#include <vector>

#include "gpuacct/accounts/tables.h"
#include "gpuacct/system/mail.h"
#include "record.h"
#include "sources.h"

/// As entries.h, for the tables and settings that say who pays how much.
namespace gpuacct {

const std::vector<std::string>& project_keys();
ProjectEntry read_project(const Record& record);

const std::vector<std::string>& charge_keys();
OneOff read_charge(const Record& record, const std::string& currency);

const std::vector<std::string>& credit_keys();
Credit read_credit(const Record& record, const std::string& currency);

const std::vector<std::string>& budget_keys();
Budget read_budget(const Record& record, const std::string& currency);

void read_statements(const Tree& section, Terms& terms);
MailServer read_smtp(const Tree& section, const Locate& locate);

}  // namespace gpuacct
