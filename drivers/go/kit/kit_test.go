package kit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"reflect"
	"strings"
	"testing"
)

const buildAgent = `build {"team": {"kind": "agent", "name": "clerk"}}`

type response struct {
	Result json.RawMessage
	Error  struct {
		Message string
		Data    struct {
			Kind         string
			Observations json.RawMessage
		}
	}
}

// exchange sends requests, each written as a method and its params, and gives the responses in the same order.
func exchange(t *testing.T, driver Driver, requests ...string) []response {
	t.Helper()
	var in, out strings.Builder
	for id, each := range requests {
		method, params, _ := strings.Cut(each, " ")
		fmt.Fprintf(&in, `{"jsonrpc": "2.0", "id": %d, "method": %q, "params": %s}`+"\n", id, method, params)
	}
	if err := serve(driver, strings.NewReader(in.String()), &out); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != len(requests) {
		t.Fatalf("%d requests got these responses:\n%s", len(requests), out.String())
	}
	responses := make([]response, len(requests))
	for _, line := range lines {
		var each struct {
			ID int
			response
		}
		if err := json.Unmarshal([]byte(line), &each); err != nil {
			t.Fatal(err)
		}
		responses[each.ID] = each.response
	}
	return responses
}

func wantResult(t *testing.T, got response, want string) {
	t.Helper()
	var gotValue, wantValue any
	err := errors.Join(json.Unmarshal(got.Result, &gotValue), json.Unmarshal([]byte(want), &wantValue))
	if err != nil || !reflect.DeepEqual(gotValue, wantValue) {
		t.Errorf("got %s with the error %q, want %s", got.Result, got.Error.Message, want)
	}
}

func building(built Built) Driver {
	return Driver{Build: func(Team) (Built, error) { return built, nil }}
}

func TestHelloTellsAnEmptyListOfExactKindsFromNone(t *testing.T) {
	const common = `"protocol": 1, "name": "toy", "language": "go", "packages": {}, "kinds": ["agent"], ` +
		`"providers": ["gemini"], "features": []`
	driver := Driver{Name: "toy", Kinds: []string{"agent"}, Providers: []string{"gemini"}}
	wantResult(t, exchange(t, driver, "hello {}")[0], "{"+common+"}")
	driver.Exact = []string{}
	wantResult(t, exchange(t, driver, "hello {}")[0], "{"+common+`, "exact": []}`)
}

func TestAPackageThatTheProgramLacksIsBroken(t *testing.T) {
	got := exchange(t, Driver{Packages: []string{"example.com/absent"}}, "hello {}")[0].Error
	if got.Data.Kind != "broken" || !strings.Contains(got.Message, "example.com/absent") {
		t.Errorf("got %+v", got)
	}
}

func TestBuildReturnsOnlyWhatTheDriverSet(t *testing.T) {
	wantResult(t, exchange(t, building(Built{}), buildAgent)[0], `{}`)
	built := Built{
		Calls: map[string]map[string]Route{"lead": {"writer": {Name: "ask", TaskArg: "input"}}},
		Ports: map[string]Ports{"writer": {Outputs: []string{"draft"}}},
		Edges: [][2]string{},
	}
	wantResult(t, exchange(t, building(built), buildAgent)[0], `{
		"calls": {"lead": {"writer": {"name": "ask", "task_arg": "input"}}},
		"ports": {"writer": {"inputs": [], "outputs": ["draft"]}}, "edges": []}`)
}

// TestEveryFieldOfTheProtocolHasAPlace fails when the protocol gains a field that the kit would drop.
func TestEveryFieldOfTheProtocolHasAPlace(t *testing.T) {
	text, err := os.ReadFile("../../../fixtures/schemas/protocol.schema.json")
	var schema struct {
		Defs map[string]struct{ Properties map[string]any } `json:"$defs"`
	}
	if err = errors.Join(err, json.Unmarshal(text, &schema)); err != nil {
		t.Fatal(err)
	}
	places := map[string]any{
		"agent": &Team{}, "group": &Team{}, "manager": &Team{}, "flow": &Team{}, "message": &Message{},
		"run_params": &Turn{}, "resume_params": &Turn{}, "build_result": &Built{},
	}
	for definition, place := range places {
		if len(schema.Defs[definition].Properties) == 0 {
			t.Errorf("the protocol has no %s", definition)
		}
		for field := range schema.Defs[definition].Properties {
			decoder := json.NewDecoder(strings.NewReader(fmt.Sprintf("{%q: null}", field)))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(place); err != nil {
				t.Errorf("%s: %v", definition, err)
			}
		}
	}
}

func TestATurnGivesItsOutputAndObservationsOrItsPause(t *testing.T) {
	run := func(_ context.Context, turn Turn) (Outcome, error) {
		if turn.User.Text() == "Refund it." {
			return Outcome{Paused: []PausedCall{{ID: "1", Tool: "refund"}}, State: "saved"}, nil
		}
		seen := map[string]int{"parts": len(turn.User)}
		Observe("user", seen)
		seen["parts"] = 0
		return Outcome{}, nil
	}
	Observe("left", "by the last case")
	parts := `run {"user": [{"type": "text", "text": "Look."}, {"type": "image", "url": "data:image/png;base64,AA=="}]}`
	wantResult(t, exchange(t, building(Built{Run: run}), buildAgent, parts)[1],
		`{"output": "", "observations": [{"name": "user", "value": {"parts": 2}}]}`)
	wantResult(t, exchange(t, building(Built{Run: run}), buildAgent, `run {"user": "Refund it."}`)[1],
		`{"paused": [{"id": "1", "tool": "refund", "args": null}], "state": "saved"}`)
}

func TestAFailedTurnGivesItsObservations(t *testing.T) {
	run := func(context.Context, Turn) (Outcome, error) {
		Observe("hook", 1)
		return Outcome{}, errors.New("the model failed")
	}
	got := exchange(t, building(Built{Run: run}), buildAgent, `run {"user": "Hello."}`)[1].Error.Data.Observations
	if want := `[{"name":"hook","value":1}]`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTurnsOverlapAndCancelStopsOnlyItsOwn(t *testing.T) {
	cancelled := make(chan struct{})
	run := func(ctx context.Context, turn Turn) (Outcome, error) {
		if turn.Conversation == "a" {
			<-ctx.Done()
			close(cancelled)
		}
		<-cancelled
		return Outcome{Output: turn.Conversation}, ctx.Err()
	}
	got := exchange(t, building(Built{Run: run}), buildAgent,
		`run {"conversation": "a"}`, `run {"conversation": "b"}`, `cancel {"conversation": "a"}`)
	if got[1].Error.Message != "context canceled" {
		t.Errorf("the cancelled turn gave %+v", got[1])
	}
	wantResult(t, got[2], `{"output": "b"}`)
	wantResult(t, got[3], `{}`)
}

func TestErrorsHaveTheirKinds(t *testing.T) {
	for _, each := range []struct {
		fail           func() error
		ofBuild, ofRun string
	}{
		{func() error { return io.EOF }, "invalid", "failed"},
		{func() error { panic("no such agent") }, "invalid", "failed"},
		{func() error { return fmt.Errorf("a cycle: %w", errors.ErrUnsupported) }, "unsupported", "unsupported"},
		{func() error { return fmt.Errorf("a name: %w", ErrInvalid) }, "invalid", "invalid"},
		{func() error { return fmt.Errorf("a file: %w", ErrBroken) }, "broken", "broken"},
		{func() error { Observe("channel", make(chan int)); return nil }, "broken", "broken"},
	} {
		build := func(Team) (Built, error) { return Built{}, each.fail() }
		if got := exchange(t, Driver{Build: build}, buildAgent)[0].Error; got.Data.Kind != each.ofBuild {
			t.Errorf("from Build: got %+v, want %s", got, each.ofBuild)
		}
		run := func(context.Context, Turn) (Outcome, error) { return Outcome{}, each.fail() }
		if got := exchange(t, building(Built{Run: run}), buildAgent, "run {}")[1].Error; got.Data.Kind != each.ofRun {
			t.Errorf("from Run: got %+v, want %s", got, each.ofRun)
		}
	}
}

func TestAnErrorEndsWithItsInnermostCause(t *testing.T) {
	wrapped := fmt.Errorf("turn: %w", fmt.Errorf("tool: %w", io.EOF))
	run := func(context.Context, Turn) (Outcome, error) { return Outcome{}, wrapped }
	got := exchange(t, building(Built{Run: run}), buildAgent, "run {}")[1].Error
	if got.Message != "turn: tool: EOF\nCaused by: EOF" || withCause(io.EOF) != "EOF" {
		t.Errorf("got %+v", got)
	}
}

func TestAMissingHandlerIsNotTheFaultOfTheSDK(t *testing.T) {
	got := exchange(t, building(Built{}), buildAgent, "resume {}", "neutralize {}")
	if got[1].Error.Data.Kind != "broken" || got[2].Error.Data.Kind != "unsupported" {
		t.Errorf("got %+v", got[1:])
	}
}

func TestNeutralizeKeepsEmptyTexts(t *testing.T) {
	driver := Driver{Neutralize: func(messages []Message) ([]Message, error) { return messages, nil }}
	request := `neutralize {"messages": [{"role": "user", "content": ""}, {"role": "assistant", "content": null}]}`
	wantResult(t, exchange(t, driver, request)[0],
		`{"messages": [{"role": "user", "content": [{"type": "text", "text": ""}]}, {"role": "assistant", "content": []}]}`)
}

func TestAnImageIsDecoded(t *testing.T) {
	mediaType, data, err := Part{Type: "image", URL: "data:image/png;base64,aGk="}.Image()
	if mediaType != "image/png" || string(data) != "hi" || err != nil {
		t.Errorf("got %q, %q and %v", mediaType, data, err)
	}
}

func TestCallTool(t *testing.T) {
	tools := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/fails":
			w.WriteHeader(http.StatusInternalServerError)
		case "/structured":
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
		}
		args, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, string(args), r.URL.Query().Get("context"))
	}))
	defer tools.Close()
	for _, each := range []struct {
		path                   string
		args, runContext, want any
		err                    error
	}{
		{"/text", map[string]any(nil), nil, "{}", nil},
		{"/text", map[string]any{"id": "K2"}, "a&b c", `{"id":"K2"}a&b c`, nil},
		{"/structured", []int64{1<<53 + 1}, nil, []any{json.Number("9007199254740993")}, nil},
		{"/fails", nil, nil, nil, ToolError("{}")},
	} {
		got, err := CallTool(context.Background(), Tool{URL: tools.URL + each.path}, each.args, each.runContext)
		if !reflect.DeepEqual(got, each.want) || !errors.Is(err, each.err) {
			t.Errorf("%s gave %#v and %v, want %#v and %v", each.path, got, err, each.want, each.err)
		}
	}
}

// The guard's tests connect to nothing but their own server, even if the guard is broken.

func TestTheGuardDialsOnlyLoopback(t *testing.T) {
	for address, isLoopback := range map[string]bool{
		"127.0.0.1:80": true, "127.8.9.10:80": true, "[::1]:80": true, "[::ffff:127.0.0.1]:80": true, "LocalHost:80": true,
		"192.0.2.1:80": false, "[2001:db8::1]:80": false, "[::ffff:192.0.2.1]:80": false, "0.0.0.0:80": false,
		"example.invalid:80": false, "localhost.invalid:80": false, "127.0.0.1.invalid:80": false, ":80": false,
	} {
		dialled := false
		fake := func(context.Context, string, string) (net.Conn, error) { dialled = true; return nil, nil }
		_, err := guarded(fake)(context.Background(), "tcp", address)
		if dialled != isLoopback || errors.Is(err, ErrBeyondLoopback) == isLoopback {
			t.Errorf("%s: dialled is %v, and the error is %v", address, dialled, err)
		}
	}
}

func TestTheDefaultTransportAndItsClonesAreGuarded(t *testing.T) {
	own := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") }))
	defer own.Close()
	defer func(before func(netip.Addr) bool) { isAllowed = before }(isAllowed)
	isAllowed = func(netip.Addr) bool { return false }
	for _, client := range []*http.Client{{}, {Transport: http.DefaultTransport.(*http.Transport).Clone()}} {
		if _, err := client.Get(own.URL); !errors.Is(err, ErrBeyondLoopback) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheResolverReachesNoNameServer(t *testing.T) {
	own := httptest.NewServer(http.NotFoundHandler())
	defer own.Close()
	_, err := net.DefaultResolver.Dial(context.Background(), "tcp", own.Listener.Addr().String())
	if !net.DefaultResolver.PreferGo || !errors.Is(err, ErrBeyondLoopback) {
		t.Errorf("PreferGo is %v, and the error is %v", net.DefaultResolver.PreferGo, err)
	}
}

func TestOtherTransportsAreSentNowhereExceptForLoopback(t *testing.T) {
	for address, want := range map[string]string{
		"http://192.0.2.1": "http://" + nowhere, "https://example.invalid": "http://" + nowhere, "http://127.0.0.1": "<nil>",
	} {
		proxy, err := http.ProxyFromEnvironment(httptest.NewRequest(http.MethodGet, address, nil))
		if fmt.Sprint(proxy) != want || err != nil {
			t.Errorf("%s goes to %v, with the error %v", address, proxy, err)
		}
	}
	if host := os.Getenv("GCE_METADATA_HOST"); host != nowhere {
		t.Errorf("Google's metadata client goes to %q", host)
	}
}
