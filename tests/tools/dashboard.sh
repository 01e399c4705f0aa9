# shellcheck shell=bash
# For transcripts about the served dashboard.

# serve ARGUMENT...: ends the last one, and starts one that reads every second, or every `interval`.
# It sets `url` and `server`.
serve() {
  end_server
  : >log
  gpuacct dashboard --listen 0 --interval "${interval:-1}" "$@" 2>log &
  server=$!
  tests/tools/eventually grep . log
  url=$(grep -om1 'http://.*/' log) || { cat log && exit 1; }
  curl -so /dev/null "${url}healthz"
}
end_server() {
  [[ -z ${server-} ]] || kill "$server" 2>/dev/null || true
}
trap end_server EXIT

# get PATH [CURL-OPTION...]
get() { curl -s "$url$1" "${@:2}"; }
status() { get "$@" -o /dev/null -w '%{http_code}\n'; }
# awaits PATH PATTERN: waits until the answer has a line that matches.
awaits() {
  # shellcheck disable=SC2016
  tests/tools/eventually bash -c 'curl -s "$0" | grep -E -- "$1"' "$url$1" "$2"
}
