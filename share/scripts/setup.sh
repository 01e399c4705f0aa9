# shellcheck shell=bash
# Shared by the scripts in this folder: the packages that each needs, and the build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${GPUACCT_BUILD_DIR:-$root/build}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gpuacct
cmake_options=()

# shellcheck disable=SC2034 # The scripts that source this file use them.
{
  build_packages=(g++ make cmake tzdata libcli11-dev libfmt-dev nlohmann-json3-dev libsimdjson-dev libyaml-cpp-dev
    libcctz-dev zlib1g-dev libcurl4-openssl-dev libsqlite3-dev libxxhash-dev libcpp-httplib-dev pkg-config
    libkainjow-mustache-dev libutf8proc-dev libyaml-dev)
  test_packages=(catch2 librapidcheck-dev python3 jq gzip bsdutils sqlite3 openssl zsh man-db curl)
  live_packages=(prometheus victoria-metrics slurmctld slurmd slurm-client slurmdbd munge mariadb-server-core
    mariadb-client-core libnss-wrapper libfaketime iproute2 tmux chromium chromium-driver fonts-dejavu-core dpkg-dev
    file git ccache python3-openstackclient python3-osc-placement hledger python3-aiosmtpd poppler-utils)
  release_packages=(debootstrap debian-archive-keyring rpm umoci file libcurl4 libsqlite3-0 binutils)
  sanitizer_packages=(clang-19 libclang-rt-19-dev)
  lint_packages=(git clang-format-19 clang-tidy-19 shellcheck mypy node-typescript)
}

say() { echo "${0##*/}: $*" >&2; }

missing_packages() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] || echo "$package"
  done
}

# Installs those of the Debian packages named that are missing.
need_packages() {
  local missing as_root=()
  if ! command -v apt-get >/dev/null; then
    say "this system has no apt-get; it needs its own equivalents of: $*"
    return
  fi
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "run this as root first: apt-get install ${missing[*]}"
      say "without root, share/scripts/demo and share/scripts/test can build with micromamba, if it is on your PATH"
      exit 1
    fi
    as_root=(sudo)
  fi
  say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  "${apt[@]}" update >&2
  # The tests start servers of their own, so the packages' system-wide ones are kept from starting.
  local policy=/usr/sbin/policy-rc.d made='' status=0
  if [[ ! -e $policy ]]; then
    made=$policy
    printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" install -m 755 /dev/stdin "$made"
  fi
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 || status=$?
  [[ -z $made ]] || "${as_root[@]}" rm "$made"
  return "$status"
}

# from_conda create|install PREFIX PACKAGE...
from_conda() {
  if ! command -v micromamba >/dev/null; then
    say "this needs micromamba, to install from conda-forge: ${*:3}"
    exit 1
  fi
  say "installing with micromamba into $2: ${*:3}"
  micromamba "$1" --quiet --yes --prefix "$2" --override-channels --channel conda-forge "${@:3}" >&2
}

# Debian has no Kubernetes servers and no oc, so they come from conda-forge, into the user's cache. Puts them on PATH.
need_kubernetes() {
  [[ -x $cache/kubernetes/bin/kube-apiserver ]] || from_conda create "$cache/kubernetes" kubernetes-server kubernetes-client etcd
  [[ -x $cache/openshift/bin/oc ]] || from_conda create "$cache/openshift" openshift-cli
  # Under its own name it would be preferred to kubectl in every test.
  ln -sf "$cache/openshift/bin/oc" "$cache/kubernetes/bin/real-oc"
  PATH=$cache/kubernetes/bin:$PATH
}

# shellcheck source=share/scripts/portable.sh
source "$root/share/scripts/portable.sh"

# Whether to build with micromamba rather than the system's packages. A build folder keeps the way that it began with.
builds_portably() {
  if [[ -f $build/CMakeCache.txt ]]; then
    grep -q '^GPUACCT_PORTABLE:[A-Z]*=.' "$build/CMakeCache.txt"
  else
    command -v micromamba >/dev/null && [[ -n $(missing_packages "${build_packages[@]}") ]] &&
      { ((EUID != 0)) || ! command -v apt-get >/dev/null; }
  fi
}

# build_target TARGET [CMAKE_OPTION...]
build_target() {
  if command -v ccache >/dev/null; then # Then every checkout shares the objects, as the test of a clone does.
    CCACHE_DIR=$(ccache --get-config cache_dir)
    export CCACHE_DIR CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CMAKE_CXX_COMPILER_LAUNCHER=ccache
    export CCACHE_SLOPPINESS=locale,pch_defines,time_macros # The last two let it work with a precompiled header.
  fi
  cmake -S "$root" -B "$build" --log-level=WARNING "${cmake_options[@]}" "${@:2}" >&2
  cmake --build "$build" --target "$1" --parallel "$(nproc)" >&2
}
