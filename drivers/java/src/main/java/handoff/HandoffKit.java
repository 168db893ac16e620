package handoff;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * All that a Java driver needs besides its SDK. It is one file, which needs Java 17 and Jackson's databind.
 *
 * <pre>{@code
 * public static void main(String[] args) {
 *   HandoffKit.serve(
 *       new Hello("my-sdk").packages(Agent.class).kinds("agent").providers("openai-chat").exact(),
 *       team -> {
 *         Agent agent = ...; // a tool's body is HandoffKit.callTool(url, args)
 *         return new Built(turn -> agent.run(HandoffKit.textOf(turn.get("user"))));
 *       });
 * }
 * }</pre>
 *
 * <p>{@code serve} turns the loopback guard on, so create the SDK's clients in {@code build} and not before.
 *
 * <p>A class that cannot be loaded is reported as {@code broken}. Any other error is {@code invalid} from
 * {@code build}, and {@code failed} from the rest, unless it is one of the kit's own.
 */
public final class HandoffKit {
  public static final ObjectMapper JSON = new ObjectMapper();

  private static final int QUIT_SECONDS = 5; // how long open requests get once input has ended
  private static final Queue<JsonNode> OBSERVATIONS = new ConcurrentLinkedQueue<>();

  private HandoffKit() {}

  /** Creates a team with the SDK. */
  public interface Build {
    Built build(JsonNode team) throws Exception;
  }

  /** Answers one request. A turn's result is its output as a String, or a Map such as {@code {"output": ...}}. */
  public interface Handler {
    Object handle(JsonNode params) throws Exception;
  }

  /** Stops the running turn of {@code {"conversation": ...}}, whose {@code run} then throws. */
  public interface Cancel {
    void cancel(JsonNode params) throws Exception;
  }

  /** What the driver declares. */
  public static final class Hello {
    private static final Pattern JAR = Pattern.compile("([^/]+?)-(\\d[^/]*)\\.jar$");

    private final ObjectNode fields = JSON.createObjectNode().put("protocol", 1).put("language", "java");
    private final ObjectNode packages = fields.putObject("packages");
    private Handler neutralize;

    public Hello(String name) {
      fields.put("name", name).putArray("features");
    }

    /** Takes one class from each library. Reports then give the name and the version of its jar. */
    public Hello packages(Class<?>... classes) {
      for (Class<?> each : classes) {
        Matcher jar = JAR.matcher(each.getProtectionDomain().getCodeSource().getLocation().getPath());
        if (jar.find()) {
          packages.put(jar.group(1), jar.group(2));
        } else {
          packages.put(each.getPackageName(), "unreleased");
        }
      }
      return this;
    }

    public Hello kinds(String... kinds) {
      return declare("kinds", kinds);
    }

    public Hello providers(String... providers) {
      return declare("providers", providers);
    }

    public Hello features(String... features) {
      return declare("features", features);
    }

    public Hello features(Map<String, List<String>> byKind) {
      return declare("features", byKind);
    }

    /** The kinds for which the SDK follows the spec's own wording. Without this call, that is every kind. */
    public Hello exact(String... kinds) {
      return declare("exact", kinds);
    }

    public Hello design(Map<String, ?> traitsByKind) {
      return declare("design", traitsByKind);
    }

    /** The SDK's neutral rewrite, from a list of messages to a list of messages. */
    public Hello neutralize(Handler rewrite) {
      neutralize = rewrite;
      return this;
    }

    private Hello declare(String name, Object value) {
      fields.set(name, JSON.valueToTree(value));
      return this;
    }
  }

  /** A team that is ready to run, and what the runner must know of it. */
  public static final class Built {
    private final ObjectNode facts = JSON.createObjectNode();
    private final Handler run;
    private Handler resume;
    private Cancel cancel;

    public Built(Handler run) {
      this.run = run;
    }

    /** Goes on with a turn that answered {@code {"paused": [...]}}. */
    public Built resume(Handler handler) {
      resume = handler;
      return this;
    }

    public Built cancel(Cancel handler) {
      cancel = handler;
      return this;
    }

    /** By agent and target: {@code {"name", "args"?, "task_arg"?, "message_arg"?}}. */
    public Built calls(Map<String, ?> calls) {
      return tell("calls", calls);
    }

    /** By step of a flow: {@code {"inputs", "outputs"}}. */
    public Built ports(Map<String, ?> ports) {
      return tell("ports", ports);
    }

    /** The [source, target] members that the built team really joins. */
    public Built edges(List<List<String>> edges) {
      return tell("edges", edges);
    }

    /** The members that take the next turn after they have answered. */
    public Built keepsTurn(List<String> members) {
      return tell("keeps_turn", members);
    }

    /** By agent, the tool that takes its final answer: {@code {"name", "text_arg"?}}. */
    public Built answers(Map<String, ?> answers) {
      return tell("answers", answers);
    }

    /** By tool, its type if it is no function: {@code custom}, {@code shell} or {@code apply_patch}. */
    public Built toolTypes(Map<String, String> types) {
      return tell("tool_types", types);
    }

    private Built tell(String name, Object value) {
      facts.set(name, JSON.valueToTree(value));
      return this;
    }
  }

  /** Throw this from {@code run} if the SDK refuses a team only when it first runs. */
  public static final class Invalid extends RuntimeException {
    public Invalid(String message) {
      super(message);
    }
  }

  /** Throw this if the SDK cannot make such a team. */
  public static final class Unsupported extends RuntimeException {
    public Unsupported(String message) {
      super(message);
    }
  }

  /** Throw this if the driver or its installation is at fault. The case is then an error, not the SDK's failure. */
  public static final class Broken extends RuntimeException {
    public Broken(String message) {
      super(message);
    }
  }

  /** A tool failed, as the case wanted. */
  public static final class ToolError extends RuntimeException {
    ToolError(String message) {
      super(message);
    }
  }

  /** Turns the guard on, answers the runner until input ends, and then ends the process. */
  public static void serve(Hello hello, Build build) {
    guard();
    PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out));
    System.out.flush();
    System.setOut(System.err);
    out.write('\n'); // ends a line that earlier output may have left open
    int status = 0;
    try {
      new Server(hello, build, out).serve(System.in);
    } catch (IOException | InterruptedException error) {
      error.printStackTrace();
      status = 1;
    }
    Runtime.getRuntime().halt(status); // a normal exit would wait for the SDK's threads and shutdown hooks
  }

  public static Object callTool(String url, Object args) throws IOException {
    return callTool(url, args, null);
  }

  /**
   * Runs a tool, and returns its result or throws {@link ToolError}.
   *
   * <p>{@code context} is the run's context as the SDK gave it to the tool. The result is a String, or a Map or a List
   * if the driver declares {@code structured-results}.
   */
  public static Object callTool(String url, Object args, Object context) throws IOException {
    String query = context == null ? "" : "?context=" + URLEncoder.encode(context.toString(), UTF_8);
    byte[] body = JSON.writeValueAsBytes(args);
    HttpURLConnection connection = (HttpURLConnection) URI.create(url + query).toURL().openConnection();
    connection.setDoOutput(true);
    connection.setFixedLengthStreamingMode(body.length); // otherwise the JDK repeats a POST whose answer is lost
    connection.setRequestProperty("Content-Type", "application/json");
    try {
      try (OutputStream request = connection.getOutputStream()) {
        request.write(body);
      }
      if (connection.getResponseCode() != HttpURLConnection.HTTP_OK) {
        InputStream error = connection.getErrorStream();
        throw new ToolError(error == null ? "" : new String(error.readAllBytes(), UTF_8));
      }
      String text = new String(connection.getInputStream().readAllBytes(), UTF_8);
      boolean isJson = String.valueOf(connection.getContentType()).startsWith("application/json");
      return isJson ? JSON.readValue(text, Object.class) : text;
    } finally {
      connection.disconnect();
    }
  }

  /** Puts any JSON into the case's snapshot, such as what a hook saw. Any thread may call this. */
  public static void observe(String name, Object value) {
    OBSERVATIONS.add(JSON.createObjectNode().put("name", name).set("value", JSON.valueToTree(value)));
  }

  /** The text of a message's content, for an SDK that takes nothing else. */
  public static String textOf(JsonNode content) {
    StringBuilder text = new StringBuilder(content.isTextual() ? content.asText() : "");
    for (JsonNode part : content) {
      if (part.get("type").asText().equals("text")) {
        text.append(part.get("text").asText(""));
      }
    }
    return text.toString();
  }

  /** A manager's lead, or an agent itself. */
  public static JsonNode leadOf(JsonNode team) {
    return team.has("lead") ? team.get("lead") : team;
  }

  /** The agent whose model a team calls first. */
  public static JsonNode entryOf(JsonNode team) {
    for (JsonNode member : team.path("members")) {
      if (member.get("name").equals(team.get("entry"))) {
        return entryOf(member);
      }
    }
    return team.has("steps") ? entryOf(team.get("steps").get(0)) : leadOf(team);
  }

  /** A team and all the teams inside it, leads too, parents first. A shared worker comes once for each manager. */
  public static List<JsonNode> walk(JsonNode team) {
    List<JsonNode> teams = new ArrayList<>(List.of(team));
    if (team.has("lead")) {
      teams.add(team.get("lead"));
    }
    for (String children : List.of("members", "workers", "steps")) {
      team.path(children).forEach(child -> teams.addAll(walk(child)));
    }
    return teams;
  }

  /** The JSON-RPC loop. */
  static final class Server {
    private static final List<String> OVERLAPPING = List.of("run", "resume", "cancel");

    private final Hello hello;
    private final Build build;
    private final PrintStream out;
    private Built built;

    Server(Hello hello, Build build, PrintStream out) {
      this.hello = hello;
      this.build = build;
      this.out = out;
    }

    void serve(InputStream in) throws IOException, InterruptedException {
      ExecutorService threads = Executors.newCachedThreadPool();
      BufferedReader lines = new BufferedReader(new InputStreamReader(in, UTF_8));
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (line.isBlank()) {
          continue;
        }
        JsonNode request = JSON.readTree(line);
        Built team = built;
        if (OVERLAPPING.contains(request.get("method").asText())) {
          threads.execute(() -> answer(request, team));
        } else {
          answer(request, team);
        }
      }
      threads.shutdown();
      threads.awaitTermination(QUIT_SECONDS, TimeUnit.SECONDS);
    }

    private void answer(JsonNode request, Built team) {
      String method = request.get("method").asText();
      ObjectNode response = JSON.createObjectNode().put("jsonrpc", "2.0").set("id", request.get("id"));
      try {
        response.set("result", handle(method, request.get("params"), team));
      } catch (Throwable error) { // an SDK that recurses without end throws an Error, and its turn must still fail
        error.printStackTrace();
        ObjectNode described = response.putObject("error").put("code", -32000);
        described.put("message", messageOf(error));
        withObservations(described.putObject("data").put("kind", kindOf(error, method)));
      }
      synchronized (out) {
        try {
          out.write(JSON.writeValueAsBytes(response));
        } catch (IOException error) {
          error.printStackTrace();
        }
        out.write('\n');
        out.flush();
      }
    }

    private JsonNode handle(String method, JsonNode params, Built team) throws Exception {
      if (OVERLAPPING.contains(method) && team == null) {
        throw new IllegalStateException("no team is built");
      }
      return switch (method) {
        case "hello" -> hello.fields;
        case "build" -> {
          built = null;
          OBSERVATIONS.clear(); // Discard what came after the last case had ended.
          built = build.build(params.get("team"));
          yield built.facts;
        }
        case "run" -> resultOf(team.run.handle(params));
        case "resume" -> resultOf(given(team.resume, method).handle(params));
        case "cancel" -> {
          given(team.cancel, method).cancel(params);
          yield JSON.createObjectNode();
        }
        default -> {
          if (!method.equals("neutralize") || hello.neutralize == null) {
            throw new Unsupported("this driver has no method " + method);
          }
          yield JSON.valueToTree(Map.of("messages", hello.neutralize.handle(params.get("messages"))));
        }
      };
    }

    private static <T> T given(T handler, String method) {
      if (handler == null) {
        throw new Broken("the driver's `build` gave no `" + method + "`");
      }
      return handler;
    }

    private static JsonNode resultOf(Object outcome) {
      JsonNode value = JSON.valueToTree(outcome);
      ObjectNode result = value instanceof ObjectNode fields ? fields : JSON.createObjectNode().set("output", value);
      return withObservations(result);
    }

    private static ObjectNode withObservations(ObjectNode result) {
      for (JsonNode each = OBSERVATIONS.poll(); each != null; each = OBSERVATIONS.poll()) {
        result.withArray("observations").add(each);
      }
      return result;
    }

    /** An error and its causes, since SDKs wrap errors in their own. */
    private static List<Throwable> chainOf(Throwable error) {
      List<Throwable> chain = new ArrayList<>();
      for (Throwable cause = error; cause != null && !chain.contains(cause); cause = cause.getCause()) {
        chain.add(cause);
      }
      return chain;
    }

    private static String messageOf(Throwable error) {
      List<Throwable> chain = chainOf(error);
      String message = error.getClass().getSimpleName() + ": " + error.getMessage();
      return chain.size() == 1 ? message : message + "\nCaused by: " + chain.get(chain.size() - 1);
    }

    private static String kindOf(Throwable error, String method) {
      for (Throwable cause : chainOf(error)) {
        if (cause instanceof Broken || cause instanceof LinkageError || cause instanceof ClassNotFoundException) {
          return "broken";
        }
      }
      if (error instanceof Unsupported) {
        return "unsupported";
      }
      return error instanceof Invalid || method.equals("build") ? "invalid" : "failed";
    }
  }

  /**
   * Turns the loopback guard on. Call this first in {@code main} if anything uses the network before {@code serve}.
   *
   * <p>OkHttp, both of the JDK's HTTP clients and {@code java.net.Socket} ask the default ProxySelector before they
   * connect, and the guard refuses there. It also stops the JDK from looking up any name but {@code localhost}.
   * It cannot refuse a numeric address to a client that is given its own proxy setting, to a bare channel as in Netty
   * and gRPC, or to UDP. It does not see native code or child processes.
   */
  public static void guard() {
    // The JDK looks names up in this file alone, and there is no such file. It reads the property only once.
    System.setProperty("jdk.net.hosts.file", "(HandoffKit allows only loopback)");
    ProxySelector.setDefault(new Guard(Guard.LOOPBACK));
  }

  /** The SDK reached for a host other than this machine. The JDK's clients wrap this in an IOException. */
  public static final class BeyondLoopback extends IllegalArgumentException {
    BeyondLoopback(String message) {
      super(message);
    }
  }

  static final class Guard extends ProxySelector {
    static final Pattern LOOPBACK =
        Pattern.compile("(?i)localhost|127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|\\[(::|(0:){7})1]");

    private final Pattern allowed;

    Guard(Pattern allowed) {
      this.allowed = allowed;
    }

    @Override
    public List<Proxy> select(URI uri) {
      if (uri.getHost() == null || !allowed.matcher(uri.getHost()).matches()) {
        String host = uri.getHost() == null ? uri.getAuthority() : uri.getHost();
        String message = "HandoffKit refused a connection to " + host + ": a driver may reach only loopback";
        System.err.println(message); // It is also logged, since clients tend to hide why a connection failed.
        throw new BeyondLoopback(message);
      }
      return List.of(Proxy.NO_PROXY);
    }

    @Override
    public void connectFailed(URI uri, SocketAddress proxy, IOException error) {}
  }
}
