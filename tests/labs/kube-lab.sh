#!/usr/bin/env bash
# A real Kubernetes control plane on 127.0.0.1, for live tests of gpuacct.
#
#   kube-lab.sh up DIR     start etcd, kube-apiserver, kube-controller-manager, kube-scheduler
#   kube-lab.sh down DIR   stop the processes recorded in DIR (files are left in place)
#
# Files that `up` writes:
#   DIR/kubeconfig         administrator, bearer token, embedded CA
#   DIR/kubeconfig-cert    administrator, embedded client certificate and key
#   DIR/kubeconfig-tenant  user "tenant" with no rights until you bind a role (for 403 tests)
#   DIR/server, DIR/token, DIR/pki/ca.crt   the same access for a plain HTTPS client
# DIR holds throw-away keys: keep it out of version control.
#
# There is no kubelet. Create Node objects yourself (a status given at creation is kept) and
# set pod phases with `kubectl patch pod P --subresource=status`. Quota usage, admission,
# scheduling, DRA allocation and the workload controllers are real. The node lifecycle and
# pod clean-up controllers are off, so nodes keep the conditions you give them, and a deleted
# pod that is bound to a node stays Terminating until `kubectl delete --force --grace-period=0`.
#
# LAB_PORT=N picks the ports N (API), N+1 and N+2 (etcd); the default is 16443.
# Linux only. Checked with Kubernetes 1.34.3 and etcd 3.4.16.
set -euo pipefail

die() { echo "kube-lab: $*" >&2; exit 1; }

[[ $# -eq 2 && $1 =~ ^(up|down)$ ]] || { echo "usage: $0 up|down DIR" >&2; exit 2; }
action=$1
[ "$action" = down ] || mkdir -p "$2"
[ -d "$2" ] || die "no such directory: $2"
dir=$(cd "$2" && pwd -P)

# Nothing here may fall back to an enclosing cluster, another kubeconfig or a proxy.
unset KUBECONFIG "${!KUBERNETES_@}" "${!ETCD_@}" http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY

# True while the recorded pid is still the process this lab started (pids get reused).
alive() {
  local pid cmd
  [ -s "$dir/$1.pid" ] || return 1
  pid=$(<"$dir/$1.pid")
  cmd=$(tr '\0' ' ' 2>/dev/null <"/proc/$pid/cmdline") || return 1
  [[ $cmd == *"$1 "* && $cmd == *"=$dir/"* ]]
}

down() {
  local name pid
  for name in kube-scheduler kube-controller-manager kube-apiserver etcd; do
    if alive "$name"; then
      pid=$(<"$dir/$name.pid")
      kill "$pid" 2>/dev/null || true
      for _ in {1..100}; do alive "$name" || break; sleep 0.1; done
      if alive "$name"; then kill -9 "$pid" 2>/dev/null || true; sleep 0.5; fi
    fi
    rm -f "$dir/$name.pid"
  done
}

start() {
  nohup "$@" >"$dir/$1.log" 2>&1 </dev/null &
  echo $! >"$dir/$1.pid"
}

# wait_for PROCESS COMMAND...: retry COMMAND for two minutes, giving up if PROCESS ends.
wait_for() {
  local name=$1 deadline=$((SECONDS + 120)); shift
  while sleep 0.5; do
    if ! alive "$name" || [ $SECONDS -ge $deadline ]; then
      tail -n 15 "$dir/$name.log" >&2
      die "$name did not start; see $dir/$name.log"
    fi
    "$@" >/dev/null 2>&1 && return 0
  done
}

port_used() { grep -qs "^ *[0-9]*: [0-9A-F]*:$(printf %04X "$1") " /proc/net/tcp /proc/net/tcp6; }
ports_free() { ! port_used "$1" && ! port_used $(($1 + 1)) && ! port_used $(($1 + 2)); }
kc() { kubectl --kubeconfig="$dir/kubeconfig" --cache-dir="$dir/cache" --request-timeout=10s "$@"; }
b64() { openssl base64 -A -in "$1"; }

# sign NAME SUBJECT EXTENSIONS
sign() {
  openssl req -new -newkey rsa:2048 -nodes -subj "$2" -keyout "$pki/$1.key" -out "$pki/$1.csr"
  printf '%b\n' "$3" >"$pki/$1.ext"
  openssl x509 -req -days 30 -in "$pki/$1.csr" -CA "$pki/ca.crt" -CAkey "$pki/ca.key" \
    -CAcreateserial -extfile "$pki/$1.ext" -out "$pki/$1.crt"
}

# write_config FILE USER_FIELD...
write_config() {
  local file=$1; shift
  {
    printf 'apiVersion: v1\nkind: Config\ncurrent-context: lab\n'
    printf 'clusters:\n- name: lab\n  cluster:\n    server: %s\n    certificate-authority-data: %s\n' "$server" "$(b64 "$pki/ca.crt")"
    printf 'contexts:\n- name: lab\n  context:\n    cluster: lab\n    user: lab\n'
    printf 'users:\n- name: lab\n  user:\n'
    printf '    %s\n' "$@"
  } >"$dir/$file"
}

up() {
  local tool missing='' port token tenant
  for tool in etcd kube-apiserver kube-controller-manager kube-scheduler kubectl openssl; do
    command -v "$tool" >/dev/null || missing+=" $tool"
  done
  [ -z "$missing" ] || die "not on PATH:$missing; share/scripts/test --live installs them"
  for tool in etcd kube-apiserver kube-controller-manager kube-scheduler; do
    ! alive "$tool" || die "already running in $dir; run down first"
  done
  [ ! -e "$dir/etcd-data" ] || die "$dir holds an earlier lab; remove it or name a new directory"

  port=${LAB_PORT:-16443}
  [[ $port =~ ^[1-9][0-9]{3,4}$ && $port -le 65533 ]] || die "LAB_PORT must be 1000..65533"
  ports_free "$port" || die "ports $port..$((port + 2)) are not all free; set LAB_PORT"
  server=https://127.0.0.1:$port
  local client=http://127.0.0.1:$((port + 1)) peer=http://127.0.0.1:$((port + 2))

  umask 077
  pki=$dir/pki
  mkdir -p "$pki"
  trap 'down; echo "kube-lab: up failed; logs are in $dir" >&2' EXIT
  {
    openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=kube-lab-ca -keyout "$pki/ca.key" -out "$pki/ca.crt"
    sign server /CN=kube-lab 'subjectAltName=IP:127.0.0.1\nextendedKeyUsage=serverAuth'
    sign admin /O=system:masters/CN=admin 'extendedKeyUsage=clientAuth'
    openssl genrsa -out "$pki/sa.key" 2048
  } >"$dir/openssl.log" 2>&1
  token=$(openssl rand -hex 16)
  tenant=$(openssl rand -hex 16)
  printf '%s,admin,1,system:masters\n%s,tenant,2,tenants\n' "$token" "$tenant" >"$pki/tokens.csv"
  printf '%s' "$token" >"$dir/token"
  echo "$server" >"$dir/server"
  write_config kubeconfig "token: \"$token\""
  write_config kubeconfig-tenant "token: \"$tenant\""
  write_config kubeconfig-cert "client-certificate-data: $(b64 "$pki/admin.crt")" "client-key-data: $(b64 "$pki/admin.key")"

  start etcd --name=lab --data-dir="$dir/etcd-data" \
    --listen-client-urls="$client" --advertise-client-urls="$client" \
    --listen-peer-urls="$peer" --initial-advertise-peer-urls="$peer" --initial-cluster="lab=$peer"
  wait_for etcd port_used $((port + 1))

  # ExternalDNS is an address type lab nodes do not have, so logs and exec never dial a node.
  start kube-apiserver --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port="$port" \
    --etcd-servers="$client" --endpoint-reconciler-type=none --cert-dir="$pki" \
    --tls-cert-file="$pki/server.crt" --tls-private-key-file="$pki/server.key" \
    --client-ca-file="$pki/ca.crt" --token-auth-file="$pki/tokens.csv" --authorization-mode=RBAC \
    --service-account-issuer="$server" --service-account-key-file="$pki/sa.key" \
    --service-account-signing-key-file="$pki/sa.key" --service-cluster-ip-range=198.51.100.0/24 \
    --kubelet-preferred-address-types=ExternalDNS \
    --disable-admission-plugins=TaintNodesByCondition,ServiceAccount
  wait_for kube-apiserver kc get --raw=/readyz

  start kube-controller-manager --kubeconfig="$dir/kubeconfig" --bind-address=127.0.0.1 --secure-port=0 \
    --leader-elect=false --resource-quota-sync-period=10s \
    --controllers=resourcequota-controller,statefulset-controller,deployment-controller,replicaset-controller,daemonset-controller,job-controller,cronjob-controller,namespace-controller,garbage-collector-controller,serviceaccount-controller,clusterrole-aggregation-controller,resourceclaim-controller
  start kube-scheduler --kubeconfig="$dir/kubeconfig" --bind-address=127.0.0.1 --secure-port=0 --leader-elect=false
  wait_for kube-controller-manager kc get serviceaccount default --namespace=default
  wait_for kube-scheduler true
  trap - EXIT
  echo "kube-lab: ready at $server; use --kubeconfig=$dir/kubeconfig"
}

"$action"
