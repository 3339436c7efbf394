import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Scanner;
import java.util.stream.Stream;
import javax.jms.Connection;
import javax.jms.MessageConsumer;
import javax.jms.Session;
import javax.jms.TextMessage;
import org.apache.activemq.ActiveMQConnectionFactory;

/** Drains the queues that it is asked for, as a JMS consumer. It fails on any but a text message. */
public class Reader {
  public static void main(String[] args) throws Exception {
    // The client's threads would keep a failed reader alive, and its test waiting.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, error) -> {
              error.printStackTrace();
              Runtime.getRuntime().halt(1);
            });
    for (Scanner names = new Scanner(System.in); names.hasNextLine(); System.out.println("END")) {
      Connection connection = new ActiveMQConnectionFactory(args[0]).createConnection("shop", args[1]);
      connection.start();
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      MessageConsumer consumer = session.createConsumer(session.createQueue(names.nextLine()));
      for (TextMessage message; (message = (TextMessage) consumer.receive(200)) != null; ) {
        print(
            message.getText(),
            message.getJMSCorrelationID(),
            message.getJMSType(),
            message.getStringProperty("subject"),
            String.valueOf(message.getJMSDeliveryMode()));
      }
      connection.close();
    }
  }

  private static void print(String... fields) {
    Base64.Encoder base64 = Base64.getEncoder();
    Stream<byte[]> bytes = Stream.of(fields).map(field -> field.getBytes(StandardCharsets.UTF_8));
    System.out.println(String.join(",", bytes.map(base64::encodeToString).toList()));
  }
}
