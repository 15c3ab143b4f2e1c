package redisrl.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import redisrl.spring.support.Edge;
import redisrl.spring.support.Patience;
import redisrl.spring.support.RedisServer;

/** In an application that has no Spring web classes at all. */
@Tag("plain")
class AnyBeanTest {
    private static final String ONCE = "fixed 1 1h";

    @AutoClose
    private static final RedisServer REDIS = RedisServer.withModule();
    @AutoClose
    private static final Edge APP = new Edge(List.of(Mailer.class, Clients.class), REDIS.settings());

    private final Mailer mailer = APP.bean(Mailer.class);

    @EnableAsync
    @EnableScheduling
    static class Mailer {
        private final AtomicInteger polls = new AtomicInteger();

        @RateLimit(rule = ONCE, key = "#to")
        String send(String to) {
            return "sent";
        }

        @RateLimit(rule = "fixed 2 1h")
        Mono<String> sendLazily() {
            return Mono.just("sent");
        }

        @RateLimit(rule = ONCE, key = "#to")
        CompletableFuture<String> sendSoon(String to) {
            return CompletableFuture.completedFuture("sent");
        }

        @Async
        @RateLimit(rule = "leaky 2 1/h")
        CompletableFuture<String> sendInTurn() {
            return CompletableFuture.completedFuture("sent");
        }

        @Scheduled(fixedDelay = 20)
        @RateLimit(rule = "fixed 3 1h", fallback = "skip")
        void poll() {
            polls.incrementAndGet();
        }

        @RateLimit(rule = ONCE, fallback = "queue")
        String sendOrQueue(String to) {
            return "sent";
        }

        @RateLimit(rule = ONCE, fallback = "none")
        Flux<String> inbox() {
            return Flux.just("mail");
        }

        @RateLimit(rule = "concurrent 1")
        String alone(Callable<String> work) throws Exception {
            return work.call();
        }

        @RateLimit(rule = "concurrent 1")
        Flux<String> streamAlone(Flux<String> work) {
            return work;
        }

        @RateLimit(rule = "concurrent 1")
        CompletableFuture<String> awaitAlone(CompletableFuture<String> work) {
            return work;
        }

        int polls() {
            return polls.get();
        }

        private void skip() {
        }

        private String queue(String to, RateLimitExceededException denial) {
            return "queued for " + to + " by " + denial.getRule();
        }

        private Flux<String> none() {
            return Flux.just("later");
        }
    }

    /** Like a declared HTTP client or a repository, it has no class of the application's. */
    public interface Weather {
        @RateLimit(rule = ONCE, fallback = "guess")
        String today();

        default String guess() {
            return "rain";
        }
    }

    static class Clients {
        @Bean
        Weather weather() {
            return (Weather) new ProxyFactory(Weather.class, (MethodInterceptor) call -> call.getMethod().isDefault()
                    ? InvocationHandler.invokeDefault(((ProxyMethodInvocation) call).getProxy(), call.getMethod())
                    : "sun").getProxy();
        }
    }

    @Test
    void aDenialIsThrown() {
        assertThat(mailer.send("ada")).isEqualTo("sent");
        assertThat(mailer.send("bob")).isEqualTo("sent");

        assertThatThrownBy(() -> mailer.send("ada")).isInstanceOfSatisfying(RateLimitExceededException.class,
                denial -> assertThat(denial.getDecision().waitMs()).isBetween(3_000_000L, 3_600_000L));
    }

    @Test
    void aMonoTakesForEachSubscriptionAndNotBefore() {
        mailer.sendLazily();
        Mono<String> send = mailer.sendLazily().onErrorReturn(RateLimitExceededException.class, "denied");

        assertThat(send.repeat(2).collectList().block()).containsExactly("sent", "sent", "denied");
    }

    @Test
    void aFutureFailsAlsoOnAThreadThatMustNotBlock() {
        assertThat(mailer.sendSoon("ada").join()).isEqualTo("sent");
        assertThat(mailer.sendSoon("ada")).isCompletedExceptionally();

        assertThat(Mono.fromFuture(() -> mailer.sendSoon("bob")).subscribeOn(Schedulers.parallel())
                .onErrorReturn(RateLimitExceededException.class, "denied").repeat(1).collectList().block())
                .containsExactly("sent", "denied");
    }

    @Test
    void anAsyncMethodWaitsOnItsOwnThread() {
        assertThat(mailer.sendInTurn().join()).isEqualTo("sent");

        assertThat(mailer.sendInTurn()).isNotDone();
    }

    @Test
    void aScheduledMethodIsLimited() {
        Patience.until(() -> APP.counted("route", "Mailer.poll", "outcome", "denied") > 0);

        assertThat(mailer.polls()).isEqualTo(3);
    }

    @Test
    void aFallbackAnswersInstead() {
        assertThat(List.of(mailer.sendOrQueue("ada"), mailer.sendOrQueue("bob")))
                .containsExactly("sent", "queued for bob by " + ONCE);
        assertThat(mailer.inbox().repeat(1).collectList().block()).containsExactly("mail", "later");
    }

    @Test
    void aBeanMadeFromAnInterfaceIsLimitedUnderThatName() {
        Weather weather = APP.bean(Weather.class);

        assertThat(List.of(weather.today(), weather.today())).containsExactly("sun", "rain");
        assertThat(REDIS.keys()).anyMatch(key -> key.contains("Weather.today"));
    }

    @Test
    void aPlaceIsFreedOnReturnAndOnACheckedException() throws Exception {
        assertThatThrownBy(() -> mailer.alone(() -> mailer.alone(() -> "inner")))
                .isInstanceOf(RateLimitExceededException.class);
        assertThatThrownBy(() -> mailer.alone(() -> Files.readString(Path.of("missing"))))
                .isInstanceOf(IOException.class);

        assertThat(List.of(mailer.alone(() -> "a"), mailer.alone(() -> "b"))).containsExactly("a", "b");
    }

    @Test
    void aStreamHoldsItsPlaceUntilItIsCancelled() {
        CountDownLatch running = new CountDownLatch(1);
        Disposable stream = mailer.streamAlone(Flux.<String>never().doOnRequest(n -> running.countDown())).subscribe();
        Patience.until(() -> running.getCount() == 0);
        Flux<String> another = mailer.streamAlone(Flux.just("mail"));
        assertThatThrownBy(another::blockLast).isInstanceOf(RateLimitExceededException.class);

        stream.dispose();

        assertThat(another.repeat(1).collectList().block()).containsExactly("mail", "mail");
    }

    @Test
    void aFutureHoldsItsPlaceUntilItCompletesOrIsCancelled() {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> first = mailer.awaitAlone(work);
        assertThat(mailer.awaitAlone(work)).isCompletedExceptionally();
        work.complete("done");
        assertThat(first.join()).isEqualTo("done");

        CompletableFuture<String> unwanted = new CompletableFuture<>();
        mailer.awaitAlone(unwanted).cancel(true);

        assertThat(unwanted).isCancelled();
        assertThat(mailer.awaitAlone(work).join()).isEqualTo("done");
    }
}
