import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Scanner;
import org.apache.rocketmq.acl.common.AclClientRPCHook;
import org.apache.rocketmq.acl.common.SessionCredentials;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.SendCallback;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.common.message.Message;

/** Sends a timer message for each line "ID DUE_AT_MS", and prints "sent ID" and "fired ID AT_MS". */
public class RocketTimers {
  private static final String TOPIC = "due";

  public static void main(String[] args) throws Exception {
    Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> fail(error));
    AclClientRPCHook login = new AclClientRPCHook(new SessionCredentials(args[1], args[2]));
    DefaultMQProducer producer = new DefaultMQProducer("producer", login);
    producer.setNamesrvAddr(args[0]);
    producer.setSendMsgTimeout(30_000);
    producer.start();
    producer.send(new Message(TOPIC, "first", new byte[1])); // This makes the topic.

    DefaultMQPushConsumer consumer = new DefaultMQPushConsumer("consumer", login);
    consumer.setNamesrvAddr(args[0]);
    consumer.setPollNameServerInterval(1000);
    consumer.subscribe(TOPIC, "*");
    consumer.registerMessageListener(
        (MessageListenerConcurrently)
            (messages, context) -> {
              messages.forEach(RocketTimers::report);
              return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
            });
    consumer.start();

    for (Scanner lines = new Scanner(System.in); lines.hasNext(); ) {
      send(producer, lines.next(), Long.parseLong(lines.next()));
    }
  }

  private static void report(Message message) {
    double atMs = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) / 1000.0;
    String id = new String(message.getBody(), StandardCharsets.UTF_8);
    System.out.println("first".equals(message.getTags()) ? "ready" : "fired " + id + " " + atMs);
  }

  private static void send(DefaultMQProducer producer, String id, long dueAtMs) throws Exception {
    Message message = new Message(TOPIC, id.getBytes(StandardCharsets.UTF_8));
    message.setDeliverTimeMs(dueAtMs);
    producer.send(
        message,
        new SendCallback() {
          @Override
          public void onSuccess(SendResult result) {
            System.out.println("sent " + id);
          }

          @Override
          public void onException(Throwable error) {
            fail(error);
          }
        });
  }

  private static void fail(Throwable error) {
    error.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
