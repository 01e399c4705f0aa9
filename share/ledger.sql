-- The ledger's tables; share/doc/ledger.md explains them. Rows are only ever inserted, except in `state`.
-- Times are seconds since 1970 in UTC; an interval includes its start and excludes its end.
-- Amounts are text, either a decimal or a fraction such as 3/7, so that they stay exact.
-- A column `checksum` is XXH3 of the row's other values. Such a table numbers its rows from 1, without holes.

CREATE TABLE clusters (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  platform TEXT NOT NULL,
  checksum INTEGER NOT NULL
);

-- What one collection saw of one cluster.
CREATE TABLE batches (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  cluster INTEGER NOT NULL REFERENCES clusters,
  collected INTEGER NOT NULL,
  origin TEXT NOT NULL,                -- the source or the files
  renames INTEGER REFERENCES clusters, -- the row under which the cluster was stored until its data gave it a name
  checksum INTEGER NOT NULL
);

-- The outputs in a batch.
CREATE TABLE observations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  batch INTEGER NOT NULL REFERENCES batches,
  kind TEXT NOT NULL,           -- accounting, samples, machines, snapshot, labels, nodes, readings or witnesses
  rank INTEGER NOT NULL,        -- where samples of two ranks cover one instant, the lower counts
  earliest INTEGER NOT NULL,    -- it was made no earlier,
  observed INTEGER NOT NULL,    -- and counts as made then
  first_batch INTEGER NOT NULL, -- the batch that first brought its records
  parts INTEGER NOT NULL,       -- what it spoke of: 1 for CPUs, plus 2 for memory, plus 4 for GPUs
  doubt TEXT NOT NULL,          -- why it may be incomplete; empty if nothing says so
  window_start INTEGER,         -- a run that starts or ends just then may have been cut to the time asked about
  window_end INTEGER,
  records INTEGER NOT NULL,
  digest INTEGER NOT NULL,      -- of its records, to know them when they come again
  start INTEGER NOT NULL,       -- of its records
  end INTEGER NOT NULL,
  -- Its records are those of `same_as`; or else its own rows, and those of `follows` whose numbers are not in `gone`.
  same_as INTEGER REFERENCES observations,
  follows INTEGER REFERENCES observations,
  gone TEXT NOT NULL,           -- such as 7,12-40
  checksum INTEGER NOT NULL
);

-- The time for which an observation of usage is complete. A snapshot covers the one second in which it was taken.
CREATE TABLE coverage (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  checksum INTEGER NOT NULL
);

-- The rows of `usage` and of the eight tables after it are numbered together, and are found and checked in blocks.
CREATE TABLE blocks (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  observation INTEGER NOT NULL REFERENCES observations,
  table_name TEXT NOT NULL,
  first_row INTEGER NOT NULL,
  row_count INTEGER NOT NULL,
  start INTEGER NOT NULL, -- of the rows
  end INTEGER NOT NULL,
  rows_checksum INTEGER NOT NULL,
  checksum INTEGER NOT NULL
);

-- What many runs of one observation have in common. As in the next tables, `observation` first reported them.
CREATE TABLE run_groups (
  id INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  partition TEXT NOT NULL,
  stopped INTEGER NOT NULL,
  ending INTEGER NOT NULL, -- 0 if it ended then, 1 if it was still running, 2 if the row says nothing of later
  qos TEXT NOT NULL,
  state TEXT NOT NULL,     -- in the platform's words
  zone_offset INTEGER,     -- if its times had no zone, the quarter hours from UTC that were assumed
  marks INTEGER NOT NULL   -- 1 if it ran to its end, plus 2 if it may have been an hour later
);

-- The rest of each run.
CREATE TABLE runs (
  number INTEGER PRIMARY KEY,
  run_group INTEGER NOT NULL REFERENCES run_groups,
  start INTEGER NOT NULL,
  end INTEGER, -- null if it lasted until the observation
  project TEXT NOT NULL,
  workload TEXT NOT NULL,
  uid TEXT NOT NULL,
  user TEXT NOT NULL,
  nodes TEXT NOT NULL,
  request INTEGER NOT NULL REFERENCES requests,
  submitted INTEGER
);

CREATE VIEW grouped_runs AS
  SELECT number, cluster, observation, start, end, project, workload, uid, user, partition, nodes, request, stopped,
         ending, qos, state, submitted, zone_offset, marks
  FROM runs CROSS JOIN run_groups ON id = run_group;

-- The runs that a ledger had before format 4, with the columns of `grouped_runs`. Nothing is added to it.
CREATE TABLE earlier_runs (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  start INTEGER NOT NULL,
  end INTEGER,
  project TEXT NOT NULL,
  workload TEXT NOT NULL,
  uid TEXT NOT NULL,
  user TEXT NOT NULL,
  partition TEXT NOT NULL,
  nodes TEXT NOT NULL,
  request INTEGER NOT NULL REFERENCES requests,
  stopped INTEGER NOT NULL,
  ending INTEGER NOT NULL,
  qos TEXT NOT NULL,
  state TEXT NOT NULL,
  submitted INTEGER,
  zone_offset INTEGER,
  marks INTEGER NOT NULL
);

-- Who held what, and when, in the platform's own units. Checksums are of these rows.
CREATE VIEW usage AS SELECT * FROM earlier_runs UNION ALL SELECT * FROM grouped_runs;

-- The labels of workloads, a key=value on each line.
CREATE TABLE labels (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  start INTEGER NOT NULL,
  end INTEGER,
  project TEXT NOT NULL,
  workload TEXT NOT NULL,
  labels TEXT NOT NULL
);

-- What each node offered. `pools` is a JSON list.
CREATE TABLE nodes (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  start INTEGER, -- both are null for the time of the observation
  end INTEGER,
  node TEXT NOT NULL,
  -- metrics, snapshot, or a configuration (perhaps a partial one) that holds until the next; or portions, which only
  -- says that a holder chose its part of a card there
  origin TEXT NOT NULL,
  pools TEXT NOT NULL
);

-- Each virtual machine as a listing had it.
CREATE TABLE placements (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  start INTEGER, -- both are null for the time of the observation
  end INTEGER,
  uid TEXT NOT NULL,
  name TEXT NOT NULL,
  node TEXT NOT NULL, -- empty if the listing had none
  request INTEGER REFERENCES requests,
  last_event INTEGER  -- null if its events were not listed
);

-- When each virtual machine may have got another host.
CREATE TABLE moves (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  uid TEXT NOT NULL,
  at INTEGER NOT NULL,
  kind INTEGER NOT NULL -- 0 for a move, 1 for a resize, 2 for the reverting of one
);

-- Where a platform gives a project an id beside its name, `usage` has the id.
CREATE TABLE project_ids (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  project TEXT NOT NULL,
  id TEXT NOT NULL,
  since INTEGER -- when it got the name, if that is known
);

-- One gauge of one device for one workload, through the hour from `start`. `slots` has twelve entries of five minutes,
-- between commas: nothing, a value, or VALUE@FROM-UNTIL if the samples span only those seconds of the five minutes.
CREATE TABLE readings (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  project TEXT NOT NULL,
  workload TEXT NOT NULL,
  node TEXT NOT NULL,
  device TEXT NOT NULL,
  gauge TEXT NOT NULL,         -- activity or cpu (means, in millionths), or memory (peaks, in MiB)
  start INTEGER NOT NULL,
  product TEXT NOT NULL,
  mig TEXT NOT NULL,
  shared INTEGER NOT NULL,
  memory_mib INTEGER NOT NULL, -- what the device has; 0 if it was not stated
  slots TEXT NOT NULL
);

-- The highest readings of each step of a Slurm job. A figure that was not recorded is null.
CREATE TABLE peaks (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  project TEXT NOT NULL,
  workload TEXT NOT NULL,
  step TEXT NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  activity INTEGER,     -- millionths of a card
  memory_mib INTEGER,
  cpu_time INTEGER,     -- seconds
  gpus INTEGER NOT NULL -- how many of its job's GPUs it had; 0 also if that was not recorded
);

-- What an input says beside the figures that are billed, for the audit.
CREATE TABLE witnesses (
  number INTEGER PRIMARY KEY,
  cluster INTEGER NOT NULL REFERENCES clusters,
  observation INTEGER NOT NULL REFERENCES observations,
  start INTEGER NOT NULL,
  end INTEGER,           -- null if it lasted until the observation
  -- unread (it looks like a GPU and was not understood), accelerator (of another kind), total (the scheduler's own sum
  -- of a project's GPU-seconds), machine (the node is the virtual machine `subject`), lost-labels, unmeasured (holders
  -- that only snapshots show), runs-node (the workload `subject` runs the Slurm node `source`) or is-job (it is also the
  -- Slurm job `source`)
  kind TEXT NOT NULL,
  subject TEXT NOT NULL,
  source TEXT NOT NULL,  -- where it stands in the input
  project TEXT NOT NULL,
  nodes TEXT NOT NULL,
  amount TEXT,
  advice TEXT NOT NULL
);

-- The sizes of workloads.
CREATE TABLE requests (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  cpus TEXT NOT NULL,
  memory TEXT NOT NULL,    -- bytes
  claims TEXT NOT NULL,    -- a JSON list of GPU units as the platform reported them
  billing TEXT NOT NULL,   -- the scheduler's own weight of the job; empty if it gave none
  vm_type TEXT NOT NULL,   -- a virtual machine's flavor or machine type,
  vm_cpus TEXT NOT NULL,   -- and what that has; 0 if the listing did not say
  vm_memory TEXT NOT NULL,
  checksum INTEGER NOT NULL
);
CREATE INDEX requests_by_size ON requests (cpus, memory, claims);

-- What people did to the ledger.
CREATE TABLE events (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  at INTEGER NOT NULL,
  action TEXT NOT NULL, -- close, reopen, adjust or retract
  month TEXT NOT NULL,  -- empty for retract
  batch INTEGER REFERENCES batches, -- for retract
  user TEXT NOT NULL,
  reason TEXT NOT NULL,
  checksum INTEGER NOT NULL
);

-- All that priced a month. `role` is config, catalogue, the key of a table that a flag named, or empty for a file that
-- the configuration names. The configuration has only its keys that bear on prices.
CREATE TABLE terms (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  files_checksum INTEGER NOT NULL,
  checksum INTEGER NOT NULL
);
CREATE TABLE frozen_files (
  terms INTEGER NOT NULL REFERENCES terms,
  role TEXT NOT NULL,
  path TEXT NOT NULL,
  content TEXT NOT NULL
);
CREATE INDEX frozen_files_by_terms ON frozen_files (terms);

-- A closing is in force until an event reopens its month.
CREATE TABLE closings (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  month TEXT NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  closed_at INTEGER NOT NULL,
  split_by TEXT NOT NULL,
  carries_from INTEGER NOT NULL,    -- it carries all that was owed for the closed months from then until its start
  -- The next six are the same in `adjustments`.
  event INTEGER NOT NULL REFERENCES events,
  terms INTEGER NOT NULL REFERENCES terms,
  last_batch INTEGER NOT NULL,      -- it priced the batches up to this one that were not retracted before the event
  last_name_batch INTEGER NOT NULL, -- and knew the names that projects had been given up to this one
  hosts TEXT NOT NULL,              -- a hostlist of the nodes that the month's usage names, or * for any
  lines_checksum INTEGER NOT NULL,
  audit_checksum INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  format INTEGER NOT NULL           -- of the ledger at the time; an earlier one's invoice had fewer columns
);

-- The audit that a month was closed with, as `gpuacct audit` shows it.
CREATE TABLE audit_rows (
  closing INTEGER NOT NULL REFERENCES closings,
  number INTEGER NOT NULL,
  test TEXT NOT NULL,
  cluster TEXT NOT NULL,
  subject TEXT NOT NULL,
  ours TEXT,
  theirs TEXT,
  unit TEXT NOT NULL,
  witness TEXT NOT NULL,
  verdict TEXT NOT NULL,
  note TEXT NOT NULL,
  accepted TEXT NOT NULL,
  nodes TEXT NOT NULL,   -- what the row is about, for the filters; empty for all
  project TEXT NOT NULL,
  PRIMARY KEY (closing, number)
) WITHOUT ROWID;

-- What was found to be owed for a closed month. The next month to be closed carries it, in lines of its own.
CREATE TABLE adjustments (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  closing INTEGER NOT NULL REFERENCES closings,
  cause TEXT NOT NULL,    -- late-data or correction
  traced INTEGER NOT NULL, -- 1 if its lines are the difference between its basis and the one before
  event INTEGER NOT NULL REFERENCES events,
  terms INTEGER NOT NULL REFERENCES terms,
  last_batch INTEGER NOT NULL,
  last_name_batch INTEGER NOT NULL,
  hosts TEXT NOT NULL,
  lines_checksum INTEGER NOT NULL,
  checksum INTEGER NOT NULL
);

-- Each line is one posting: the size of its cost is debited to one account and credited to another.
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
  project_id TEXT NOT NULL,
  kind TEXT NOT NULL,        -- as the column `charge` prints it
  line_kind TEXT NOT NULL,   -- usage, discount, not-billable, fee, refund, credit or subsidy, also for an adjustment
  cause TEXT NOT NULL,       -- of an adjustment: late-data or correction
  item TEXT NOT NULL,
  parent_item TEXT NOT NULL, -- of the line that a discount, unbillable time or a refund is taken off,
  parent_rate TEXT,          -- and its rate
  billable INTEGER NOT NULL, -- 0 for a line that has no rate and needs none
  product TEXT NOT NULL,     -- JSON
  service_units INTEGER NOT NULL,
  gpu_hours TEXT,
  exact_hours TEXT NOT NULL,
  hours TEXT NOT NULL,       -- 0 for a line that has only an amount
  rate TEXT,
  cost TEXT,
  currency TEXT NOT NULL,
  note TEXT NOT NULL,
  adjusts TEXT NOT NULL,     -- the earlier month that the line corrects, or empty
  start INTEGER NOT NULL,    -- of the month in which the usage was
  end INTEGER NOT NULL,
  charge_start INTEGER NOT NULL, -- of the part of that in which its rate and its payer held
  charge_end INTEGER NOT NULL,
  share TEXT NOT NULL,       -- the payer's part of the project's charges, up to 1
  debit TEXT NOT NULL,
  credit TEXT NOT NULL,
  source TEXT NOT NULL,      -- the place of the rate, the charge or the credit that it comes from
  subject TEXT NOT NULL,     -- the workload that is refunded, or the holder of the credit
  credit_left TEXT,
  PRIMARY KEY (closing, number)
) WITHOUT ROWID;

-- With the columns of `invoice_lines`.
CREATE TABLE adjustment_lines AS SELECT * FROM invoice_lines;
ALTER TABLE adjustment_lines RENAME COLUMN closing TO adjustment;
CREATE UNIQUE INDEX adjustment_lines_in_order ON adjustment_lines (adjustment, number);

-- Each statement that a mail server has taken for an address.
CREATE TABLE deliveries (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  closing INTEGER NOT NULL REFERENCES closings,
  statement TEXT NOT NULL, -- its number
  address TEXT NOT NULL,
  at INTEGER NOT NULL,
  user TEXT NOT NULL,
  checksum INTEGER NOT NULL
);

-- What a command remembers between runs.
CREATE TABLE state (
  key TEXT PRIMARY KEY,
  value TEXT NOT NULL
);
