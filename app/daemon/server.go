package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"opencodex/app/api"
	"opencodex/app/control"
	"opencodex/app/peer"
	"opencodex/proxy/front"
	"opencodex/proxy/rawjson"
)

// Limits of the server, far above real use.
const (
	maxConnections = 2048
	maxHeaderBytes = 1 << 20
	headerTimeout  = 10 * time.Second
	// readTimeout ends with a request's body, so it cuts no answer.
	readTimeout = 2 * time.Minute
	idleTimeout = 2 * time.Minute
)

// Winsock's errors, which the syscall package does not map.
const (
	windowsPortReserved syscall.Errno = 10013
	windowsPortInUse    syscall.Errno = 10048
)

var errServing = errors.New("the service can no longer accept connections")

// listen binds both loopback addresses, because localhost may mean either and
// whoever has the other would get our callers' requests.
func listen(ctx context.Context, port int) ([]net.Listener, int, error) {
	// Probes would wake an idle machine, and a loopback peer cannot vanish unnoticed.
	config := net.ListenConfig{KeepAlive: -1}
	config.SetMultipathTCP(false)
	for {
		v4, err := config.Listen(ctx, "tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		if err != nil {
			return nil, 0, explainBind(ctx, port, err)
		}
		bound := v4.Addr().(*net.TCPAddr).Port
		v6, err := config.Listen(ctx, "tcp6", net.JoinHostPort("::1", strconv.Itoa(bound)))
		switch {
		case err == nil:
			return []net.Listener{v4, v6}, bound, nil
		case !inUse(err):
			return []net.Listener{v4}, bound, nil // this machine has no IPv6
		}
		_ = v4.Close()
		if port != 0 {
			return nil, 0, explainBind(ctx, port, err)
		}
	}
}

func inUse(err error) bool {
	return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsPortInUse)
}

// freePortAfter returns the first of the next ports that can be had, or else 0, which has one picked.
func freePortAfter(ctx context.Context, port int) int {
	for next := port + 1; next <= port+200; next++ {
		if listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", fmt.Sprint("127.0.0.1:", next)); err == nil {
			_ = listener.Close() // it was only tried
			return next
		}
	}
	return 0
}

func explainBind(ctx context.Context, port int, err error) error {
	remedy := fmt.Sprintf("choose another with `ocx config set port %d`", freePortAfter(ctx, port))
	switch {
	case inUse(err):
		return fmt.Errorf("port %d is in use by another program, perhaps another opencodex; stop that program, or %s", port, remedy)
	case errors.Is(err, windowsPortReserved):
		return fmt.Errorf("port %d is reserved by Windows, as for Hyper-V or WSL; %s", port, remedy)
	}
	return fmt.Errorf("port %d cannot be used: %w; %s", port, err, remedy)
}

// tryOwnerLookup asks who owns a connection that is known to be ours.
func tryOwnerLookup(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	client, err := new(net.Dialer).DialContext(ctx, "tcp4", listener.Addr().String())
	if err != nil {
		return err
	}
	defer client.Close()
	conn, err := listener.Accept()
	if err != nil {
		return err
	}
	defer conn.Close()
	if same, err := peer.SameUser(conn); err != nil || same {
		return err
	}
	return errors.New("our own connection was taken for another user's")
}

func (d *daemon) serve(gate *control.Gate) {
	d.server = &http.Server{
		Handler: gate, ConnContext: gate.ConnContext, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	open := new(atomic.Int64)
	for _, listener := range d.listeners {
		go func() {
			if err := d.server.Serve(countingListener{listener, open}); !d.stopping.Load() {
				d.end(fmt.Errorf("%w: %w", errServing, err))
			}
		}()
	}
}

// countingListener turns away connections past the limit, at once.
type countingListener struct {
	net.Listener
	open *atomic.Int64
}

func (l countingListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		counted := &countedConn{TCPConn: conn.(*net.TCPConn), open: l.open}
		if l.open.Add(1) <= maxConnections {
			return counted, nil
		}
		const head = "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\n\r\n"
		_, _ = fmt.Fprintf(conn, head+"opencodex is at its limit of %d connections\n", maxConnections)
		_ = counted.Close() // either may fail if the caller has left
	}
}

type countedConn struct {
	*net.TCPConn
	open   *atomic.Int64
	closed atomic.Bool
}

func (c *countedConn) Close() error {
	if !c.closed.Swap(true) {
		c.open.Add(-1)
	}
	return c.TCPConn.Close()
}

func (d *daemon) serveHealth(w http.ResponseWriter, r *http.Request) {
	health := api.Health{
		Status:  "ok",
		Service: "opencodex",
		Version: d.Version,
		Uptime:  time.Since(d.started).Seconds(),
		PID:     d.runtime.PID,
		Port:    d.runtime.Port,
	}
	switch route := r.Method + " " + r.URL.Path; route {
	case "GET /healthz", "HEAD /healthz":
	case "GET /readyz":
		health.Status = d.readiness()
	default:
		front.WriteError(w, http.StatusNotFound, "not_found", "opencodex serves /v1, /api, /healthz and /readyz; its window opens with `ocx gui`")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if health.Status == "pending" || health.Status == "failed" {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = w.Write(append(rawjson.Encode(health), '\n')) // the caller may be gone
}

func (d *daemon) readiness() string {
	select {
	case <-d.synced:
	default:
		return "pending"
	}
	switch v := d.store.View(); {
	case d.stopping.Load():
		return "pending"
	case v.Routing() && !v.Codex.Wired:
		return "failed"
	}
	return "ready"
}
