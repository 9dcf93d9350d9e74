//go:build linux

package install_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/internal/home"
)

// secret marks each prompt that is meant for the routed model alone.
const secret = "FOR-THE-LOCAL-MODEL-ONLY"

// private is a user whose default model is routed, and whose text must never reach OpenAI.
type private struct {
	*world
	local rig.Provider
}

func newPrivate(t *testing.T) private { return privateIn(newWorld(t)) }

func privateIn(w *world) private {
	w.MakeNativeTheSystemDefault()
	w.Write(w.ConfigTOML(), usersModel+usersConfig)
	local := w.AddProvider("local", fake.Config{Protocol: fake.Chat, Script: fake.Say("local")})
	w.t.Cleanup(func() {
		for _, r := range slices.Concat(w.Native.Requests(), w.Native.Others(), w.Native.Rejections()) {
			if bytes.Contains(r.Body, []byte(secret)) {
				w.t.Errorf("OpenAI saw a marked prompt: %s", r.Outline())
			}
		}
	})
	return private{w, local}
}

const usersModel = "model = \"gpt-5.5\" # my choice\n"

func (p private) start() {
	p.t.Helper()
	p.ocx("ensure")
	p.ocx("models", "default", p.local.Slug())
}

// storedThread is one that exec made, with the flags that resume it.
type storedThread struct {
	id    string
	flags []string
}

// works runs a turn of each kind: in a new thread and in an old one, by exec and in the app-server.
func (p private) works(moment string, server *rig.AppServer, open *rig.Thread, stored storedThread) {
	p.t.Helper()
	want(p.t, moment+": a new exec", p.Exec(secret).Answer, "local")
	want(p.t, moment+": a resumed exec", p.Resume(stored.id, append(stored.flags, secret)...).Answer, "local")
	want(p.t, moment+": a new thread", server.Thread("").Say(secret), "local")
	want(p.t, moment+": an open thread", open.Say(secret), "local")
}

func (p private) signIn(login rig.Login) {
	p.t.Helper()
	p.SignIn(login)
	rig.Eventually(p.t, "the wiring follows the login", func() bool {
		return strings.Contains(p.Read(p.ConfigTOML()), `model_provider = "opencodex"`) == (login == rig.NoAccount)
	})
}

// isHeld expects new and resumed turns to fail, with the remedy.
func (p private) isHeld(stored storedThread) {
	p.t.Helper()
	has(p.t, p.TryExec(secret).String(), "nothing was sent", "ocx ensure", "ocx stop")
	want(p.t, "the exit code of a resumed exec", p.TryExec("resume", stored.id, secret).Code, 1)
	has(p.t, p.ocx("status"), "held until opencodex runs")
}

// watchWiring fails the test if config.toml is ever seen not to lead to the service, until stop is called.
func (p private) watchWiring() (stop func()) {
	ctx, cancel := context.WithCancel(p.t.Context())
	var watchers sync.WaitGroup
	watchers.Go(func() {
		for ctx.Err() == nil {
			if text, _ := os.ReadFile(p.ConfigTOML()); !bytes.Contains(text, []byte(p.URL)) {
				p.t.Errorf("during a handover config.toml was %q", text)
				return
			}
			time.Sleep(time.Millisecond)
		}
	})
	// A command that finds no service must not take the handover for a crash.
	watchers.Go(func() {
		for ctx.Err() == nil {
			p.TryOcx("status")
		}
	})
	return func() {
		cancel()
		watchers.Wait()
	}
}

func TestTheSystemDefaultCatchesARequestThatBypassesUs(t *testing.T) {
	p := newPrivate(t)
	p.Exec("unmarked")
	want(t, "OpenAI saw it", p.Native.Requests()[0].Has("unmarked"), true)
}

func TestThreadsOutliveEveryChange(t *testing.T) {
	t.Parallel()
	providerOf := map[rig.Login]string{rig.ChatGPT: "openai", rig.NoAccount: "opencodex"}
	for first, other := range map[rig.Login]rig.Login{rig.ChatGPT: rig.NoAccount, rig.NoAccount: rig.ChatGPT} {
		t.Run(string(first), func(t *testing.T) {
			p := newPrivate(t)
			p.SignIn(first)
			dir := filepath.Join(p.Home, "bin")
			p.place(dir)
			p.start()
			server := p.AppServer()
			open := server.Thread("")
			open.Say(secret)
			stored := storedThread{id: p.Exec(secret).Thread}

			stopWatching := p.watchWiring()
			p.ocx("restart")
			p.works("after a restart", server, open, stored)
			before := p.status().PID
			p.place(dir)
			p.successor(before)
			stopWatching()
			p.works("after an upgrade", server, open, stored)

			// Unlike the app-server, exec resumes a thread only on the provider that is selected.
			p.signIn(other)
			has(t, p.TryExec("resume", stored.id, secret).Stderr, "Cannot change this thread's model provider")
			stored.flags = []string{"-c", "model_provider=" + providerOf[first]}
			p.works("after the login changed", server, open, stored)
			server.Close()
			server = p.AppServer()
			open = server.Resume(open.ID)
			p.works("in a new app-server", server, open, stored)
			p.signIn(first)
			stored.flags = nil

			p.ocx("stop")
			want(t, "config.toml after a stop", p.Read(p.ConfigTOML()), usersModel+usersConfig)
			p.ocx("ensure")
			p.works("after a stop and a start", server, open, stored)
		})
	}
}

func TestAServiceThatCannotStartHoldsCodex(t *testing.T) {
	p := newPrivate(t)
	p.Start()
	p.ocx("models", "default", p.local.Slug())
	stored := storedThread{id: p.Exec(secret).Thread}
	server := p.AppServer()
	closed := server.Thread("")
	closed.Say(secret)
	server.Close()
	p.Kill()

	squatter, err := net.Listen("tcp", strings.TrimPrefix(p.URL, "http://"))
	p.check(err)
	p.refuses("ensure", "is in use")
	p.isHeld(stored)
	server = p.AppServer()
	_, failure := server.Thread("").TrySay(secret)
	has(t, failure, "nothing was sent")
	_, failure = server.Resume(closed.ID).TrySay(secret)
	has(t, failure, "builder error") // Codex could not even make a request
	server.Close()

	has(t, p.ocx("stop"), "gpt-5.5 takes over from "+p.local.Slug())
	want(t, "config.toml", p.Read(p.ConfigTOML()), usersModel+usersConfig)
	p.refuses("ensure", "is in use")
	p.isHeld(stored)

	p.check(squatter.Close())
	p.ocx("ensure")
	server = p.AppServer()
	p.works("once it starts", server, server.Resume(closed.ID), stored)
}

func TestADeadSupervisorHoldsCodexAndAStoppedOneRestoresIt(t *testing.T) {
	p := newPrivate(t)
	for signal, wanted := range map[syscall.Signal]string{syscall.SIGKILL: "env_key_instructions", syscall.SIGTERM: usersModel} {
		p.start()
		p.check(syscall.Kill(p.supervisor(), signal))
		rig.Eventually(t, "config.toml has "+wanted, func() bool { return strings.Contains(p.Read(p.ConfigTOML()), wanted) })
		rig.Eventually(t, "the service is gone", func() bool { return !p.status().Running && !p.status().Supervised })
	}
}

func TestARepairThatWaitedItsTurnYieldsToAStart(t *testing.T) {
	p := newPrivate(t)
	p.Start()
	p.ocx("models", "default", p.local.Slug())
	p.Kill()
	dir := home.Dir(p.State)
	unlockState, err := dir.LockState(t.Context())
	p.check(err)

	repair := p.Command(p.program, "repair")
	opened := p.watchOpening(dir.File("state.lock"))
	p.check(repair.Start())
	rig.Eventually(t, "the repair waits for the state lock", opened)
	launch := flock.New(dir.File(home.LaunchLock))
	p.check(launch.Lock())
	defer launch.Close()
	unlockState()
	p.check(repair.Wait())
	has(t, p.Read(p.ConfigTOML()), p.URL)
}

// watchOpening returns a function that reports whether a process has opened the file since.
func (w *world) watchOpening(path string) (opened func() bool) {
	events, err := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	w.check(err)
	w.t.Cleanup(func() { w.check(syscall.Close(events)) })
	_, err = syscall.InotifyAddWatch(events, path, syscall.IN_OPEN)
	w.check(err)
	return func() bool {
		_, err := syscall.Read(events, make([]byte, 4096))
		return err == nil
	}
}

func TestAnUpgradeWaitsWhileTheNewProgramCouldNotStart(t *testing.T) {
	p := newPrivate(t)
	dir := filepath.Join(p.Home, "bin")
	p.place(dir)
	p.start()
	before := p.status().PID
	good := p.Read(p.ConfigJSON())
	p.Write(p.ConfigJSON(), good+"}")
	p.place(dir)
	rig.Eventually(t, "the upgrade is put off", func() bool {
		return strings.Contains(p.Read(filepath.Join(p.State, "service.log")), "the upgrade waits")
	})
	want(t, "the service", p.status().PID, before)
	want(t, "a turn meanwhile", p.Exec(secret).Answer, "local")
	p.Write(p.ConfigJSON(), good)
	p.successor(before)
}

func TestProfilesAreParkedAndHeld(t *testing.T) {
	p := newPrivate(t)
	path := filepath.Join(p.CodexHome, "work.config.toml")
	profile := fmt.Sprintf("model = %q # cheap\n", p.local.Slug())
	p.Write(path, profile)
	p.Start()
	want(t, "a turn on the profile", p.Exec("-p", "work", secret).Answer, "local")
	p.Kill()
	p.ocx("status")
	has(t, p.TryExec("-p", "work", secret).String(), "ocx ensure")

	has(t, p.ocx("stop"), "These profiles do without their routed models", "work")
	p.Exec("-p", "work", "unmarked")
	want(t, "the model that OpenAI is asked for", p.Native.Requests()[0].Model, "gpt-5.5")
	p.ocx("ensure")
	want(t, "the profile", p.Read(path), profile)
}

// onSmallDisk moves the world's two folders to a disk of their own, and returns a function that fills it.
func (w *world) onSmallDisk() (fill func() (empty func())) {
	disk := w.t.TempDir()
	w.check(syscall.Mount("small", disk, "tmpfs", 0, "size=64m"))
	w.t.Cleanup(func() { w.check(syscall.Unmount(disk, syscall.MNT_DETACH)) })
	for _, dir := range []string{w.State, w.CodexHome} {
		w.run("sh", "-c", `mv "$0" "$1" && mkdir "$0" && mount --bind "$1/${0##*/}" "$0"`, dir, disk)
		w.t.Cleanup(func() { w.check(syscall.Unmount(dir, syscall.MNT_DETACH)) })
	}
	return func() func() {
		filler, err := os.Create(filepath.Join(disk, "filler"))
		w.check(err)
		fill := func() {
			for err := error(nil); err == nil; {
				_, err = filler.Write(make([]byte, 64<<10))
			}
		}
		fill()
		// It goes on writing, as the program that filled a real disk would.
		ctx, stop := context.WithCancel(w.t.Context())
		var filling sync.WaitGroup
		filling.Go(func() {
			for ctx.Err() == nil {
				fill()
				time.Sleep(time.Millisecond)
			}
			_ = filler.Close() // its writes have failed already
		})
		return func() {
			stop()
			filling.Wait()
			w.check(os.Remove(filler.Name()))
		}
	}
}

func TestAFullDiskLeavesCodexWorking(t *testing.T) {
	w := newWorld(t)
	fill := w.onSmallDisk()
	p := privateIn(w)
	p.start()
	server := p.AppServer()
	open := server.Thread("")
	open.Say(secret)
	stored := storedThread{id: p.Exec(secret).Thread}

	empty := fill()
	p.refuses("restart", "keeps running", "no space left")
	want(t, "a turn on a full disk", open.Say(secret), "local")
	has(t, p.ocx("stop"), "Codex is restored")
	want(t, "config.toml", p.Read(p.ConfigTOML()), usersModel+usersConfig)
	empty()
	p.ocx("ensure")
	p.works("with room again", server, open, stored)
	p.ocx("stop")
}

func TestAReadOnlyStateFolderIsNamed(t *testing.T) {
	w := newWorld(t)
	w.run("mount", "--bind", "-o", "ro", w.State, w.State)
	t.Cleanup(func() { w.check(syscall.Unmount(w.State, syscall.MNT_DETACH)) })
	for _, command := range []string{"ensure", "start", "restart"} {
		w.refuses(command, w.State+" cannot be written to", "read-only")
	}
}

func TestWithNoLoginNothingReachesOpenAI(t *testing.T) {
	p := newPrivate(t)
	p.SignIn(rig.NoAccount)
	p.start()
	has(t, p.TryExec("-m", "gpt-5.5", secret).String(), "needs an OpenAI login")
	search := p.Send(p.Request(http.MethodPost, "/v1/alpha/search", `{"query":"`+secret+`"}`))
	want(t, "a search is refused", search.Status >= http.StatusBadRequest, true)

	// This is how Codex asks for the memories of a thread that is a day old.
	memory := p.Request(http.MethodPost, "/v1/responses", `{"model":"gpt-5.6-luna","input":"`+secret+`"}`)
	memory.Header.Set("X-Codex-Turn-Metadata", `{"request_kind":"memory"}`)
	has(t, p.Send(memory).Body, `"text":"local"`)
	want(t, "requests to OpenAI", len(p.Native.Requests())+len(p.Native.Others())+len(p.Native.Rejections()), 0)
}
