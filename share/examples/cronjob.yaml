# Takes a snapshot of the cluster every five minutes, through the API, with the least rights that work.
# Copy the release's image to your registry (see install.md), and name it below. It runs as user 65532, which must be
# able to write to the volume: OpenShift sees to that; elsewhere give the pod `securityContext: {fsGroup: 65532}`.
apiVersion: v1
kind: Namespace
metadata: {name: gpuacct}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gpuacct, namespace: gpuacct}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpuacct}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices, resourceclaims, devicetaintrules], verbs: [list]}
  # collect needs only those. The rest are for quotas and for what waits, if other commands use this account.
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [list]}
  - {apiGroups: [quota.openshift.io], resources: [clusterresourcequotas], verbs: [list]}
  - {apiGroups: [kueue.x-k8s.io], resources: [clusterqueues, cohorts, localqueues, resourceflavors, workloads], verbs: [list]}
  - {apiGroups: [scheduling.run.ai, scheduling.volcano.sh], resources: [queues, podgroups], verbs: [list]}
  - {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gpuacct}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpuacct}
subjects:
  - {kind: ServiceAccount, name: gpuacct, namespace: gpuacct}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: ledger, namespace: gpuacct}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: collect, namespace: gpuacct}
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          serviceAccountName: gpuacct
          restartPolicy: Never
          containers:
            - name: gpuacct
              image: registry.example/gpuacct
              command: [gpuacct, collect, --source, kubernetes, --ledger, /data/ledger.db]
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: ledger, mountPath: /data}
          volumes:
            - {name: ledger, persistentVolumeClaim: {claimName: ledger}}
