// Package daemon builds the service, owns its parts, and ends them in order.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"opencodex/app/activity"
	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/app/control"
	"opencodex/app/peer"
	"opencodex/app/state"
	"opencodex/app/wiring"
	"opencodex/internal/home"
	"opencodex/proxy"
	"opencodex/proxy/routed"
)

// Options say which service to run.
type Options struct {
	Dir     home.Dir
	Codex   codex.Home
	Version string
	// Port, if set, overrides the settings. Zero picks a free one.
	Port *int
	// OnReady, if set, is told once Codex has been wired, or could not be.
	OnReady func(home.Runtime, *state.View)
	// Hurry, once it is closed, cuts short the wait for running streams.
	Hurry <-chan struct{}
	// YieldToUpgrade ends the service when its program is replaced.
	YieldToUpgrade bool
	// OnWithdrawn, if set, is told when a successor can start, which is before the
	// streams have finished. The cause is nil if the service was meant to stop.
	OnWithdrawn func(cause error)
}

// ErrUpgraded is the cause for OnWithdrawn when the program has been replaced.
var ErrUpgraded = errors.New("opencodex has been upgraded")

type daemon struct {
	Options
	runtime   home.Runtime
	started   time.Time
	program   program
	listeners []net.Listener
	unlock    func()
	server    *http.Server
	events    control.Hub
	activity  *activity.Store
	load      *load
	proxy     *proxy.Proxy

	// synced is closed once store and api are set.
	synced chan struct{}
	store  *state.Store
	api    http.Handler

	stopping atomic.Bool
	// leaving makes those who would end the service take turns. withdrawn is set once one has.
	leaving          sync.Mutex
	withdrawn        bool
	noteUpgradeWaits sync.Once
	// end makes Run return.
	end context.CancelCauseFunc
}

// Run serves until ctx ends or the service is told to stop. It binds before it wires
// Codex, and every return leaves Codex restored, held or handed over. Ending ctx with
// a cause of its own means that nobody asked for the end.
func Run(ctx context.Context, options Options) error {
	nativeURL, err := nativeStandIn()
	if err != nil {
		return err
	}
	d := &daemon{Options: options, started: time.Now(), program: ownProgram(), synced: make(chan struct{})}
	gate, err := d.claim(ctx)
	if err != nil {
		return err
	}
	ctx, d.end = context.WithCancelCause(ctx)
	defer d.end(nil)
	d.activity = activity.Open(activityPath(d.Dir), d.events.Publish)
	d.load = newLoad(d.activity, func() { d.proxy.Release() }, func() { d.store.Discover(listsMaxAge) })
	defer d.load.stop()
	d.proxy = proxy.New(func() *proxy.Snapshot { return d.store.Snapshot() }, d.load)
	d.proxy.OnOutcome = func(outcome proxy.Outcome) { d.store.NoteOutcome(outcome) }
	d.proxy.OnLogin = func(header http.Header) { d.store.NoteLogin(header) }
	d.activity.SetRoleFinder(d.findRoles)
	plan := openPlanFile(d.Dir, &d.proxy.Plan)
	d.proxy.Lessons().Open(d.Dir.File(routed.LessonsFile), func() { d.events.Publish(api.Event{Type: api.StateChanged}) })
	gate.Open = http.HandlerFunc(d.serveHealth)
	gate.Proxy = d.afterSync(func() http.Handler { return d.load.around(d.proxy) })
	gate.API = d.afterSync(func() http.Handler { return d.api })
	d.serve(gate)

	d.open(gate, nativeURL)
	d.load.settle()
	paceCollector(ctx)
	d.watch(ctx)
	cause := context.Cause(ctx)
	plan.flush() // before a successor can read it
	err = d.withdraw(d.leavingFor(cause))
	if !errors.Is(cause, errServing) && !errors.Is(cause, ErrUpgraded) {
		cause = nil
	}
	if d.OnWithdrawn != nil {
		d.OnWithdrawn(cause)
	}
	d.drain()
	plan.flush()
	if errors.Is(cause, errServing) {
		err = errors.Join(err, cause)
	}
	return errors.Join(err, d.activity.Close())
}

// listsMaxAge is how old the providers' lists may get while Codex is in use.
const listsMaxAge = 6 * time.Hour

// The database has a directory of its own, so that its writes wake no watcher.
func activityPath(dir home.Dir) string { return dir.File("activity/activity.db") }

// nativeStandIn is for tests. It is loopback only, so that no variable can send
// a login to another machine.
func nativeStandIn() (string, error) {
	address := os.Getenv("OPENCODEX_NATIVE_BASE_URL")
	if address == "" {
		return "", nil
	}
	if u, err := url.Parse(address); err == nil && strings.HasPrefix(u.Scheme, "http") {
		if ip, _ := netip.ParseAddr(u.Hostname()); ip.IsLoopback() || u.Hostname() == "localhost" {
			return strings.TrimRight(address, "/"), nil
		}
	}
	return "", errors.New("OPENCODEX_NATIVE_BASE_URL must be an http URL on loopback; unset it to use OpenAI")
}

// claim takes the service lock and the port. If it cannot have the port, it
// settles any wiring that was left for it.
func (d *daemon) claim(ctx context.Context) (*control.Gate, error) {
	if _, running := d.Dir.Running(); !running {
		if err := d.Dir.CheckWritable(); err != nil {
			_, leaveErr := wiring.Leave(d.Codex, "", wiring.AfterFailure(d.Dir))
			return nil, errors.Join(err, leaveErr)
		}
	}
	unlockState, err := d.Dir.LockState(ctx)
	if err != nil {
		return nil, err
	}
	defer unlockState()
	d.unlock, err = d.Dir.LockService()
	if errors.Is(err, home.ErrRunning) {
		running, _ := d.Dir.Running()
		return nil, fmt.Errorf("%w (pid %d, port %d); stop it with `ocx stop`", err, running.PID, running.Port)
	} else if err != nil {
		return nil, err
	}
	gate, err := d.bind(ctx)
	if err != nil {
		d.closeListeners()
		_, leaveErr := wiring.Leave(d.Codex, "", wiring.AfterFailure(d.Dir))
		d.unlock()
		return nil, errors.Join(err, leaveErr)
	}
	return gate, nil
}

func (d *daemon) bind(ctx context.Context) (*control.Gate, error) {
	settings, err := config.Load(d.Dir.Config())
	if err != nil {
		return nil, err
	}
	token, err := d.Dir.Token()
	if err != nil {
		return nil, err
	}
	port := settings.Port
	if d.Port != nil {
		port = *d.Port
	}
	d.listeners, port, err = listen(ctx, port)
	if err != nil {
		return nil, err
	}
	gate := &control.Gate{Port: port, Token: token, SameUser: peer.SameUser}
	if err := tryOwnerLookup(ctx); err != nil {
		slog.Warn("connections' owners cannot be looked up here, so Codex gets a secret address, and curl needs the token", "error", err)
		gate.Secret, err = d.Dir.Secret("codex-secret", "")
		if err != nil {
			return nil, err
		}
	}
	d.runtime = home.Runtime{PID: os.Getpid(), Port: port, CodexHome: string(d.Codex)}
	return gate, d.Dir.Announce(d.runtime)
}

// open makes the first sync. Health is answered meanwhile; other calls wait.
func (d *daemon) open(gate *control.Gate, nativeURL string) {
	baseURL := d.runtime.URL() + "/v1"
	if gate.Secret != "" {
		baseURL = d.runtime.URL() + control.SecretPrefix + gate.Secret + "/v1"
	}
	// The same view comes again when only a model's health has changed.
	var built atomic.Pointer[state.View]
	d.store = state.Open(state.Options{
		Dir: d.Dir, Codex: d.Codex, Version: d.Version, BaseURL: baseURL, NativeURL: nativeURL, SecretURL: gate.Secret != "",
		OnChange: func(v *state.View) {
			d.applyToActivity(v)
			previous := built.Swap(v)
			if previous != v {
				d.load.settle() // a sync leaves a catalog's worth of garbage
			}
			d.events.Publish(api.Event{Type: api.StateChanged})
		},
	})
	d.api = (&control.API{
		Store: d.store, Activity: d.activity, Events: &d.events, Dir: d.Dir, Version: d.Version, Port: d.runtime.Port,
		Proxy: d.proxy, Stop: d.stop,
	}).Handler()
	close(d.synced)
	if d.OnReady != nil {
		d.OnReady(d.runtime, d.store.View())
	}
}

func (d *daemon) afterSync(next func() http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-d.synced
		next().ServeHTTP(w, r)
	})
}
