#include <cctz/time_zone.h>
#include <fmt/format.h>
#include <rapidcheck.h>

#include "gpuacct/base/time.h"
#include "testing.h"

namespace gpuacct {
namespace {

/// Mostly a field's first and last values, and those just outside them.
int field_near(int least, int most) {
  return *rc::gen::resize(
      rc::kNominalSize, rc::gen::weightedOneOf<int>(
                            {{3, rc::gen::inRange(least, most + 1)}, {1, rc::gen::element(0, least, most, most + 1)}}));
}

}  // namespace

TEST_CASE("the usual spelling of a timestamp is read as cctz reads it") {
  CHECK(rc::check([] {
    for (int round = 0; round < 50; ++round) {
      const int year = *rc::gen::element(1, 1900, 1969, 2000, 2024, 2100, 9998, field_near(1970, 2200) + 1);
      const int date = *rc::gen::arbitrary<bool>() ? field_near(1, 31) : field_near(28, 31);
      const std::string clock =
          fmt::format("{:02}:{:02}:{:02}", field_near(0, 23), field_near(0, 59), field_near(0, 60));
      if (clock == "24:00:00") continue;  // Only we read it.
      const std::string text = fmt::format("{:04}-{:02}-{:02}T{}", year, field_near(1, 12), date, clock);
      cctz::time_point<cctz::seconds> expected;
      const bool is_valid = cctz::parse("%Y-%m-%dT%H:%M:%S", text, cctz::utc_time_zone(), &expected);
      for (const std::string zone : {"", "Z"}) {
        const auto stamp = parse_timestamp(text + zone);
        RC_ASSERT(stamp.has_value() == is_valid);
        if (!stamp) continue;
        RC_ASSERT(stamp->local.seconds == expected.time_since_epoch().count());
        RC_ASSERT(stamp->offset.has_value() == !zone.empty());
      }
    }
  }));
}

TEST_CASE("the other spellings of ISO 8601 are read, and a timestamp that is cut short is not") {
  constexpr Seconds midnight = 1759276800;  // date -ud 2025-10-01 +%s
  for (const char* text : {"2025-10-01", "2025-10-01 00:00", "2025-10-01t00:00z", "2025-10-01 00:00:00 UTC",
                           "2025-10-01T00:00:00.999999", "2025-09-30T24:00", "2025-09-30T24:00:00Z",
                           "2025-10-01T02:00+02", "2025-10-01 05:30:00 +0530", "2025-09-30T17:00:00.5-07:00"})
    CHECK(parse_instant(text).epoch == midnight);
  for (const char* text :
       {"", "2025-10-1", "2025-10-01T", "2025-10-01T12", "2025-10-01T12:3", "2025-10-01T12:30:1",
        "2025-10-01T12:30:00+0", "2025-10-01T24:01", "2025-10-01T24:00:01", "0000-00-00", "0000-01-01",
        "2025-10-01 12:00:00 EST", "25-10-01 12:00", "2025-10-01T12:3Z", "2025-1-15 12:00"})
    CHECK(!parse_timestamp(text));
  CHECK(!parse_timestamp("2025-10-01 12:00").value().offset);
}

}  // namespace gpuacct
