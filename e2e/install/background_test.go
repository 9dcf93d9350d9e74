//go:build linux

package install_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func TestEnsureStartsOneServiceAndStopKeepsItStopped(t *testing.T) {
	w := newWorld(t)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { want(t, "the exit code of ensure", w.TryOcx("ensure").Code, 0) })
	}
	callers.Wait()
	w.wantWired()
	want(t, "the number of starts", strings.Count(w.Read(filepath.Join(w.State, "service.log")), "msg=starting"), 1)
	w.ocx("stop")
	want(t, "the status", w.status(), status{})

	w.ocx("ensure")
	w.API("POST", "/api/stop", "", nil) // as the tray does
	w.wantDown()
}

func TestStopWinsOverARestartAfterACrash(t *testing.T) {
	w := newWorld(t)
	w.ocx("ensure")
	pid := w.status().PID
	w.kill(pid)
	pid = w.successor(pid)
	w.kill(pid) // after the second crash the supervisor waits a moment
	rig.Eventually(t, "it is dead", func() bool { return !alive(pid) })
	w.ocx("stop")
	want(t, "the status", w.status(), status{})
	w.wantDown()
}

func TestCrashLoopEndsWithCodexRestoredAndTheCause(t *testing.T) {
	w := newWorld(t)
	w.ocx("ensure")
	for pid, crashes := 0, 0; crashes < 5; crashes++ {
		pid = w.successor(pid)
		w.kill(pid)
	}
	w.wantDown()
	has(t, w.ocx("service", "status"), "5 times", "signal: killed")
	has(t, w.ocx("status"), "signal: killed")
	w.ocx("ensure")
	want(t, "the failure after a good start", w.status().Failure, "")
}

func TestServiceDoesNotOutliveItsSupervisor(t *testing.T) {
	w := newWorld(t)
	w.ocx("ensure")
	parent := w.supervisor()
	w.kill(parent)
	w.wantDown()
}

func TestRestartNeitherWaitsForNorCutsAStream(t *testing.T) {
	w := newWorld(t)
	finish := w.holdStream(func() { w.ocx("ensure") })
	old := w.status().PID
	w.ocx("restart")
	want(t, "that the service is the old one", w.status().PID == old, false)
	want(t, "that the new service answers", w.Ask("gpt-5.5", "hello").Completed(), true)
	finish()
	rig.Eventually(t, "the old service exits", func() bool { return !alive(old) })
	w.wantWired()
}

func TestUpgradeRunsTheNewProgramAndLetsAStreamFinish(t *testing.T) {
	w := newWorld(t)
	bin := filepath.Join(w.Home, "bin")
	w.place(bin)
	finish := w.holdStream(func() { w.ocx("service", "install") })
	old := w.status().PID
	w.place(bin)
	program, err := os.Readlink(procFile(w.successor(old), "exe"))
	w.check(err)
	want(t, "the running program", program, w.program) // the old one's name ends in "(deleted)"
	program, err = os.Readlink(procFile(w.supervisor(), "exe"))
	w.check(err)
	want(t, "the supervisor's program", program, w.program)
	finish()
	rig.Eventually(t, "the old service exits", func() bool { return !alive(old) })
	w.wantWired()
}

func TestRemovedProgramRestoresCodexAndExits(t *testing.T) {
	w := newWorld(t)
	w.place(filepath.Join(w.Home, "bin"))
	w.ocx("service", "install")
	w.check(os.RemoveAll(filepath.Dir(w.program)))
	w.wantDown()
	want(t, "the failure", w.status().Failure, "")
}

func TestStartThatFailsNamesTheCauseAndLeavesNothing(t *testing.T) {
	w := newWorld(t)
	other, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", w.Port))
	w.check(err)
	defer other.Close()
	for _, command := range []string{"start", "ensure", "restart", "service install"} {
		w.refuses(command, fmt.Sprintf("port %d is in use", w.Port))
		w.wantDown()
	}
	want(t, "that it is installed", w.status().Installed, false)
	want(t, "that the environment is recorded", exists(filepath.Join(w.State, "login-environment.json")), false)

	w.check(other.Close())
	w.ocx("ensure")
	w.Write(w.ConfigJSON(), "{ broken")
	w.refuses("restart", "config.json")
	want(t, "that a restart which cannot work leaves it running", w.status().Running, true)
	w.ocx("stop")
	w.refuses("ensure", "config.json")
	w.refuses("service install", "config.json")
}

func TestRestoreWorksWithNothingRunning(t *testing.T) {
	w := newWorld(t)
	w.Start()
	w.Kill()
	w.wantWired()
	w.ocx("restore")
	w.wantDown()
}

func TestCodexFinishesItsTurnThroughAKill(t *testing.T) {
	w := newWorld(t)
	pids := make(chan int, 1)
	provider := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: func(r *fake.Request) fake.Reply {
		if len(r.Of(fake.ToolResult)) == 0 {
			return fake.Reply{Calls: []fake.Call{{Tool: "exec_command", Args: `{"cmd":"echo ran"}`}}}
		}
		select {
		case pid := <-pids:
			_ = syscall.Kill(pid, syscall.SIGKILL) // the test checks that it died
			<-r.Done
		default:
		}
		return fake.Reply{Text: "finished"}
	}})
	w.ocx("service", "install")
	w.ocx("stop")
	w.logIn("opencodex-service.desktop")
	pid := w.successor(0)
	pids <- pid
	want(t, "the answer", w.Exec("-m", provider.Slug(), "work").Answer, "finished")
	want(t, "that the first service lives", alive(pid), false)
}

func TestCatalogFollowsAnUpdateOfCodex(t *testing.T) {
	w := newWorld(t)
	link := filepath.Join(w.Home, "tools", "codex")
	w.check(os.Mkdir(filepath.Dir(link), 0o700))
	w.check(os.Symlink(rig.New(t, rig.Options{Codex: rig.Older}).CodexPath, link))
	w.Set("codexPath", link)
	w.ocx("ensure")
	catalog := filepath.Join(w.CodexHome, "opencodex-catalog.json")
	before := w.Read(catalog)
	w.run("ln", "-sf", w.CodexPath, link)
	rig.Eventually(t, "the catalog changes", func() bool { return w.Read(catalog) != before })
	has(t, w.ocx("status"), string(rig.Current))
}
