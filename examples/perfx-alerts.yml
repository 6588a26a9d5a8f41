# SPDX-License-Identifier: GPL-2.0
# Alerts on what "perfx watch --prometheus" exports. List this file under rule_files.
groups:
  - name: perfx
    rules:
      - alert: ProfilingIsCostly
        expr: max without (cpu) (rate(perfx_overhead_cpu_seconds_total[5m])) > 0.02
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Profiling takes {{ $value | humanizePercentage }} of a CPU on {{ $labels.instance }}
          description: perfx_overhead_profiler_seconds_total, or "perfx watch" there, shows who.

      - alert: ProfilerIsCostly
        expr: >-
          sum without (part) (rate(perfx_profiler_cost_seconds_total[5m]))
          / ignoring (owner, comm) group_left rate(perfx_overhead_online_seconds_total[5m]) > 0.02
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.instance }}, {{ $labels.comm }} takes {{ $value | humanizePercentage }} of all CPUs

      - alert: ProfilingCostIsUncalibrated
        expr: perfx_overhead_calibrated == 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: The cost on {{ $labels.instance }} is a lower bound; run "perfx calibrate" there

      - alert: ProfilingCostIsStale
        expr: time() - perfx_watch_last_update_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: perfx watch has stopped on {{ $labels.instance }}
