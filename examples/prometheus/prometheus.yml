global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - rl_alerts.yml

scrape_configs:
  # One job for each set of nodes that should have the same rules.
  - job_name: redis-rl
    metrics_path: /scrape
    static_configs:
      # Every Redis node, replicas included.
      - targets: ["127.0.0.1:6390"]

    # Ask the exporter about each node, and keep the node's address as the instance.
    relabel_configs:
      - source_labels: [__address__]
        target_label: __param_target
      - source_labels: [__address__]
        target_label: instance
      - target_label: __address__
        replacement: 127.0.0.1:9121

    # redis_script_values{key="rl_rule_denied_total/login"} becomes
    # rl_rule_denied_total{rule="login"}.
    metric_relabel_configs:
      - source_labels: [__name__, key]
        regex: redis_script_values;rl_rule_\w+/(.+)
        target_label: rule
      - source_labels: [__name__, key]
        regex: redis_script_values;rl_algorithm_\w+/(.+)
        target_label: algorithm
      - source_labels: [__name__, key]
        regex: redis_script_values;(rl_\w+)(/.+)?
        target_label: __name__
      - source_labels: [__name__]
        regex: rl_.+
        target_label: key
        replacement: ""
      # Newer exporters add the script's file name.
      - source_labels: [__name__]
        regex: rl_.+
        target_label: filename
        replacement: ""
