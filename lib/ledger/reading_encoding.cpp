#include <algorithm>
#include <limits>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/ledger/encoding.h"

namespace gpuacct {
namespace {

/// `630000,,120000@60-300`: a slot's value, with its extent if it is not whole; nothing for an empty one.
std::string encode_slots(const Reading& reading) {
  std::vector<std::string> parts;
  for (const Slot& slot : reading.slots) {
    const bool is_whole = slot.from == 0 && slot.until == Slot::length;
    parts.push_back(slot.empty() ? ""
                    : is_whole   ? std::to_string(slot.value)
                                 : fmt::format("{}@{}-{}", slot.value, slot.from, slot.until));
  }
  return join(parts, ",");
}

[[noreturn]] void fail_on_reading() { fail("the ledger holds a damaged reading; restore it from a backup"); }

void decode_slots(std::string_view text, Reading& reading) {
  const auto number = [&](std::string_view digits, std::int64_t most) {
    const std::int64_t value = to_integer(digits).value_or(-1);
    if (value < 0 || value > most) fail_on_reading();
    return value;
  };
  for (Slot& slot : reading.slots) {
    const std::string_view part = before(text, ",");
    text = after(text, ",");
    if (part.empty()) continue;
    const std::string_view extent = contains(part, "@") ? after(part, "@") : "0-300";
    slot = {static_cast<std::uint16_t>(number(before(extent, "-"), Slot::length)),
            static_cast<std::uint16_t>(number(after(extent, "-"), Slot::length)),
            static_cast<std::uint32_t>(number(before(part, "@"), std::numeric_limits<std::uint32_t>::max()))};
  }
}

Gauge parse_gauge(std::string_view name) {
  for (const Gauge gauge : {Gauge::activity, Gauge::memory, Gauge::cpu}) {
    if (to_string(gauge) == name) return gauge;
  }
  fail_on_reading();
}

}  // namespace

Row encode(const Reading& reading) {
  return Row() << reading.project << reading.workload << reading.node << reading.device << to_string(reading.gauge)
               << reading.start << reading.product << reading.mig << reading.shared << reading.memory_mib
               << encode_slots(reading);
}

Reading decode_reading(RowReader& row) {
  Reading reading{row.symbol(),  row.symbol(), row.symbol(), row.symbol(), parse_gauge(row.text()),
                  row.instant(), row.symbol(), row.symbol(), row.flag(),   row.integer()};
  decode_slots(row.text(), reading);
  return reading;
}

Row encode(const Peak& peak) {
  return Row() << peak.project << peak.workload << peak.step << peak.when << peak.activity << peak.memory_mib
               << peak.cpu_time << peak.gpus;
}

Peak decode_peak(RowReader& row) {
  return {row.symbol(),           std::string(row.text()), row.symbol(),           row.interval(),
          row.optional_integer(), row.optional_integer(),  row.optional_integer(), row.integer()};
}

}  // namespace gpuacct
