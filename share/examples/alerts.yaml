# Prometheus alert rules for the metrics of `gpuacct dashboard --listen` and `gpuacct inventory -o prometheus`.
# The rules on counts are silent while gpuacct_complete is 0, because the counts may then be old or partial.
groups:
  - name: gpuacct
    rules:
      - alert: GpuacctSourceDown
        expr: gpuacct_source_up == 0
        for: 10m
        annotations:
          summary: "gpuacct cannot read {{ $labels.source }}"
      - alert: GpuacctIncomplete
        expr: gpuacct_complete == 0
        for: 30m
        annotations:
          summary: "A source is down or a count is missing; 'gpuacct inventory' says which"
      - alert: GpuacctStale
        expr: time() - gpuacct_snapshot_timestamp_seconds > 5400
        annotations:
          summary: "gpuacct's counts of the GPUs are over 90 minutes old"
      - alert: GpusUnavailable
        expr: sum by (cluster, node) (gpuacct_gpus_unavailable and on (job, instance) gpuacct_complete == 1) >= 1
        for: 1h
        annotations:
          summary: "{{ $value }} GPUs of {{ $labels.node }} are down, drained or stranded"
      - alert: GpusUnsold
        expr: >
          sum by (cluster, product) (gpuacct_gpus_free and on (job, instance) gpuacct_complete == 1)
          / sum by (cluster, product) (gpuacct_gpus) > 0.5
        for: 6h
        annotations:
          summary: "{{ $value | humanizePercentage }} of the {{ $labels.product }} in {{ $labels.cluster }} are unsold"
