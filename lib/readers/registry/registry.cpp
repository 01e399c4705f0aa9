#include "coldfront/reader.h"
#include "gcloud/reader.h"
#include "kubernetes/reader.h"
#include "meters/reader.h"
#include "openstack/reader.h"
#include "prometheus/reader.h"
#include "slurm/reader.h"

namespace gpuacct {

const std::vector<Reader>& all_readers() {
  static const std::vector<Reader> readers{kubernetes::reader(), prometheus::reader(), meters::reader(),
                                           slurm::reader(),      gcloud::reader(),     openstack::reader(),
                                           coldfront::reader()};
  return readers;
}

}  // namespace gpuacct
