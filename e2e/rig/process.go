package rig

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if it was killed
}

// String shows all of it, for a failing test's message.
func (r Result) String() string {
	return fmt.Sprintf("exit %d\nstdout: %s\nstderr: %s", r.Code, r.Stdout, r.Stderr)
}

// Command prepares any program to run in the world's project and environment.
func (w *World) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = w.Project
	cmd.Env = w.Env
	// A grandchild that keeps the pipes open must not hold up the test.
	cmd.WaitDelay = time.Second
	return cmd
}

// Run runs a command to its end. It may be called from any goroutine.
func (w *World) Run(cmd *exec.Cmd) Result {
	p, err := launch(cmd)
	if err != nil {
		return Result{Code: -1, Stderr: err.Error()}
	}
	return p.wait()
}

// TryOcx runs ocx, whatever its exit code. It may be called from any goroutine.
func (w *World) TryOcx(args ...string) Result { return w.Run(w.Command(Binary(w.t), args...)) }

// Ocx runs ocx, which must succeed, and returns its standard output.
func (w *World) Ocx(args ...string) string {
	w.t.Helper()
	result := w.TryOcx(args...)
	if result.Code != 0 {
		w.t.Fatalf("ocx %s: %s", strings.Join(args, " "), result)
	}
	return result.Stdout
}

// process is a running program whose output is kept.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

func launch(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout = &p.stdout
	cmd.Stderr = &p.stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // the exit code says it all
		close(p.exited)
	}()
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) wait() Result {
	overdue := time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() })
	defer overdue.Stop()
	<-p.exited
	return Result{p.stdout.String(), p.stderr.String(), p.cmd.ProcessState.ExitCode()}
}

func (p *process) kill() Result {
	_ = p.cmd.Process.Kill() // it may have ended already
	return p.wait()
}

// output is a buffer that can be read while the program writes.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}
