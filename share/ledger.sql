-- The ledger's tables; share/doc/ledger.md explains them.
-- Times are seconds since 1970 in UTC; an interval includes its start and excludes its end.
-- Amounts are text, either a decimal or a fraction such as 3/7, so that they stay exact.

CREATE TABLE clusters (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  platform TEXT NOT NULL,
  UNIQUE (name, platform)
);

-- Where a platform gives a project an id beside its name, `usage` has the id. A name holds from `since` until the next,
-- and the first also before.
CREATE TABLE project_ids (
  cluster INTEGER NOT NULL REFERENCES clusters,
  project TEXT NOT NULL,
  id TEXT NOT NULL,
  since INTEGER,         -- null for a name that came only with time that had been collected already
  terms INTEGER NOT NULL -- the last in `frozen_files` when the name was learned: it and earlier ones do not know the name
);
CREATE INDEX project_ids_by_name ON project_ids (cluster, project);

-- The sizes of workloads. `claims` is a JSON list of GPU units as the platform reported them.
CREATE TABLE requests (
  id INTEGER PRIMARY KEY,
  cpus TEXT NOT NULL,
  memory TEXT NOT NULL,
  claims TEXT NOT NULL,
  UNIQUE (cpus, memory, claims)
);

-- Where history of two ranks covers one instant, the lower rank counts.
CREATE TABLE usage (
  cluster INTEGER NOT NULL REFERENCES clusters,
  rank INTEGER NOT NULL,
  project TEXT NOT NULL,
  workload TEXT NOT NULL,
  uid TEXT NOT NULL,
  user TEXT NOT NULL,
  partition TEXT NOT NULL,
  nodes TEXT NOT NULL,
  request INTEGER NOT NULL REFERENCES requests,
  stopped INTEGER NOT NULL,
  ending INTEGER NOT NULL,       -- 0 if it ended then, 1 if it was still running, 2 if the row says nothing of later
  size_assumed INTEGER NOT NULL, -- 1 if `request` is what it had after a later resize
  zone_offset INTEGER NOT NULL,  -- if its times had no zone, the quarter hours from UTC that were assumed; else -128
  start INTEGER NOT NULL,
  end INTEGER NOT NULL
);
CREATE INDEX usage_by_workload ON usage (workload, project, end);
-- It has all that an invoice reads, which saves a search of the table for each row.
CREATE INDEX usage_by_time ON usage (end, start, cluster, rank, project, workload, uid, user, partition, nodes, request,
                                     stopped, size_assumed);
CREATE INDEX usage_by_uid ON usage (uid, cluster, end) WHERE uid != '';
CREATE INDEX usage_open ON usage (cluster, rank) WHERE ending = 1;
CREATE INDEX usage_without_zone ON usage (cluster) WHERE zone_offset != -128;

-- Where each virtual machine was seen. That holds from the move before until the move after, whatever `usage.nodes` says.
CREATE TABLE placements (
  cluster INTEGER NOT NULL REFERENCES clusters,
  uid TEXT NOT NULL,
  node TEXT NOT NULL, -- empty if the listing had none
  start INTEGER NOT NULL,
  end INTEGER NOT NULL
);
CREATE INDEX placements_by_uid ON placements (uid, cluster, end);

-- When each virtual machine may have got another host.
CREATE TABLE moves (
  uid TEXT NOT NULL,
  cluster INTEGER NOT NULL REFERENCES clusters,
  at INTEGER NOT NULL,
  PRIMARY KEY (uid, cluster, at)
) WITHOUT ROWID;

-- The time for which `usage` is complete. A snapshot covers the one second in which it was taken.
CREATE TABLE coverage (
  cluster INTEGER NOT NULL REFERENCES clusters,
  rank INTEGER NOT NULL,
  doubt TEXT NOT NULL, -- why the data may be incomplete; empty if nothing says so
  parts INTEGER NOT NULL, -- what the data spoke of: 1 for CPUs, plus 2 for memory, plus 4 for GPUs
  start INTEGER NOT NULL,
  end INTEGER NOT NULL
);
CREATE INDEX coverage_by_time ON coverage (cluster, end);

-- What each node offered. `pools` is a JSON list.
CREATE TABLE nodes (
  cluster INTEGER NOT NULL REFERENCES clusters,
  node TEXT NOT NULL,
  origin TEXT NOT NULL, -- metrics, snapshot, or configuration for a description that holds until the next
  pools TEXT NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL
);
CREATE INDEX nodes_by_name ON nodes (node, end);

-- The labels of workloads, a key=value on each line.
CREATE TABLE labels (
  cluster INTEGER NOT NULL REFERENCES clusters,
  project TEXT NOT NULL,
  workload TEXT NOT NULL,
  labels TEXT NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL
);
CREATE INDEX labels_by_workload ON labels (workload, end);

-- One gauge of one device for one workload, through the hour from `start`. `slots` has twelve entries of five minutes,
-- between commas: nothing, a value, or VALUE@FROM-UNTIL if the samples span only those seconds of the five minutes.
CREATE TABLE readings (
  cluster INTEGER NOT NULL REFERENCES clusters,
  start INTEGER NOT NULL,
  project TEXT NOT NULL,
  workload TEXT NOT NULL,
  node TEXT NOT NULL,
  device TEXT NOT NULL,
  gauge TEXT NOT NULL,         -- activity or cpu (means, in millionths), or memory (peaks, in MiB)
  product TEXT NOT NULL,
  mig TEXT NOT NULL,
  shared INTEGER NOT NULL,
  memory_mib INTEGER NOT NULL, -- what the device has; 0 if it was not stated
  slots TEXT NOT NULL,
  PRIMARY KEY (cluster, start, project, workload, node, device, gauge)
) WITHOUT ROWID;

-- The highest readings of each step of a Slurm job. A figure that was not recorded is null.
CREATE TABLE peaks (
  cluster INTEGER NOT NULL REFERENCES clusters,
  project TEXT NOT NULL,
  workload TEXT NOT NULL,
  step TEXT NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  activity INTEGER, -- millionths of a card
  memory_mib INTEGER,
  cpu_time INTEGER, -- seconds
  gpus INTEGER NOT NULL, -- how many of its job's GPUs it had; 0 also if that was not recorded
  PRIMARY KEY (cluster, project, workload, step, start)
) WITHOUT ROWID;
CREATE INDEX peaks_by_time ON peaks (cluster, end);

-- A copy of the configuration and its tables, as an invoice used them. `role` is config, the key of a table that a
-- flag named, or empty for a file that the configuration names.
CREATE TABLE frozen_files (
  terms INTEGER NOT NULL,
  role TEXT NOT NULL,
  path TEXT NOT NULL,
  content TEXT NOT NULL
);

CREATE TABLE closings (
  id INTEGER PRIMARY KEY,
  month TEXT NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  closed_at INTEGER NOT NULL,
  reopened_at INTEGER,    -- null while it is in force
  split_by TEXT NOT NULL,
  terms INTEGER NOT NULL, -- what it was closed with
  adjusted_terms INTEGER, -- what it has been repriced with since, if anything
  settled TEXT NOT NULL   -- a digest of the month's usage when all of it had last been billed
);
CREATE UNIQUE INDEX closings_in_force ON closings (month) WHERE reopened_at IS NULL;

CREATE TABLE invoice_lines (
  closing INTEGER NOT NULL REFERENCES closings,
  number INTEGER NOT NULL,
  cluster TEXT NOT NULL,
  platform TEXT NOT NULL,
  project TEXT NOT NULL,
  split TEXT NOT NULL,
  pi TEXT NOT NULL,
  institution TEXT NOT NULL,
  cost_code TEXT NOT NULL,
  kind TEXT NOT NULL,
  item TEXT NOT NULL,
  product TEXT NOT NULL,       -- JSON
  service_units INTEGER NOT NULL,
  gpu_hours TEXT,
  exact_hours TEXT NOT NULL,
  hours TEXT NOT NULL,
  rate TEXT,
  cost TEXT,
  currency TEXT NOT NULL,
  note TEXT NOT NULL,
  adjusts TEXT NOT NULL,       -- the earlier month that the line corrects, or empty
  repriced INTEGER NOT NULL,   -- 1 if it does so because the tables were corrected, and not for late data
  start INTEGER NOT NULL,      -- of the month in which the usage was
  end INTEGER NOT NULL,
  project_id TEXT NOT NULL,
  PRIMARY KEY (closing, number)
);

CREATE TABLE events (
  at INTEGER NOT NULL,
  action TEXT NOT NULL, -- close, reopen or adjust
  month TEXT NOT NULL
);

-- What a command remembers between runs.
CREATE TABLE state (
  key TEXT PRIMARY KEY,
  value TEXT NOT NULL
);
