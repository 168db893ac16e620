// Package kit is all that a Go driver needs besides its SDK. It is one file on the standard library of Go 1.22.
//
//	func build(team kit.Team) (kit.Built, error) {
//		agent := ... // a tool's body is kit.CallTool(ctx, tool, args, nil)
//		run := func(ctx context.Context, turn kit.Turn) (kit.Outcome, error) { ... }
//		return kit.Built{Run: run}, nil
//	}
//
//	func main() {
//		kit.Serve(kit.Driver{Build: build, Name: "my-sdk", Kinds: []string{"agent"}, Providers: []string{"gemini"}})
//	}
//
// Importing the package turns the loopback guard on. An error that wraps [ErrBroken], [ErrInvalid] or
// [errors.ErrUnsupported] is reported as that kind. Any other error or panic is `invalid` from Build, and `failed` from
// the rest.
package kit

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"
)

var (
	// ErrInvalid is for Run to wrap if the SDK refuses a team only when it first runs.
	ErrInvalid = errors.New("the team is invalid")
	// ErrBroken means that the driver is at fault. The case is then an error, and not the SDK's failure.
	ErrBroken = errors.New("the driver is broken")
	// ErrBeyondLoopback means that the SDK reached for a host other than this machine.
	ErrBeyondLoopback = errors.New("a driver may reach only loopback")
)

// What the driver is given

// Team is an agent, graph, swarm, manager or flow. Only the fields of its Kind are set.
type Team struct {
	Kind, Name, Description string

	Instructions    string // of an agent
	Model           Model
	Tools           []Tool
	Inputs, Outputs []string
	OutputSchema    json.RawMessage `json:"output_schema"`

	Entry   string // of a graph or swarm
	Members []Team
	Edges   [][2]string

	Lead    *Team // of a manager
	Workers []Team

	Steps []Team // of a flow
	Data  [][2]string
}

// LeadAgent gives a manager's lead, or an agent itself.
func (t Team) LeadAgent() Team {
	if t.Lead != nil {
		return *t.Lead
	}
	return t
}

// Member gives the member of a graph or swarm that has this name.
func (t Team) Member(name string) Team {
	return t.Members[slices.IndexFunc(t.Members, func(member Team) bool { return member.Name == name })]
}

// EntryAgent gives the agent whose model the team calls first.
func (t Team) EntryAgent() Team {
	switch {
	case len(t.Members) > 0:
		return t.Member(t.Entry).EntryAgent()
	case len(t.Steps) > 0:
		return t.Steps[0].EntryAgent()
	}
	return t.LeadAgent()
}

// Model says how an agent reaches its provider.
type Model struct {
	Provider, ID string
	BaseURL      string `json:"base_url"`
	APIKey       string `json:"api_key"`
	Reasoning    bool
	Settings     struct {
		Temperature *float64
		MaxTokens   int `json:"max_tokens"`
	}
}

// Tool is one of an agent's own tools. Parameters is a JSON Schema.
type Tool struct {
	Name, Description, URL string
	Parameters             json.RawMessage
	Approval               bool
	EndsRun                bool `json:"ends_run"`
}

// Turn is what Run and Resume get. Only Resume gets Decisions.
type Turn struct {
	Conversation string
	User         Content
	Inputs       map[string]string
	History      []Message
	Decisions    []Decision
	Store, State string
	StepLimit    int `json:"step_limit"`
	Stream       bool
	Context      string
}

// Decision answers the paused call that has this ID.
type Decision struct {
	ID       string
	Approved bool
}

// Message is one message of a history.
type Message struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
	Calls   []Call  `json:"calls,omitempty"`
	CallID  string  `json:"call_id,omitempty"`
	Name    string  `json:"name,omitempty"`
}

// Call is a model's call of a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args any    `json:"args"`
}

// Content is a message's parts. A plain text arrives as one part.
type Content []Part

// UnmarshalJSON reads a text or a list of parts.
func (c *Content) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*c = Content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]Part)(c))
}

// MarshalJSON writes a list, which is empty if there are no parts.
func (c Content) MarshalJSON() ([]byte, error) {
	parts := []map[string]string{}
	for _, part := range c {
		if part.Type == "image" {
			parts = append(parts, map[string]string{"type": part.Type, "url": part.URL})
		} else {
			parts = append(parts, map[string]string{"type": part.Type, "text": part.Text})
		}
	}
	return json.Marshal(parts)
}

// Text joins the text parts, for an SDK that takes nothing else.
func (c Content) Text() string {
	var text strings.Builder
	for _, part := range c {
		if part.Type == "text" {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// Part has the Type text, reasoning or image.
type Part struct{ Type, Text, URL string }

// Image gives the media type and the bytes of an image part.
func (p Part) Image() (mediaType string, data []byte, err error) {
	header, encoded, _ := strings.Cut(strings.TrimPrefix(p.URL, "data:"), ",")
	mediaType, _, _ = strings.Cut(header, ";")
	data, err = base64.StdEncoding.DecodeString(encoded)
	return mediaType, data, err
}

// What the driver returns

// Driver is a Build function with its declarations.
type Driver struct {
	Build      func(Team) (Built, error)
	Neutralize func([]Message) ([]Message, error)

	Name             string
	Packages         []string // the paths of the SDK's modules, so that reports give their versions
	Kinds, Providers []string
	Features         any                       // a []string, or a map from each kind of team to one
	Exact            []string                  // nil means every kind, so most SDKs give []string{}
	Design           map[string]map[string]any // the traits, by kind of team
}

// Handler plays a turn. The kit cancels the context when a case cancels the turn.
type Handler func(context.Context, Turn) (Outcome, error)

// Built is a team that is ready to run.
type Built struct {
	Run    Handler `json:"-"`
	Resume Handler `json:"-"` // goes on with a turn that has paused

	Calls     map[string]map[string]Route `json:"calls,omitempty"`   // by agent and target
	Ports     map[string]Ports            `json:"ports,omitempty"`   // by step of a flow
	Edges     [][2]string                 `json:"edges"`             // the members that the team really joins
	KeepsTurn []string                    `json:"keeps_turn"`        // the members that take the next turn
	Answers   map[string]Answer           `json:"answers,omitempty"` // by agent

	ToolTypes map[string]string `json:"tool_types,omitempty"` // by tool, if it is no function
}

// Route is the call by which an agent reaches a target.
type Route struct {
	Name       string         `json:"name"`
	Args       map[string]any `json:"args,omitempty"`
	TaskArg    string         `json:"task_arg,omitempty"`
	MessageArg string         `json:"message_arg,omitempty"`
}

// Ports are the inputs and outputs of a flow's step.
type Ports struct{ Inputs, Outputs []string }

// MarshalJSON writes a nil list as an empty one.
func (p Ports) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string][]string{"inputs": orEmpty(p.Inputs), "outputs": orEmpty(p.Outputs)})
}

// Answer is the tool that takes an agent's final answer.
type Answer struct {
	Name    string `json:"name"`
	TextArg string `json:"text_arg,omitempty"`
}

// Outcome is how a turn ended. Output is ignored if calls are Paused.
type Outcome struct {
	Output   string           `json:"output"`
	Paused   []PausedCall     `json:"paused,omitempty"`
	State    string           `json:"state,omitempty"`
	Streamed *string          `json:"streamed,omitempty"`
	Events   []map[string]any `json:"events"`
}

// PausedCall waits for a Decision with its ID.
type PausedCall struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	Args any    `json:"args"`
}

// Tools and observations

// ToolError is the failure of a tool, which the case wanted.
type ToolError string

func (e ToolError) Error() string { return string(e) }

// CallTool runs a tool, and gives its result or a [ToolError]. The result is a string, unless the driver declares
// `structured-results`. runContext is the run's context as the SDK gave it to the tool, or nil.
func CallTool(ctx context.Context, tool Tool, args, runContext any) (any, error) {
	body, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	if string(body) == "null" { // a nil map holds no arguments
		body = []byte("{}")
	}
	address := tool.URL
	if runContext != nil {
		address += "?context=" + url.QueryEscape(fmt.Sprint(runContext))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, ToolError(body)
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		return string(body), nil
	}
	var result any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber() // a float64 would round a long id
	err = decoder.Decode(&result)
	return result, err
}

var observations struct {
	sync.Mutex
	list []json.RawMessage
}

// Observe puts any JSON into the case's snapshot, such as what a hook saw. Any goroutine may call it. It panics on a
// value that is no JSON.
func Observe(name string, value any) {
	encoded, err := json.Marshal(map[string]any{"name": name, "value": value})
	if err != nil {
		panic(fmt.Errorf("%w: the observation %s is no JSON: %w", ErrBroken, name, err))
	}
	observations.Lock()
	defer observations.Unlock()
	observations.list = append(observations.list, encoded)
}

func takeObservations() []json.RawMessage {
	observations.Lock()
	defer observations.Unlock()
	taken := observations.list
	observations.list = nil
	return taken
}

// The JSON-RPC loop

// quitAfter is how long open requests get once input has ended.
const quitAfter = 5 * time.Second

// Serve answers the runner until input ends, and then ends the process.
func Serve(driver Driver) {
	out := os.Stdout
	os.Stdout = os.Stderr
	fmt.Fprintln(out) // ends a line that a package's init may have left open
	if err := serve(driver, os.Stdin, out); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Turn
		Team     Team
		Messages []Message
	}
}

type server struct {
	driver  Driver
	built   Built
	cancels map[string]context.CancelFunc // by conversation
	running sync.WaitGroup
	writing sync.Mutex
	out     io.Writer
}

func serve(driver Driver, in io.Reader, out io.Writer) error {
	s := server{driver: driver, cancels: map[string]context.CancelFunc{}, out: out}
	for decoder := json.NewDecoder(in); decoder.More(); {
		var r request
		if err := decoder.Decode(&r); err != nil {
			return fmt.Errorf("the kit cannot read the runner's request: %w", err)
		}
		if r.Method == "run" || r.Method == "resume" {
			s.start(r)
		} else {
			s.answer(r, func() (any, error) { return s.handle(r) })
		}
	}
	finished := make(chan struct{})
	go func() { s.running.Wait(); close(finished) }()
	select {
	case <-finished:
	case <-time.After(quitAfter):
	}
	return nil
}

// start plays a turn in a goroutine of its own, so that later requests do not wait for it.
func (s *server) start(r request) {
	handler := s.built.Run
	if r.Method == "resume" {
		handler = s.built.Resume
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.cancels[r.Params.Conversation] = cancel
	s.running.Add(1)
	go func() {
		defer s.running.Done()
		s.answer(r, func() (any, error) {
			if handler == nil {
				return nil, fmt.Errorf("%w: Build gave no handler for %s", ErrBroken, r.Method)
			}
			outcome, err := handler(ctx, r.Params.Turn)
			if err != nil {
				return nil, err
			}
			result, err := withoutNulls(struct {
				Outcome
				Observations []json.RawMessage `json:"observations"`
			}{outcome, takeObservations()})
			if len(outcome.Paused) > 0 {
				delete(result, "output")
			}
			return result, err
		})
	}()
}

func (s *server) handle(r request) (any, error) {
	switch {
	case r.Method == "hello":
		return s.driver.hello()
	case r.Method == "build":
		s.built = Built{}
		takeObservations() // that came after the last case had ended
		built, err := s.driver.Build(r.Params.Team)
		if err != nil {
			return nil, err
		}
		s.built = built
		return withoutNulls(built)
	case r.Method == "cancel":
		if cancel, found := s.cancels[r.Params.Conversation]; found {
			cancel()
		}
		return struct{}{}, nil
	case r.Method == "neutralize" && s.driver.Neutralize != nil:
		messages, err := s.driver.Neutralize(r.Params.Messages)
		return map[string]any{"messages": orEmpty(messages)}, err
	}
	return nil, fmt.Errorf("%w: this driver has no method %s", errors.ErrUnsupported, r.Method)
}

func (d Driver) hello() (any, error) {
	versions := map[string]string{}
	for _, path := range d.Packages {
		if versions[path] = moduleVersion(path); versions[path] == "" {
			return nil, fmt.Errorf("%w: Packages names %s, which is no module of this program", ErrBroken, path)
		}
	}
	if d.Features == nil {
		d.Features = []string{}
	}
	return withoutNulls(map[string]any{
		"protocol": 1, "name": d.Name, "language": "go", "packages": versions, "kinds": orEmpty(d.Kinds),
		"providers": orEmpty(d.Providers), "features": d.Features, "exact": d.Exact, "design": d.Design,
	})
}

// moduleVersion gives "(devel)" for a module that was built from a folder, and "" for one that is not in the program.
func moduleVersion(path string) string {
	if info, found := debug.ReadBuildInfo(); found {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == path && module.Replace != nil {
				return module.Replace.Version
			} else if module.Path == path {
				return module.Version
			}
		}
	}
	return ""
}

// withCause ends an error's text with the innermost error that it wraps, which reports show however long the text is.
func withCause(err error) string {
	cause := errors.Unwrap(err)
	if cause == nil {
		return err.Error()
	}
	for inner := cause; inner != nil; inner = errors.Unwrap(inner) {
		cause = inner
	}
	return err.Error() + "\nCaused by: " + cause.Error()
}

func (s *server) answer(r request, handle func() (any, error)) {
	response := map[string]any{"jsonrpc": "2.0", "id": r.ID}
	if result, err := attempt(handle); err == nil {
		response["result"] = result
	} else {
		fmt.Fprintln(os.Stderr, err)
		data := map[string]any{"kind": kindOf(err, r.Method)}
		if taken := takeObservations(); taken != nil {
			data["observations"] = taken
		}
		response["error"] = map[string]any{"code": -32000, "message": withCause(err), "data": data}
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := json.NewEncoder(s.out).Encode(response); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// attempt gives the result as JSON, and turns a panic into an error.
func attempt(handle func() (any, error)) (encoded json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			debug.PrintStack()
			if err, _ = cause.(error); err == nil {
				err = fmt.Errorf("%v", cause)
			}
			err = fmt.Errorf("panic: %w", err)
		}
	}()
	result, err := handle()
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

func kindOf(err error, method string) string {
	switch {
	case errors.Is(err, ErrBroken):
		return "broken"
	case errors.Is(err, errors.ErrUnsupported):
		return "unsupported"
	case errors.Is(err, ErrInvalid) || method == "build":
		return "invalid"
	}
	return "failed"
}

// withoutNulls leaves out the fields that are nil. Unlike `omitempty` it keeps an empty list, which has a meaning.
func withoutNulls(value any) (map[string]json.RawMessage, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("%w: its result is no JSON: %w", ErrBroken, err)
	}
	var fields map[string]json.RawMessage
	err = json.Unmarshal(encoded, &fields)
	for name, field := range fields {
		if string(field) == "null" {
			delete(fields, name)
		}
	}
	return fields, err
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// The loopback guard. Go has no hook for every socket, so the guard covers the default HTTP transport, the default
// resolver, and the clients that take a proxy or Google's metadata server from the environment. It misses a dialer of
// the SDK's own that is given an IP address, or a name from the hosts file.

// nowhere is a name that the guarded resolver refuses, so a client that is sent there connects to nothing.
const nowhere = "refused-by-handoff-kit.invalid"

var isAllowed = netip.Addr.IsLoopback

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

func init() {
	transport := http.DefaultTransport.(*http.Transport) // changed in place, since a package may hold it already
	transport.Proxy, transport.DialContext = nil, guarded(transport.DialContext)
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) {
		return nil, refuse("to look up a name")
	}
	for name, value := range map[string]string{"HTTP_PROXY": nowhere, "HTTPS_PROXY": nowhere, "NO_PROXY": ""} {
		os.Setenv(name, value) // Go never sends a request for loopback to a proxy
		os.Setenv(strings.ToLower(name), value)
	}
	os.Setenv("GCE_METADATA_HOST", nowhere) // Google's client for it has its own dialer, and uses no proxy
}

// guarded refuses every name but localhost, since even looking one up would leave the machine.
func guarded(dial dialer) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		if strings.EqualFold(host, "localhost") {
			host = "127.0.0.1"
		}
		if ip, err := netip.ParseAddr(host); err != nil || !isAllowed(ip.Unmap()) {
			return nil, refuse("to connect to " + address)
		}
		return dial(ctx, network, address)
	}
}

func refuse(what string) error {
	err := fmt.Errorf("the handoff kit refused %s: %w", what, ErrBeyondLoopback)
	fmt.Fprintln(os.Stderr, err) // clients tend to swallow the cause
	return err
}
