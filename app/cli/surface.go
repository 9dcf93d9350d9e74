package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) surfaceCommand() *cobra.Command {
	change := func(use, short string, n int, fill func(update *api.SurfaceUpdate, args []string) error) *cobra.Command {
		return command(use, short, n, func(ctx context.Context, args []string) error {
			var update api.SurfaceUpdate
			if err := fill(&update, args); err != nil {
				return err
			}
			reply, err := p.client.UpdateSurface(ctx, update)
			if err != nil {
				return err
			}
			return p.changed(reply, reply.Outcome, func() { p.printSurface(reply.Surface) })
		})
	}
	flag := func(on bool) *cobra.Command {
		return change(onOff(on), "Turn Codex's own multi_agent_v2 flag "+onOff(on), 0, func(u *api.SurfaceUpdate, _ []string) error {
			u.Enabled = api.Set(on)
			return nil
		})
	}
	return plain(group("v2", "Show or choose the sub-agent surface: v1, base or v2",
		command("status", "Show the mode and Codex's flag", 0, func(ctx context.Context, _ []string) error {
			surface, err := p.client.Surface(ctx)
			if err != nil {
				return err
			}
			return p.report(surface, func() {
				if p.printSurface(surface); len(surface.OverriddenPins) > 0 {
					p.printf("warning: the flag overrides the v1 pin of %s; `ocx v2 off` turns it off\n", strings.Join(surface.OverriddenPins, ", "))
				}
			})
		}),
		completing(change("mode <v1|default|v2>", "Set the mode for new threads; default is also called base", 1, func(u *api.SurfaceUpdate, args []string) error {
			u.Mode = api.Set(api.Mode(args[0]))
			return nil
		}), words("v1", "default", "base", "v2")),
		flag(true), flag(false),
		change("threads <n|->", "Limit the children that a thread runs at once; the root is not counted", 1, func(u *api.SurfaceUpdate, args []string) (err error) {
			u.ThreadLimit, err = parseField(args[0], parseNumber)
			return err
		}),
		completing(change("keep-native-v1 <on|off>", "In mode v2, keep native parents on v1 so that they can delegate anywhere", 1, func(u *api.SurfaceUpdate, args []string) (err error) {
			u.KeepNativeOnV1, err = parseField(args[0], parseSwitch)
			return err
		}), words("on", "off")),
	))
}

func (p *program) printSurface(s api.Surface) {
	mode, threads := string(s.Mode), "(Codex's default)"
	if s.Mode == api.Base {
		mode += " (base: each model's own surface)"
	}
	if s.ThreadLimit != nil {
		threads = strconv.Itoa(*s.ThreadLimit)
	}
	p.printf("multi_agent_v2: %s\nmulti_agent_mode: %s\nkeep_native_chatgpt_on_v1: %s\nmax_threads: %s\n",
		strings.ToUpper(onOff(s.Enabled)), mode, strings.ToUpper(onOff(s.KeepNativeOnV1)), threads)
}
