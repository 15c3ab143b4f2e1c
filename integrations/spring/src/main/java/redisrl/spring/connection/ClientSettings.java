package redisrl.spring.connection;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.List;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/** The application's addresses, credentials, TLS and threads, for a client that sends nothing twice. */
final class ClientSettings {
    private static final RedisCredentialsProviderFactory CONFIGURED_CREDENTIALS =
            new RedisCredentialsProviderFactory() { };

    private final LettuceConnectionFactory factory;
    private final LettuceClientConfiguration client;
    private final RedisConfiguration deployment;
    private final RedisCredentialsProviderFactory credentials;
    private final Duration connectTimeout;

    ClientSettings(LettuceConnectionFactory factory, Duration connectTimeout) {
        this.factory = factory;
        this.connectTimeout = connectTimeout;
        client = factory.getClientConfiguration();
        // No getter returns a list of primary and replicas.
        deployment = (RedisConfiguration) new DirectFieldAccessor(factory).getPropertyValue("configuration");
        credentials = client.getRedisCredentialsProviderFactory().orElse(CONFIGURED_CREDENTIALS);
    }

    RedisConfiguration deployment() {
        return deployment;
    }

    /** A connection that reconnects by itself resends what got no reply, and Redis would count that twice. */
    ClientOptions options() {
        ClientOptions theirs = client.getClientOptions().orElseGet(ClientOptions::create);
        return theirs.mutate()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(theirs.getSocketOptions().mutate().connectTimeout(connectTimeout).build())
                .build();
    }

    RedisClient newClient() {
        RedisClient own = client.getClientResources().map(RedisClient::create).orElseGet(RedisClient::create);
        own.setOptions(options());
        return own;
    }

    RedisClusterClient newClusterClient(List<RedisURI> seeds) {
        return client.getClientResources().map(shared -> RedisClusterClient.create(shared, seeds))
                .orElseGet(() -> RedisClusterClient.create(seeds));
    }

    RedisURI onlyUri() {
        return deployment instanceof RedisSocketConfiguration socket
                ? ofDataNode(RedisURI.Builder.socket(socket.getSocket()))
                : uriOf(factory.getHostName(), factory.getPort());
    }

    RedisURI uriOf(String host, int port) {
        return ofDataNode(address(host, port));
    }

    RedisURI uriOfSentinel(RedisNode node) {
        return finish(address(node.getHost(), node.getPort()),
                credentials.createSentinelCredentialsProvider((RedisSentinelConfiguration) deployment));
    }

    private RedisURI.Builder address(String host, int port) {
        return RedisURI.Builder.redis(host, port)
                .withSsl(client.isUseSsl()).withVerifyPeer(client.getVerifyMode()).withStartTls(client.isStartTls());
    }

    private RedisURI ofDataNode(RedisURI.Builder uri) {
        return finish(uri.withDatabase(factory.getDatabase()), credentials.createCredentialsProvider(deployment));
    }

    private RedisURI finish(RedisURI.Builder uri, RedisCredentialsProvider login) {
        client.getClientName().ifPresent(uri::withClientName);
        if (login != null) {
            uri.withAuthentication(login);
        }
        return uri.withTimeout(connectTimeout).build();
    }
}
