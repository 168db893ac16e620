package handoff;

import static handoff.HandoffKit.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.databind.JsonNode;
import handoff.HandoffKit.Build;
import handoff.HandoffKit.Built;
import handoff.HandoffKit.Hello;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.ProxySelector;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(120)
class ServeTest {
  private static final Hello HELLO = new Hello("toy").kinds("agent").providers("gemini");

  @Test
  void helloHasWhatWasDeclaredAndEachJarsVersion() throws Exception {
    Hello hello = new Hello("toy").packages(JsonNode.class, ServeTest.class).kinds("agent").providers("gemini").exact();
    assertEquals(json("""
        {"protocol": 1, "language": "java", "name": "toy", "kinds": ["agent"], "providers": ["gemini"], "features": [],
         "exact": [], "packages": {"jackson-databind": "%s", "handoff": "unreleased"}}""".formatted(JSON.version())),
        answers(hello, null, "hello").get(0).get("result"));
  }

  @Test
  void buildGivesItsFactsAndTextIsTheOutput() throws Exception {
    Build build = team -> new Built(turn -> "half \ud83d").edges(List.of(List.of("a", "b"))).keepsTurn(List.of("b"));
    List<JsonNode> answers = answers(HELLO, build, "build", "run");
    assertEquals(json("{\"edges\": [[\"a\", \"b\"]], \"keeps_turn\": [\"b\"]}"), answers.get(0).get("result"));
    assertEquals("half \ud83d", answers.get(1).at("/result/output").asText());
  }

  @Test
  void turnHasOnlyTheObservationsOfItsOwnTeam() throws Exception {
    HandoffKit.observe("stale", 0);
    Build build = team -> new Built(turn -> {
      HandoffKit.observe("hook", Map.of("agent", "a"));
      return Map.of("output", "done");
    });
    assertEquals(
        json("{\"output\": \"done\", \"observations\": [{\"name\": \"hook\", \"value\": {\"agent\": \"a\"}}]}"),
        answers(HELLO, build, "build", "run").get(1).get("result"));
  }

  @Test
  void failedTurnGivesItsObservations() throws Exception {
    Build build = team -> new Built(turn -> {
      HandoffKit.observe("hook", 1);
      throw new IllegalStateException("the model failed");
    });
    assertEquals(
        json("{\"kind\": \"failed\", \"observations\": [{\"name\": \"hook\", \"value\": 1}]}"),
        answers(HELLO, build, "build", "run").get(1).at("/error/data"));
  }

  @Test
  void cancelIsAnsweredWhileTheTurnRuns() throws Exception {
    CountDownLatch cancelled = new CountDownLatch(1);
    Build build = team -> new Built(turn -> {
      cancelled.await();
      throw new InterruptedException("stopped");
    }).cancel(params -> cancelled.countDown());
    List<JsonNode> answers = answers(HELLO, build, "build", "run", "cancel");
    assertEquals("InterruptedException: stopped", answers.get(1).at("/error/message").asText());
    assertEquals(json("{}"), answers.get(2).get("result"));
  }

  static Stream<Arguments> errors() {
    return Stream.of(
        arguments(new IllegalStateException(), "invalid", "failed"),
        arguments(new UnsupportedOperationException(), "invalid", "failed"),
        arguments(new RuntimeException(new StackOverflowError()), "invalid", "failed"),
        arguments(new HandoffKit.Invalid(""), "invalid", "invalid"),
        arguments(new HandoffKit.Unsupported(""), "unsupported", "unsupported"),
        arguments(new HandoffKit.Broken(""), "broken", "broken"),
        arguments(new RuntimeException(new NoClassDefFoundError()), "broken", "broken"));
  }

  @ParameterizedTest
  @MethodSource("errors")
  void errorHasItsKind(Exception error, String fromBuild, String fromRun) throws Exception {
    Build refuses = team -> {
      throw error;
    };
    Build fails = team -> new Built(turn -> {
      throw error;
    });
    assertEquals(fromBuild, kindOf(answers(HELLO, refuses, "build").get(0)));
    assertEquals(fromRun, kindOf(answers(HELLO, fails, "build", "run").get(1)));
  }

  @Test
  void wrappedErrorNamesItsInnermostCause() throws Exception {
    Build refuses = team -> {
      throw new IllegalStateException("outer", new RuntimeException(new IOException("inner")));
    };
    assertEquals("IllegalStateException: outer\nCaused by: java.io.IOException: inner",
        answers(HELLO, refuses, "build").get(0).at("/error/message").asText());
  }

  @Test
  void missingHandlersAreToldApart() throws Exception {
    List<JsonNode> answers = answers(HELLO, team -> new Built(turn -> ""), "run", "build", "resume", "neutralize");
    assertEquals(List.of("failed", "", "broken", "unsupported"), answers.stream().map(ServeTest::kindOf).toList());
  }

  @Test
  void neutralizeGetsTheMessages() throws Exception {
    Hello hello = new Hello("toy").neutralize(messages -> List.of(messages.size()));
    assertEquals(json("{\"messages\": [0]}"), answers(hello, null, "neutralize").get(0).get("result"));
  }

  @Test
  void processIsGuardedKeepsItsOutputCleanAndEndsWithItsInput() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process driver = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), Noisy.class.getName())
        .start();
    driver.getOutputStream().write(requests("build", "run"));
    driver.getOutputStream().close();
    List<JsonNode> answers = parse(driver.getInputStream().readAllBytes());
    assertEquals("Guard", answers.get(1).at("/result/output").asText());
    assertTrue(new String(driver.getErrorStream().readAllBytes(), UTF_8).contains("noise"));
    assertEquals(0, driver.waitFor());
  }

  /** A driver whose SDK prints, and leaves a thread that never ends. */
  static final class Noisy {
    private Noisy() {}

    public static void main(String[] args) {
      HandoffKit.serve(HELLO, team -> {
        System.out.print("noise");
        new Thread(new CompletableFuture<>()::join).start();
        return new Built(turn -> ProxySelector.getDefault().getClass().getSimpleName());
      });
    }
  }

  private static List<JsonNode> answers(Hello hello, Build build, String... methods) throws Exception {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    new HandoffKit.Server(hello, build, new PrintStream(out)).serve(new ByteArrayInputStream(requests(methods)));
    return parse(out.toByteArray());
  }

  private static byte[] requests(String... methods) {
    StringBuilder lines = new StringBuilder();
    for (int id = 0; id < methods.length; id++) {
      Map<String, Object> params = Map.of("team", Map.of(), "messages", List.of());
      lines.append(JSON.<JsonNode>valueToTree(Map.of("id", id, "method", methods[id], "params", params))).append('\n');
    }
    return lines.toString().getBytes(UTF_8);
  }

  /** The answers in the order of their requests. */
  private static List<JsonNode> parse(byte[] output) throws IOException {
    Map<Integer, JsonNode> answers = new TreeMap<>();
    for (String line : new String(output, UTF_8).strip().split("\n")) {
      answers.put(json(line).get("id").asInt(), json(line));
    }
    return List.copyOf(answers.values());
  }

  private static String kindOf(JsonNode answer) {
    return answer.at("/error/data/kind").asText();
  }

  private static JsonNode json(String text) throws IOException {
    return JSON.readTree(text);
  }
}
