# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules".
rule_files: [../../examples/perfx-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'perfx_overhead_cpu_seconds_total{instance="costly",cpu="0"}', values: 0+0x70 }
      - { series: 'perfx_overhead_cpu_seconds_total{instance="costly",cpu="1"}', values: 0+1.8x70 }
      - { series: 'perfx_overhead_cpu_seconds_total{instance="cheap",cpu="0"}', values: 0+0.9x70 }
      - { series: 'perfx_overhead_cpu_seconds_total{instance="cheap",cpu="1"}', values: 0+0.9x70 }
      - { series: 'perfx_overhead_online_seconds_total{instance="costly"}', values: 0+120x70 }
      - { series: 'perfx_profiler_cost_seconds_total{instance="costly",comm="a",part="bpf"}', values: 0+2x70 }
      - { series: 'perfx_profiler_cost_seconds_total{instance="costly",comm="a",part="process"}', values: 0+1x70 }
      - { series: 'perfx_profiler_cost_seconds_total{instance="costly",comm="b",part="bpf"}', values: 0+2x70 }
      - { series: 'perfx_overhead_calibrated{instance="costly"}', values: 1+0x70 }
      - { series: 'perfx_overhead_calibrated{instance="cheap"}', values: 0+0x70 }
      - { series: 'perfx_watch_last_update_timestamp_seconds{instance="costly"}', values: 0+60x70 }
      - { series: 'perfx_watch_last_update_timestamp_seconds{instance="cheap"}', values: 0+0x70 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="ProfilingIsCostly",instance="costly"}', value: 1 }
          - { labels: '{alertname="ProfilerIsCostly",instance="costly"}', value: 1 }
          - { labels: '{alertname="ProfilingCostIsUncalibrated",instance="cheap"}', value: 1 }
          - { labels: '{alertname="ProfilingCostIsStale",instance="cheap"}', value: 1 }
