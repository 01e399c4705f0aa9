#include "gcloud/reader.h"
#include "kubernetes/reader.h"
#include "prometheus/reader.h"
#include "slurm/reader.h"

namespace gpuacct {

const std::vector<Reader>& all_readers() {
  static const std::vector<Reader> readers{gcloud::reader(), kubernetes::reader(), prometheus::reader(),
                                           slurm::reader()};
  return readers;
}

}  // namespace gpuacct
