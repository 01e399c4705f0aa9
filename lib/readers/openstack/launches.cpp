#include "launches.h"

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"

namespace gpuacct::openstack {

Launch Launch::read(Value object) {
  Launch launch;
  launch.id = object["instance_id"].scalar();
  launch.name = object["name"].scalar();
  launch.flavor = object["flavor"].scalar();
  if (launch.id.empty()) fail("a server in the usage report has no instance_id; save the report again, whole");
  within("the usage of " + quote(launch.name), [&] {
    launch.when.start = parse_instant(object["started_at"].scalar());
    if (object["ended_at"].exists()) launch.when.end = parse_instant(object["ended_at"].scalar());
    launch.is_gone = object["ended_at"].exists() || object["state"].text() == "deleted";
    // The bound keeps the sum in range.
    const auto uptime = to_integer(object["uptime"].scalar());
    if (!launch.is_gone && uptime && *uptime >= 0 && *uptime < distant_future.epoch)
      launch.reported = launch.when.start + *uptime;
  });
  return launch;
}

}  // namespace gpuacct::openstack
