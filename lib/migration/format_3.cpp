#include "format_3.h"

namespace gpuacct {

void from_format_3(Ledger& ledger) {
  // A row that damage has left without a value is passed over. Its checksum still fails, and its batch can be
  // retracted.
  ledger.script(R"(
    CREATE TABLE run_groups (
      id INTEGER PRIMARY KEY, cluster INTEGER NOT NULL REFERENCES clusters,
      observation INTEGER NOT NULL REFERENCES observations, partition TEXT NOT NULL, stopped INTEGER NOT NULL,
      ending INTEGER NOT NULL, qos TEXT NOT NULL, state TEXT NOT NULL, zone_offset INTEGER, marks INTEGER NOT NULL);
    CREATE TABLE runs (
      number INTEGER PRIMARY KEY, run_group INTEGER NOT NULL REFERENCES run_groups, start INTEGER NOT NULL,
      end INTEGER, project TEXT NOT NULL, workload TEXT NOT NULL, uid TEXT NOT NULL, user TEXT NOT NULL,
      nodes TEXT NOT NULL, request INTEGER NOT NULL REFERENCES requests, submitted INTEGER);

    INSERT OR IGNORE INTO run_groups (cluster, observation, partition, stopped, ending, qos, state, zone_offset, marks)
      SELECT DISTINCT cluster, observation, partition, stopped, ending, qos, state, zone_offset, marks FROM usage;
    CREATE INDEX run_groups_by_values
      ON run_groups (cluster, observation, partition, stopped, ending, qos, state, marks, zone_offset);
    INSERT OR IGNORE INTO runs
      SELECT number, id, start, end, project, workload, uid, user, nodes, request, submitted
      FROM usage CROSS JOIN run_groups USING (cluster, observation, partition, stopped, ending, qos, state, marks)
      WHERE run_groups.zone_offset IS usage.zone_offset;
    DROP INDEX run_groups_by_values;
    DROP TABLE usage;

    CREATE VIEW usage AS
      SELECT number, cluster, observation, start, end, project, workload, uid, user, partition, nodes, request, stopped,
             ending, qos, state, submitted, zone_offset, marks
      FROM runs CROSS JOIN run_groups ON id = run_group;
    PRAGMA user_version = 4)");
}

}  // namespace gpuacct
