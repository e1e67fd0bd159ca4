# Cases for `promtool test rules`, which test_metrics.py runs.
rule_files: [../../conf/prometheus-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'turnpike_dataplane_state{instance="fw",state="forwarding"}', values: 1 1 0x8}
      - {series: 'turnpike_dataplane_state{instance="fw",state="frozen"}', values: 0 0 1x8}
      - {series: 'turnpike_sessions{instance="fw"}', values: 90x10}
      - {series: 'turnpike_sessions_limit{instance="fw"}', values: 100x10}
      - {series: 'turnpike_sessions{instance="down"}', values: 0x10}
      - {series: 'turnpike_sessions_limit{instance="down"}', values: 0x10}
      - {series: 'turnpike_drops_total{instance="fw",reason="policy-deny"}', values: 0+9x10}
      - {series: 'turnpike_drops_total{instance="fw",reason="no-buffer"}', values: 5x10}
      - {series: 'turnpike_drops_total{instance="fw",reason="table-full"}', values: 0+9x10}
      - series: 'turnpike_drop_reason_info{instance="fw",reason="no-buffer",description="None."}'
        values: 1x10
      - series: 'turnpike_drop_reason_info{instance="fw",reason="table-full",description="Full."}'
        values: 1x10
      - {series: 'turnpike_port_up{instance="fw",port="cut"}', values: 0x10}
      - {series: 'turnpike_port_disabled{instance="fw",port="cut"}', values: 0x10}
      - {series: 'turnpike_port_up{instance="fw",port="spare"}', values: 0x10}
      - {series: 'turnpike_port_disabled{instance="fw",port="spare"}', values: 1x10}
    alert_rule_test:
      - eval_time: 2m
        alertname: TurnpikeLinkDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: fw, port: cut}
            exp_annotations: {summary: Port cut on fw has no link.}
      - {eval_time: 1m, alertname: TurnpikeNotForwarding, exp_alerts: []}
      - eval_time: 4m
        alertname: TurnpikeNotForwarding
        exp_alerts:
          - exp_labels: {severity: critical, instance: fw, state: frozen}
            exp_annotations: {summary: The data plane on fw is frozen.}
      - eval_time: 6m
        alertname: TurnpikeSessionTableFilling
        exp_alerts:
          - exp_labels: {severity: warning, instance: fw}
            exp_annotations:
              summary: The session table on fw is 90% full.
              description: "`turnpike show sessions --by source` ranks the sources."
      - eval_time: 6m
        alertname: TurnpikeOutOfResources
        exp_alerts:
          - exp_labels: {severity: critical, instance: fw, reason: table-full, description: Full.}
            exp_annotations: {summary: "fw drops packets: Full."}
  - interval: 1m
    input_series:
      - {series: 'turnpike_cluster_in_step{instance="a"}', values: 1 0 1 0x7}
      - {series: 'turnpike_cluster_paths{instance="a"}', values: 2x10}
      - {series: 'turnpike_cluster_paths_up{instance="a"}', values: 2 2 2 1x7}
      - {series: 'turnpike_cluster_role_changes_total{instance="a"}', values: 1 1 2 2 9x6}
    alert_rule_test:
      - {eval_time: 3m, alertname: TurnpikeNoStandby, exp_alerts: []}
      - {eval_time: 2m, alertname: TurnpikeClusterPathDown, exp_alerts: []}
      - {eval_time: 3m, alertname: TurnpikeRoleFlapping, exp_alerts: []}
      - eval_time: 6m
        alertname: TurnpikeNoStandby
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: The cluster of a has no standby that is in step.
              description: "A failover would lose sessions. `turnpike show cluster` says why."
      - eval_time: 6m
        alertname: TurnpikeClusterPathDown
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a does not hear the other member on every path.}
      - eval_time: 6m
        alertname: TurnpikeRoleFlapping
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a keeps changing its role.}
