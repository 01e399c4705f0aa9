#!/bin/bash
# A real Slurm cluster (Debian 12's 22.05 or Debian 13's 24.11) with fake GPUs, on 127.0.0.1 only. Run as root.
#
#   slurm-lab.sh up DIR [SPEC]     start it; DIR must be new, empty or a stopped lab (which is wiped)
#   slurm-lab.sh down DIR          cancel its jobs and stop its processes by recorded pid
#   slurm-lab.sh advance DIR SECS  move the lab's clock forward (the machine's clock is untouched)
#   slurm-lab.sh federate DIR      add the cluster oak, whose node oak01 has two A40s, and join both in a federation
#
# Afterwards:  export PATH=DIR/bin:$PATH     # sinfo, scontrol, sacct, ... now talk to the lab
#   LAB_USER=alice sbatch -A physics --gres=gpu:p100:2 DIR/hold.sh   # runs until released
#   slurm-lab.sh advance DIR 7200; touch DIR/release/JOBID           # a two-hour job, at once
#   sacctmgr -i rollup START END                                     # before sreport; whole hours
#
# Environment for `up`: LAB_PORT (first of 40 ports, default 26800); LAB_START (UTC time at which
# the lab's clock starts, e.g. "2025-03-31 20:00:00"; default now); LAB_WAIT (seconds per daemon, 90).
# SPEC is a shell file that may replace the variables and the populate function just below.
# Users and host names exist only inside the lab (nss_wrapper). Every parent of DIR must be
# searchable by all users, and DIR must be short (it holds Unix sockets) and free of spaces.
set -euo pipefail

CLUSTER=birch
USERS="alice bob carol dave"
GRES_TYPES=gpu,shard,mps,gpumem
# v100, a40 and t4 are left out on purpose: their jobs show only the untyped gres/gpu.
TRES=gres/gpu,gres/gpu:p100,gres/gpu:rtx,gres/gpu:a100,gres/gpu:a100_3g.20gb,gres/gpu:1g.5gb,gres/shard,gres/mps,gres/gpumem
# name, Gres= (or -), options: "sockets" binds GPUs to sockets, "off" starts no slurmd
NODES="
mixed01 gpu:p100:6,gpu:rtx:2 sockets
plain01 gpu:4
plain02 gpu:4 sockets
mig01   gpu:a100:1,gpu:a100_3g.20gb:2,gpu:1g.5gb:7
shard01 gpu:a40:2,shard:8
mps01   gpu:t4:2,mps:200
vram01  gpu:v100:4,gpumem:128G sockets
drain01 gpu:v100:4
down01  gpu:a100:8 off
cpu01   -"
PARTITIONS='
PartitionName=gpu Nodes=mixed01,plain[01-02],mig01,shard01,mps01,vram01,drain01,down01 Default=YES TRESBillingWeights="CPU=1,GRES/gpu=10"
PartitionName=debug Nodes=mixed01,cpu01'
populate() {
  sacctmgr -i add qos gpulimit GrpTRES=gres/gpu=12 MaxTRESPerUser=gres/gpu=8,gres/gpu:a100=1
  sacctmgr -i add account science GrpTRES=gres/gpu=30
  sacctmgr -i add account physics parent=science GrpTRES=gres/gpu=16,gres/gpu:p100=6 GrpTRESMins=gres/gpu=600000
  sacctmgr -i add account biology parent=science GrpTRES=gres/gpu=10
  sacctmgr -i add account teaching GrpTRES=gres/gpu=4
  sacctmgr -i add user alice account=physics,biology DefaultAccount=physics
  sacctmgr -i add user bob account=physics GrpTRES=gres/gpu=8
  sacctmgr -i add user carol account=biology qos=normal,gpulimit DefaultQOS=normal
  sacctmgr -i add user dave account=teaching
  scontrol update NodeName=drain01 State=DRAIN Reason="GPU 2 fell off the bus, ticket=4711 State=open"
  scontrol update NodeName=down01 State=DOWN Reason="power supply failed"
}

die() { echo "slurm-lab: $*" >&2; exit 1; }
await() { # await WHAT COMMAND...
  local what=$1 end=$((SECONDS + ${LAB_WAIT:-90})); shift
  until "$@" >/dev/null 2>&1; do ((SECONDS < end)) || die "timed out waiting for $what; see $DIR/log"; sleep 0.3; done
}
listening() { [ -n "$(ss -Hltn "sport = :$1")" ]; }
# A pid is ours only while its start time is the recorded one and it is not a zombie.
born() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" {print $20}'; }
alive() { [ -n "$2" ] && [ "$(born "$1")" = "$2" ]; }
start() { # start NAME COMMAND...
  local name=$1; shift
  setsid "$@" >"$DIR/log/$name.out" 2>&1 </dev/null &
  echo "$! $(born $!) $name" >>"$DIR/pids"
}
running() { local p t n; [ -f "$DIR/pids" ] && while read -r p t n; do alive "$p" "$t" && return 0; done <"$DIR/pids"; return 1; }

write_nodes() {
  local name gres opt port=$((PORT + 3)) g kind type count i n total
  : >"$DIR/etc/gres.conf"
  while read -r name gres opt; do
    [ -n "$name" ] || continue
    [ "$gres" != - ] || gres=
    echo "NodeName=$name NodeHostname=$name NodeAddr=127.0.0.1 Port=$((port++)) Sockets=2 CoresPerSocket=16 ThreadsPerCore=1 RealMemory=256000 ${gres:+Gres=$gres}" >>"$DIR/etc/slurm.conf"
    echo "127.0.0.1 $name" >>"$DIR/etc/hosts"
    mkdir -p "$DIR/spool/$name" "$DIR/dev/$name"
    n=0 total=0
    for g in ${gres//,/ }; do [ "${g%%:*}" != gpu ] || total=$((total + ${g##*:})); done
    for g in ${gres//,/ }; do
      kind=${g%%:*} count=${g##*:} type=${g#*:}; type=${type%"$count"}; type=${type%:}
      case $kind in
        gpu) for ((i = 0; i < count; i++, n++)); do
               ln -s /dev/null "$DIR/dev/$name/gpu$n"
               echo "NodeName=$name Name=gpu ${type:+Type=$type} File=$DIR/dev/$name/gpu$n" \
                 "$([ "$opt" != sockets ] || { ((2 * n < total)) && echo Cores=0-15 || echo Cores=16-31; })"
             done ;;
        shard | mps) echo "NodeName=$name Name=$kind Count=$count" ;;
        *) type=${type%no_consume}; type=${type%:}
           echo "NodeName=$name Name=$kind ${type:+Type=$type} Count=$count Flags=CountOnly" ;;
      esac >>"$DIR/etc/gres.conf"
    done
  done <<<"$NODES"
  echo "$PARTITIONS" >>"$DIR/etc/slurm.conf"
}

# Left to itself, libfaketime makes a semaphore that is named after each process's id. A killed process leaves its own
# behind, and a later job with the same id then exits at once. So all processes get the lab's. A clock with a fixed offset
# needs no lock, and the count is high so that a process which is killed while it holds the semaphore stops no other.
share_clock() {
  (umask 0
   truncate -s 4096 "/dev/shm/$SHARED"
   python3 -c 'import ctypes, os, sys; sys.exit(not ctypes.CDLL(None).sem_open(sys.argv[1].encode(), os.O_CREAT, 0o666, 1000))' "/$SHARED")
}

nodes_ready() { [ "$(sinfo -hN -t idle -o '%N %t' | grep ' idle$' | sort -u | wc -l)" -ge "$1" ]; }
no_jobs() { [ -z "$(timeout 5 "$DIR/bin/squeue" -h --states="$1" 2>/dev/null)" ]; } # no_jobs STATES

up() {
  [ "$(id -u)" = 0 ] || die "run as root"
  ! running || die "a lab is already running in $DIR"
  [ ! -e "$DIR" ] || [ -f "$DIR/.slurm-lab" ] || [ -z "$(ls -A "$DIR")" ] || die "$DIR is not empty"
  [[ $DIR =~ ^[A-Za-z0-9_./-]{1,60}$ ]] || die "DIR must be a plain path of at most 60 characters"
  # shellcheck source=/dev/null
  [ -z "${1:-}" ] || . "$1"
  command -v /usr/sbin/slurmctld >/dev/null || die "Slurm is not installed; share/scripts/test --live installs it"
  PORT=${LAB_PORT:-26800}
  local p u c uid=61000 name gres opt count=0 pass offset=0
  for ((p = PORT; p < PORT + 40; p++)); do ! listening $p || die "port $p is in use; set LAB_PORT"; done
  [ -z "${LAB_START:-}" ] || offset=$(($(date -ud "$LAB_START" +%s) - $(date +%s)))
  umask 022
  rm -rf "${DIR:?}"/{bin,etc,log,run,state,spool,dev,db,tmp,release,jobs,pids,oak}
  mkdir -p "$DIR"/{bin,etc,log,run,state,spool,dev,db,tmp,release,jobs}
  touch "$DIR/.slurm-lab"; chmod 755 "$DIR"; chmod 1777 "$DIR/jobs"
  trap '[ $? = 0 ] || down' EXIT
  printf '%+d\n' $offset >"$DIR/etc/clock"
  share_clock
  echo "127.0.0.1 head localhost" >"$DIR/etc/hosts"
  echo "root:x:0:0::/:/bin/sh" >"$DIR/etc/passwd"; echo "root:x:0:" >"$DIR/etc/group"
  for u in $USERS; do
    uid=$((uid + 1))
    echo "$u:x:$uid:$uid::$DIR/jobs:/bin/sh" >>"$DIR/etc/passwd"; echo "$u:x:$uid:" >>"$DIR/etc/group"
  done

  cat >"$DIR/bin/in-lab" <<END
#!/bin/sh
# Runs a command with the lab's configuration, users, host names and clock.
export SLURM_CONF=$DIR/etc/slurm.conf NSS_WRAPPER_HOSTNAME=head NSS_WRAPPER_HOSTS=$DIR/etc/hosts
export NSS_WRAPPER_PASSWD=$DIR/etc/passwd NSS_WRAPPER_GROUP=$DIR/etc/group
export FAKETIME_TIMESTAMP_FILE=$DIR/etc/clock FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1
export FAKETIME_SHARED="/$SHARED /$SHARED"
set -- env LD_PRELOAD="libnss_wrapper.so $(dpkg -L libfaketime | grep 'libfaketimeMT.so.1$')" "\$@"
if [ -n "\${LAB_USER:-}" ]; then
  id=\$(awk -F: -v u="\$LAB_USER" '\$1 == u {print \$3}' $DIR/etc/passwd)
  [ -n "\$id" ] || { echo "no lab user \$LAB_USER" >&2; exit 1; }
  unset LAB_USER; export SBATCH_EXPORT=ALL; cd $DIR/jobs
  exec setpriv --reuid="\$id" --regid="\$id" --clear-groups "\$@"
fi
exec "\$@"
END
  for c in sinfo scontrol squeue sacct sacctmgr sreport sshare sbatch srun scancel; do
    printf '#!/bin/sh\nexec %s/bin/in-lab /usr/bin/%s "$@"\n' "$DIR" $c >"$DIR/bin/$c"
  done
  cat >"$DIR/hold.sh" <<END
#!/bin/sh
# Holds its allocation until release/JOBID exists, then exits with the number in that file (or 0).
while [ ! -e $DIR/release/\$SLURM_JOB_ID ] && [ ! -e $DIR/release/all ]; do sleep 0.5; done
code=\$(cat $DIR/release/\$SLURM_JOB_ID 2>/dev/null); exit \${code:-0}
END
  chmod +x "$DIR"/bin/* "$DIR/hold.sh"
  export PATH=$DIR/bin:$PATH:/usr/sbin; unset LAB_USER

  pass=$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
  cat >"$DIR/etc/slurm.conf" <<END
ClusterName=$CLUSTER
SlurmctldHost=head(127.0.0.1)
SlurmctldPort=$((PORT + 2))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$DIR/run/munge.sock
StateSaveLocation=$DIR/state
SlurmdSpoolDir=$DIR/spool/%n
SlurmctldPidFile=$DIR/run/slurmctld.pid
SlurmdPidFile=$DIR/run/slurmd-%n.pid
SlurmctldLogFile=$DIR/log/slurmctld.log
SlurmdLogFile=$DIR/log/slurmd-%n.log
SlurmdParameters=config_overrides
SlurmdTimeout=0
BatchStartTimeout=65000
MinJobAge=0
KillWait=2
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=2,sched_min_interval=0
PriorityType=priority/multifactor
PriorityDecayHalfLife=0
PriorityUsageResetPeriod=NONE
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$((PORT + 1))
AccountingStoragePass=$DIR/run/munge.sock
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=$TRES
GresTypes=$GRES_TYPES
END
  echo "CgroupPlugin=cgroup/v1" >"$DIR/etc/cgroup.conf"
  write_nodes
  (umask 077
   head -c 128 /dev/urandom >"$DIR/etc/munge.key"
   # slurmdbd would make the database after a failed connection, which leaves MariaDB 11.8's client unable to read results.
   printf '%s\n' "CREATE DATABASE slurm_acct_db;" \
     "GRANT ALL ON slurm_acct_db.* TO slurm@'127.0.0.1' IDENTIFIED BY '$pass';" >"$DIR/etc/init.sql"
   cat >"$DIR/etc/slurmdbd.conf" <<END
AuthInfo=socket=$DIR/run/munge.sock
DbdHost=head
DbdAddr=127.0.0.1
DbdPort=$((PORT + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
PidFile=$DIR/run/slurmdbd.pid
LogFile=$DIR/log/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=$PORT
StorageUser=slurm
StoragePass=$pass
END
  )

  start munged munged -F -f --socket="$DIR/run/munge.sock" --key-file="$DIR/etc/munge.key" \
    --pid-file="$DIR/run/munged.pid" --seed-file="$DIR/run/munge.seed"
  # A starting MariaDB deletes the temporary tables in its tmpdir, whoever made them.
  local db=(--no-defaults --datadir="$DIR/db" --tmpdir="$DIR/tmp" --user=root --skip-name-resolve
    --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=0)
  mariadb-install-db "${db[@]}" --skip-test-db >"$DIR/log/install-db.out" 2>&1 || die "mariadb-install-db failed; see $DIR/log"
  start mariadbd mariadbd "${db[@]}" --bind-address=127.0.0.1 --port="$PORT" --socket="$DIR/run/db.sock" \
    --pid-file="$DIR/run/db.pid" --init-file="$DIR/etc/init.sql"
  await mariadb mariadb --no-defaults -S "$DIR/run/db.sock" -e 'select 1'
  start slurmdbd in-lab slurmdbd -D
  await slurmdbd listening $((PORT + 1))
  sacctmgr -i add cluster "$CLUSTER" >"$DIR/log/populate.out"
  start slurmctld in-lab slurmctld -D -i
  await slurmctld listening $((PORT + 2))
  while read -r name gres opt; do
    [[ -n $name && $opt != off ]] || continue
    start "slurmd-$name" in-lab slurmd -D -N "$name"; count=$((count + 1))
  done <<<"$NODES"
  await nodes nodes_ready $count
  populate >>"$DIR/log/populate.out"
  for ((p = PORT; p < PORT + 40; p++)); do
    [ -z "$(ss -Hltn "sport = :$p" | awk '$4 !~ /^127\.0\.0\.1:/')" ] || die "port $p is not bound to loopback"
  done
  echo "cluster $CLUSTER is up; export PATH=$DIR/bin:\$PATH"
}

federate() {
  running || die "no lab is running in $DIR"
  export PATH=$DIR/bin:$PATH:/usr/sbin
  local conf=$DIR/oak/slurm.conf port
  port=$(($(sed -n 's/^SlurmctldPort=//p' "$DIR/etc/slurm.conf") + 30))
  mkdir -p "$DIR"/oak/{state,run,log,spool/oak01}
  echo FederationParameters=fed_display >>"$DIR/etc/slurm.conf"
  sed -E "/^(NodeName|PartitionName)=/d; s/^ClusterName=.*/ClusterName=oak/; s/^SlurmctldPort=.*/SlurmctldPort=$port/
    /^(StateSaveLocation|SlurmdSpoolDir|Slurm.*File)=/s|$DIR|&/oak|" "$DIR/etc/slurm.conf" >"$conf"
  echo "NodeName=oak01 NodeAddr=127.0.0.1 Port=$((port + 1)) CPUs=8 RealMemory=64000 Gres=gpu:a40:2
PartitionName=gpu Nodes=oak01 Default=YES" >>"$conf"
  ln -s /dev/null "$DIR/oak/gpu0"; ln -s /dev/null "$DIR/oak/gpu1"
  echo "Name=gpu Type=a40 File=$DIR/oak/gpu[0-1]" >"$DIR/oak/gres.conf"
  cp "$DIR/etc/cgroup.conf" "$DIR/oak"
  echo "127.0.0.1 oak01" >>"$DIR/etc/hosts"
  { sacctmgr -i add cluster oak; sacctmgr -i add account physics cluster=oak; sacctmgr -i add user alice account=physics cluster=oak
  } >>"$DIR/log/populate.out"
  start slurmctld-oak in-lab env SLURM_CONF="$conf" slurmctld -D -i
  await "oak's slurmctld" listening "$port"
  start slurmd-oak01 in-lab env SLURM_CONF="$conf" slurmd -D -N oak01
  await oak01 sh -c 'sinfo -M oak -hN -t idle | grep oak01'
  sacctmgr -i add federation wood clusters=birch,oak >>"$DIR/log/populate.out"
  await "the federation" sh -c 'scontrol show federation | grep "oak.*Yes/Yes"'
  [ -z "$(ss -Hltn "( sport = :$port or sport = :$((port + 1)) )" | awk '$4 !~ /^127\.0\.0\.1:/')" ] || die "oak is not bound to loopback"
}

down() {
  [ -f "$DIR/pids" ] || return 0
  local p t n i
  touch "$DIR/release/all"
  if read -r p t n < <(grep ' slurmctld$' "$DIR/pids") && alive "$p" "$t"; then
    for i in $(timeout 5 "$DIR/bin/squeue" -h -o %F 2>/dev/null | sort -u); do timeout 5 "$DIR/bin/scancel" "$i" 2>/dev/null || true; done
    for ((i = 0; i < 40; i++)); do no_jobs PENDING,RUNNING,SUSPENDED,COMPLETING && break; sleep 0.5; done
  fi
  while read -r p t n; do
    alive "$p" "$t" || continue
    kill "$p" 2>/dev/null || true
    for ((i = 0; i < 100; i++)); do alive "$p" "$t" || break; sleep 0.1; done
    ! alive "$p" "$t" || kill -9 "$p" 2>/dev/null || true
  done < <(tac "$DIR/pids")
  rm -f "$DIR/pids" "/dev/shm/$SHARED" "/dev/shm/sem.$SHARED"
}

advance() {
  [[ ${1:-} =~ ^[1-9][0-9]*$ ]] || die "advance needs a number of seconds"
  running || die "no lab is running in $DIR"
  # A requeued job may start again two minutes after its processes have gone, which sacct does not wait for.
  await "jobs to end" no_jobs COMPLETING
  printf '%+d\n' $(($(cat "$DIR/etc/clock") + $1)) >"$DIR/etc/clock.new"
  chmod 644 "$DIR/etc/clock.new"; mv "$DIR/etc/clock.new" "$DIR/etc/clock"
}

case ${1:-}:${2:+dir} in
  up:dir | down:dir | advance:dir | federate:dir) DIR=$(realpath -m "$2"); SHARED=slurm-lab${DIR//\//-}; "$1" "${3:-}" ;;
  *) echo "usage: slurm-lab.sh up DIR [SPEC] | down DIR | advance DIR SECONDS | federate DIR" >&2; exit 2 ;;
esac
