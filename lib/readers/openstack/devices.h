#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "gpuacct/input/json.h"
#include "gpuacct/model/unit.h"

/// OpenStack has no word for a GPU: each site names its devices. A unit keeps that name as its `alias`, and has a
/// product only where the name leaves no doubt. The aliases table has the last word. The resource of a unit is
/// `accelerator` if its name is that of another kind, and `property` if a flavor only hints at a GPU.
namespace gpuacct::openstack {

/// What a flavor's extra specs ask for, sorted. They are a mapping, or the one string that old clients print.
std::vector<Claim> claims_in(Value extra_specs);

/// The unit of a Placement resource class; nothing for one that is surely no GPU.
/// On bare metal a class is a whole machine, whose name does not tell how many cards it has.
std::optional<Unit> unit_of_class(std::string_view name, bool bare_metal);

/// The claim to use for a flavor that is not in the input, and so may have any devices.
Claim unknown_flavor(std::string_view name);

}  // namespace gpuacct::openstack
