package redisrl.spring.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.AclSetuserArgs;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import redisrl.spring.limiter.Claim;
import redisrl.spring.support.Edge;
import redisrl.spring.support.OneServerTest;
import redisrl.spring.support.Patience;
import redisrl.spring.support.Programs;
import redisrl.spring.support.RedisServer;

/** The starter's own client must reach Redis wherever the application's does. */
class ClientSettingsTest extends OneServerTest {
    private final Claim claim = Edge.claim("fixed 5 1h", "alice");

    @Test
    void aUrlGivesUserPasswordAndDatabase() {
        redis.admin().aclSetuser("app", new AclSetuserArgs().on().addPassword("secret").allKeys().allCommands());
        startEdge("spring.data.redis.url=redis://app:secret@" + redis.address() + "/3",
                "spring.data.redis.client-name=shop").decide(claim);

        assertThat(redis.admin().clientList()).containsPattern("name=shop .*db=3 .*cmd=rl.take user=app");
    }

    @Test
    void tlsUsesTheApplicationsBundleAndRefusesAStranger(@TempDir Path directory) {
        String key = directory.resolve("key.pem").toString();
        String certificate = directory.resolve("certificate.pem").toString();
        Programs.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate,
                "-subj", "/CN=redis", "-addext", "subjectAltName=IP:" + RedisServer.HOST);
        String port = Integer.toString(RedisServer.freePort());
        redis.admin().configSet(Map.of("tls-key-file", key, "tls-cert-file", certificate, "tls-auth-clients", "no",
                "tls-port", port));

        assertThat(startEdge("spring.data.redis.port=" + port, "spring.data.redis.ssl.bundle=redis",
                "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + certificate).isDecidedByRedis(claim))
                .isTrue();
        assertThatThrownBy(() -> startEdge("spring.data.redis.port=" + port, "spring.data.redis.ssl.enabled=true"))
                .hasMessageContaining("certification path");
    }

    @Test
    void aListOfPrimaryAndReplicasLeadsToThePrimary() {
        try (RedisServer replica = RedisServer.withModule("--replicaof", RedisServer.HOST, "" + redis.port())) {
            assertReaches(new RedisStaticMasterReplicaConfiguration(RedisServer.HOST, replica.port())
                    .node(RedisServer.HOST, redis.port()));
        }
    }

    private void assertReaches(RedisConfiguration deployment) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(deployment);
        factory.start();
        try (RedisLink link = new RedisLink(factory, Patience.LIMIT)) {
            // The link must not live on threads that the factory owns.
            factory.stop();
            assertThat(link.send(new Call("RL.TAKE", List.of("k", "fixed 5 1h")), Patience.LIMIT).block())
                    .startsWith(1L, 5L, 4L);
        } finally {
            factory.destroy();
        }
    }
}
