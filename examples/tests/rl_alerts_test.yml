rule_files:
  - ../prometheus/rl_alerts.yml

evaluation_interval: 1m

tests:
  - name: only a large and lasting rise in denials is a jump
    interval: 1m
    input_series:
      # 1 a second for 90 minutes, then 10, over two nodes.
      - series: rl_rule_denied_total{job="redis-rl", instance="a", rule="login"}
        values: 0+30x90 3000+300x30
      - series: rl_rule_denied_total{job="redis-rl", instance="b", rule="login"}
        values: 0+30x90 3000+300x30
      - series: rl_rule_denied_total{job="redis-rl", instance="a", rule="steady"}
        values: 0+6000x120
      - series: rl_rule_denied_total{job="redis-rl", instance="a", rule="doubled"}
        values: 0+600x90 55200+1200x30
      - series: rl_rule_denied_total{job="redis-rl", instance="a", rule="trickle"}
        values: 0x90 6+6x30
      - series: rl_rule_denied_total{job="redis-rl", instance="a", rule="restarted"}
        values: 0+600x90 0+600x30
    alert_rule_test:
      - alertname: RateLimitDenialsJump
        eval_time: 93m
      - alertname: RateLimitDenialsJump
        eval_time: 100m
        exp_alerts:
          - exp_labels: { job: redis-rl, rule: login, severity: warning }
            exp_annotations:
              summary: Denials jumped to 10 a second under rule login. RL.TOP lists the keys.

  - name: a rule with no history can jump, and so can the total
    interval: 1m
    input_series:
      - series: rl_rule_denied_total{job="redis-rl", instance="a", rule="new"}
        values: _x90 0+120x30
      - series: rl_denied_total{job="redis-rl", instance="a"}
        values: 0x90 300+300x30
    alert_rule_test:
      - alertname: RateLimitDenialsJump
        eval_time: 102m
        exp_alerts:
          - exp_labels: { job: redis-rl, rule: new, severity: warning }
            exp_annotations:
              summary: Denials jumped to 2 a second under rule new. RL.TOP lists the keys.
          - exp_labels: { job: redis-rl, severity: warning }
            exp_annotations:
              summary: Denials jumped to 5 a second in total. RL.TOP lists the keys.

  - name: digests may differ during a rollout and between jobs
    interval: 1m
    input_series:
      # b follows the first change after three minutes, and misses the second.
      - series: rl_rules_digest{job="redis-rl", instance="a"}
        values: 7x9 281474976710654x9 281474976710655x20
      - series: rl_rules_digest{job="redis-rl", instance="b"}
        values: 7x12 281474976710654x27
      - series: rl_rules_digest{job="redis-rl-staging", instance="c"}
        values: 8x40
    alert_rule_test:
      - alertname: RateLimitRulesDiffer
        eval_time: 12m
      - alertname: RateLimitRulesDiffer
        eval_time: 19m
      - alertname: RateLimitRulesDiffer
        eval_time: 26m
        exp_alerts:
          - exp_labels: { job: redis-rl, severity: warning }
            exp_annotations:
              summary: Nodes of redis-rl have different rules. Compare rl_rules_digest by instance.

  - name: a node without the module is reported
    interval: 1m
    input_series:
      - series: up{job="redis-rl", instance="a"}
        values: 1x10
      - series: up{job="redis-rl", instance="b"}
        values: 1x10
      - series: up{job="other", instance="c"}
        values: 1x10
      - series: rl_rules_digest{job="redis-rl", instance="a"}
        values: 7x10
    alert_rule_test:
      - alertname: RateLimitMetricsMissing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: redis-rl, instance: b, severity: warning }
            exp_annotations:
              summary: No metrics from b. Redis, the module or the exporter is missing.

  - name: a node that may evict limits is reported
    interval: 1m
    input_series:
      - series: rl_evictable{job="redis-rl", instance="a"}
        values: 0x10
      - series: rl_evictable{job="redis-rl", instance="b"}
        values: 1x10
    alert_rule_test:
      - alertname: RateLimitsEvictable
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: redis-rl, instance: b, severity: warning }
            exp_annotations:
              summary: b may evict limits. Set maxmemory-policy to noeviction.
