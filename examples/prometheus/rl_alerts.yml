groups:
  - name: redis-rl
    rules:
      # The series without a rule label is the total, which covers inline rules too.
      - record: job_rule:rl_denied:rate5m
        expr: |
          sum by (job, rule) (rate(rl_rule_denied_total[5m]))
          or
          sum by (job) (rate(rl_denied_total[5m]))

      # "unless" keeps a rule that has no history. The offset keeps the jump out of its own baseline.
      - alert: RateLimitDenialsJump
        expr: |
          job_rule:rl_denied:rate5m > 1
          unless
          job_rule:rl_denied:rate5m <= 3 * avg_over_time(job_rule:rl_denied:rate5m[1h] offset 15m)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            Denials jumped to {{ $value | humanize }} a second
            {{ with $labels.rule }}under rule {{ . }}{{ else }}in total{{ end }}.
            RL.TOP lists the keys.

      # The delay leaves time to apply a change to every node.
      - alert: RateLimitRulesDiffer
        expr: max by (job) (rl_rules_digest) != min by (job) (rl_rules_digest)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Nodes of {{ $labels.job }} have different rules. Compare rl_rules_digest by instance.

      - alert: RateLimitsEvictable
        expr: rl_evictable == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} may evict limits. Set maxmemory-policy to noeviction."

      # A node that reports nothing could trigger no alert above.
      - alert: RateLimitMetricsMissing
        expr: up{job=~"redis-rl.*"} unless on (job, instance) rl_rules_digest
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No metrics from {{ $labels.instance }}. Redis, the module or the exporter is missing.
