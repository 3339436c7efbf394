import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Scanner;
import java.util.stream.Stream;
import org.apache.rocketmq.acl.common.AclClientRPCHook;
import org.apache.rocketmq.acl.common.SessionCredentials;
import org.apache.rocketmq.client.consumer.DefaultMQPullConsumer;
import org.apache.rocketmq.client.consumer.PullResult;
import org.apache.rocketmq.client.consumer.PullStatus;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.common.message.MessageQueue;

/** Prints all that is in the topics that it is asked for. */
@SuppressWarnings("deprecation") // Only this consumer reads from an offset, and keeps no state.
public class Reader {
  private static final PrintStream OUT = System.out;

  public static void main(String[] args) throws Exception {
    // The client's threads would keep a failed reader alive, and its test waiting.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, error) -> {
              error.printStackTrace();
              Runtime.getRuntime().halt(1);
            });
    System.setOut(System.err); // Its libraries log there.
    AclClientRPCHook login = new AclClientRPCHook(new SessionCredentials("lapse-shop", args[1]));
    DefaultMQPullConsumer consumer = new DefaultMQPullConsumer("reader", login);
    consumer.setNamesrvAddr(args[0]);
    consumer.start();
    for (Scanner names = new Scanner(System.in); names.hasNextLine(); OUT.println("END")) {
      try {
        for (MessageQueue queue : consumer.fetchSubscribeMessageQueues(names.nextLine())) {
          printAll(consumer, queue);
        }
      } catch (MQClientException notRegisteredYet) {
        notRegisteredYet.printStackTrace();
      }
    }
  }

  private static void printAll(DefaultMQPullConsumer consumer, MessageQueue queue)
      throws Exception {
    PullResult page = consumer.pull(queue, "*", 0, 32);
    while (page.getPullStatus() == PullStatus.FOUND) {
      for (MessageExt message : page.getMsgFoundList()) {
        Stream<String> fields =
            Stream.of(
                new String(message.getBody(), StandardCharsets.UTF_8),
                message.getKeys(),
                message.getTags(),
                message.getUserProperty("id"));
        Stream<byte[]> bytes = fields.map(field -> field.getBytes(StandardCharsets.UTF_8));
        OUT.println(String.join(",", bytes.map(Base64.getEncoder()::encodeToString).toList()));
      }
      page = consumer.pull(queue, "*", page.getNextBeginOffset(), 32);
    }
  }
}
