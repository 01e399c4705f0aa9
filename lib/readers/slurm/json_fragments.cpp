#include "outputs.h"

namespace gpuacct::slurm {

std::optional<Envelope> envelope_for(Value object) {
  if (object["gres"]["total"].exists() && object["nodes"]["nodes"].exists())
    return Envelope{R"({"errors": [], "sinfo": []})", "sinfo"};
  const bool is_job = object["job_state"].exists() || (object["time"].is_object() && object["tres"].is_object());
  if (object["job_id"].exists() && is_job) return Envelope{R"({"errors": [], "jobs": []})", "jobs"};
  if (object["gres"].exists() && !object["gres"].is_object() &&
      (object["gres_used"].exists() || object["name"].exists()))
    return Envelope{R"({"errors": [], "nodes": []})", "nodes"};
  if (object["name"].exists() && object["limits"]["max"]["tres"].exists())
    return Envelope{R"({"errors": [], "qos": []})", "qos"};
  if (object["account"].exists() && object["max"]["tres"].exists())
    return Envelope{R"({"errors": [], "associations": []})", "associations"};
  return std::nullopt;
}

}  // namespace gpuacct::slurm
