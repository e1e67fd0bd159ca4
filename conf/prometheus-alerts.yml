# Example alerts. They expect the scrape job to be named "turnpike"; see docs/monitoring.md.
groups:
  - name: turnpike
    rules:
      - alert: TurnpikeUnreachable
        expr: up{job="turnpike"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "turnpiked on {{ $labels.instance }} does not answer. Forwarding may go on."

      - alert: TurnpikeNotForwarding
        expr: turnpike_dataplane_state{state!="forwarding"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The data plane on {{ $labels.instance }} is {{ $labels.state }}."

      - alert: TurnpikeRestarting
        expr: resets(turnpike_dataplane_uptime_seconds[30m]) >= 2
        labels: {severity: critical}
        annotations:
          summary: "The data plane on {{ $labels.instance }} keeps restarting, which ends sessions."

      - alert: TurnpikeLinkDown
        expr: turnpike_port_up == 0 unless turnpike_port_disabled == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Port {{ $labels.port }} on {{ $labels.instance }} has no link."

      - alert: TurnpikeSessionTableFilling
        expr: turnpike_sessions / turnpike_sessions_limit > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The session table on {{ $labels.instance }} is {{ $value | humanizePercentage }} full."
          description: "`turnpike show sessions --by source` ranks the sources."

      - alert: TurnpikeOutOfResources
        expr: >
          (rate(turnpike_drops_total{
            reason=~"table-full|nat-exhausted|new-flow-shed|queue-full|no-buffer|neighbor-table-full"
          }[2m]) > 0)
          * on (job, instance, reason) group_left (description) turnpike_drop_reason_info
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} drops packets: {{ $labels.description }}"

      - alert: TurnpikePortOverrun
        expr: rate(turnpike_port_missed_total[2m]) > 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "Port {{ $labels.port }} on {{ $labels.instance }} gets more than the cores take."

      - alert: TurnpikeCoreBusy
        expr: rate(turnpike_core_busy_seconds_total[5m]) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "CPU {{ $labels.cpu }} on {{ $labels.instance }} has little time to spare."

      - alert: TurnpikeLosingEvents
        expr: increase(turnpike_events_lost_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} loses events at the {{ $labels.place }}."

      - alert: TurnpikeNoStandby
        expr: turnpike_cluster_in_step == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The cluster of {{ $labels.instance }} has no standby that is in step."
          description: "A failover would lose sessions. `turnpike show cluster` says why."

      - alert: TurnpikeClusterPathDown
        expr: turnpike_cluster_paths_up < turnpike_cluster_paths
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not hear the other member on every path."

      - alert: TurnpikeRoleFlapping
        expr: increase(turnpike_cluster_role_changes_total[10m]) > 4
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps changing its role."
