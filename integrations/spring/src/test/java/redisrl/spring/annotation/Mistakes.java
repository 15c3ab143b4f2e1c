package redisrl.spring.annotation;

/** Annotations that would limit nothing, or the wrong thing, if they were accepted. */
interface Mistakes {
    String RULE = "fixed 1 1h";

    /** Names a rule that Redis does not have. */
    class UnknownRule {
        @RateLimit(rule = "nonesuch")
        void handle() {
        }
    }

    /** Takes its rule from a property that is not set. */
    class UnsetProperty {
        @RateLimit(rule = "${limits.unset}")
        void handle() {
        }
    }

    /** SpEL would read the key as null. */
    class MisspeltArgument {
        @RateLimit(rule = RULE, key = "#usr")
        void handle(String user) {
        }
    }

    /** SpEL would look for a property. */
    class UnquotedConstant {
        @RateLimit(rule = RULE, key = "global")
        void handle() {
        }
    }

    /** A proxy cannot intercept it. */
    class PrivateMethod {
        @RateLimit(rule = RULE)
        private void handle() {
        }
    }

    /** A batch cannot be part of an all-or-nothing take. */
    class RepeatedWithBatch {
        @RateLimit(rule = RULE, batch = 10)
        @RateLimit(rule = RULE)
        void handle() {
        }
    }

    /** The fallback lacks the method's parameter. */
    class UnfitFallback {
        @RateLimit(rule = RULE, fallback = "instead")
        void handle(String user) {
        }

        void instead() {
        }
    }
}
