package redisrl.spring.support;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;

/** Stands between a client and Redis, and on request loses a reply. */
public final class LossyProxy implements AutoCloseable {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final AtomicReference<Loss> nextReply = new AtomicReference<>();
    private final ServerSocket listener;
    private final int serverPort;

    /** What becomes of the connection whose reply is lost. */
    public enum Loss { CLOSED, SILENT_FOR_GOOD }

    public LossyProxy(RedisServer server) throws IOException {
        serverPort = server.port();
        listener = new ServerSocket(0, 0, InetAddress.getByName(RedisServer.HOST));
        threads.submit(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Applies to the next reply that is a limiter's array. */
    public void loseNextReply(Loss loss) {
        nextReply.set(loss);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
        threads.shutdown();
    }

    private Void accept() throws IOException {
        while (true) {
            Socket client = listener.accept();
            Socket server = new Socket(RedisServer.HOST, serverPort);
            sockets.addAll(List.of(client, server));
            threads.submit(() -> client.getInputStream().transferTo(server.getOutputStream()));
            threads.submit(() -> relayReplies(server, client));
        }
    }

    private Void relayReplies(Socket server, Socket client) throws IOException {
        byte[] buffer = new byte[8192];
        try (server; client) {
            for (int read; (read = server.getInputStream().read(buffer)) > 0; ) {
                Loss loss = buffer[0] == '*' ? nextReply.getAndSet(null) : null;
                if (loss == Loss.SILENT_FOR_GOOD) {
                    server.getInputStream().transferTo(OutputStream.nullOutputStream());
                }
                if (loss != null) {
                    break;
                }
                client.getOutputStream().write(buffer, 0, read);
            }
        }
        return null;
    }
}
