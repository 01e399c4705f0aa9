# shellcheck shell=bash
# For transcripts that compose their input. Each argument is a jq expression in the words of objects.jq.

compose() { jq -n -L tests/tools "include \"objects\"; $1"; }
objects() { compose "{apiVersion: \"v1\", kind: \"List\", items: [$1]}"; }
reply() { compose "{status: \"success\", data: {resultType: \"matrix\", result: [$1]}}"; }
# rows COLUMNS ARGUMENT...
rows() { gpuacct "${@:2}" -q -o csv --no-headers --columns "$1"; }
