# shellcheck shell=bash
# For transcripts about money.

# sacct_of 'ID ACCOUNT START HOURS [TRES [QOS [STATE [PARTITION [USER]]]]]'...: what sacct prints for those jobs. By
# default a job has one A100, and ran to its end.
sacct_of() {
  local job id account start hours tres qos state partition user
  echo 'JobID|User|Account|Partition|QOS|State|Start|End|NodeList|AllocTRES'
  for job; do
    read -r id account start hours tres qos state partition user <<<"$job"
    start=$(date -ud "$start" +%s)
    echo "$id|${user:-ann}|$account|${partition:-gpu}|${qos:-normal}|${state:-COMPLETED}|$start|$((start + hours * 3600))|n$id|${tres:-gres/gpu:a100=1}"
  done
}

# collect_jobs MONTH JOB...
collect_jobs() { sacct_of "${@:2}" | gpuacct collect -q --month "$1" hpc=-; }

# configure LINE...
configure() { printf '%s\n' "$@" >~/.config/gpuacct/config.yaml; }

# show COLUMNS COMMAND...
show() { gpuacct "${@:2}" -q -o csv --no-headers --columns "$1"; }
