#include "format_3.h"

namespace gpuacct {

void from_format_3(Ledger& ledger) {
  // With the old way of renaming, an operator's own views go on reading `usage`, and so see the later runs too.
  ledger.script(R"(
    PRAGMA legacy_alter_table = ON;
    ALTER TABLE usage RENAME TO earlier_runs;
    PRAGMA legacy_alter_table = OFF;
    CREATE TABLE run_groups (
      id INTEGER PRIMARY KEY, cluster INTEGER NOT NULL REFERENCES clusters,
      observation INTEGER NOT NULL REFERENCES observations, partition TEXT NOT NULL, stopped INTEGER NOT NULL,
      ending INTEGER NOT NULL, qos TEXT NOT NULL, state TEXT NOT NULL, zone_offset INTEGER, marks INTEGER NOT NULL);
    CREATE TABLE runs (
      number INTEGER PRIMARY KEY, run_group INTEGER NOT NULL REFERENCES run_groups, start INTEGER NOT NULL,
      end INTEGER, project TEXT NOT NULL, workload TEXT NOT NULL, uid TEXT NOT NULL, user TEXT NOT NULL,
      nodes TEXT NOT NULL, request INTEGER NOT NULL REFERENCES requests, submitted INTEGER);
    CREATE VIEW grouped_runs AS
      SELECT number, cluster, observation, start, end, project, workload, uid, user, partition, nodes, request, stopped,
             ending, qos, state, submitted, zone_offset, marks
      FROM runs CROSS JOIN run_groups ON id = run_group;
    CREATE VIEW usage AS SELECT * FROM earlier_runs UNION ALL SELECT * FROM grouped_runs;
    PRAGMA user_version = 4)");
}

}  // namespace gpuacct
