#!/usr/bin/env bash
# A real VictoriaMetrics on loopback that holds the samples of OpenMetrics files.
#   victoriametrics-lab.sh up DIR [VICTORIA_METRICS_FLAG...]    writes its address to DIR/url; DIR keeps its samples
#   victoriametrics-lab.sh load DIR FILE.om                     returns once queries see them
#   victoriametrics-lab.sh scraped DIR FILE.om SECONDS          the same, as from scrapes: each series is marked as ended
#   victoriametrics-lab.sh down DIR
# Needs Debian's package `victoria-metrics`. LAB_PORT chooses the port.
set -euo pipefail

usage="usage: victoriametrics-lab.sh up DIR | load DIR FILE.om | scraped DIR FILE.om SECONDS | down DIR"
dir=${2:?$usage}
ask() { curl -fsS --noproxy '*' "$(cat "$dir/url")$1" "${@:2}"; }
running() { kill -0 "$1" 2>/dev/null && ! grep -qs ') Z' "/proc/$1/stat"; }

case $1 in
up)
  address=127.0.0.1:${LAB_PORT:-18428}
  mkdir -p "$dir"
  victoria-metrics -storageDataPath="$dir/data" -retentionPeriod=100y -httpListenAddr="$address" "${@:3}" >"$dir/log" 2>&1 &
  echo $! >"$dir/pid"
  echo "http://$address" >"$dir/url"
  for _ in $(seq 200); do
    sleep 0.1
    running $! || break
    grep -q 'starting http server' "$dir/log" && ask /health >/dev/null 2>&1 && exit 0
  done
  echo "VictoriaMetrics did not start; see $dir/log" >&2
  exit 1
  ;;
load)
  ask /api/v1/import/prometheus --data-binary "@${3:?name an OpenMetrics file}"
  ask /internal/force_flush
  ;;
scraped)
  python3 "$(dirname "$0")/../tools/remote_write.py" "${4:?$usage}" <"$3" | ask /api/v1/write --data-binary @-
  ask /internal/force_flush
  ;;
down)
  if [[ -f $dir/pid ]]; then
    pid=$(cat "$dir/pid")
    kill "$pid" 2>/dev/null || true
    while running "$pid"; do sleep 0.1; done
    rm "$dir/pid"
  fi
  ;;
*)
  echo "$usage" >&2
  exit 2
  ;;
esac
