# shellcheck shell=bash
# For transcripts: serve FOLDER [CERTIFICATE KEY] starts a fault_server.py that ends when the transcript does.

servers=()
trap 'kill "${servers[@]}"' EXIT

serve() {
  mkdir -p "$1"
  : >"$1/rules"
  python3 tests/tools/fault_server.py "$@" >/dev/null 2>&1 &
  servers+=($!)
  for _ in {1..200}; do
    [[ -s $1/url ]] && return
    sleep 0.1
  done
  echo "the server did not start"
  return 1
}
