package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/catalog"
)

func (p *program) surfaceCommand() *cobra.Command {
	flag := func(on bool) *cobra.Command {
		return command(onOff(on), "Turn Codex's own multi_agent_v2 flag "+onOff(on), 0, func(ctx context.Context, _ []string) error {
			return change(ctx, p, api.SurfaceRoute.Put(api.Patch{api.FlagField: on}), p.printSurface)
		})
	}
	set := func(use, short, field string, kind setting.Kind) *cobra.Command {
		return command(use, short, 1, func(ctx context.Context, args []string) error {
			value, err := parseSetting(setting.Row{Kind: kind}, args[0])
			if err != nil {
				return err
			}
			return change(ctx, p, api.SurfaceRoute.Put(api.Patch{field: value}), p.printSurface)
		})
	}
	status := showing(p, "Show the mode and Codex's flag", api.SurfaceRoute.Get, func(surface api.Surface) {
		p.printSurface(surface)
		if pins := surface.OverriddenPins; len(pins) > 0 {
			p.printf("warning: the flag overrides the v1 pin of %s; `ocx v2 off` turns it off\n", strings.Join(pins, ", "))
		}
	})
	mode := set("mode <v1|default|v2>", "Set the mode for new threads; default is also called base", "multiAgentMode", setting.Choice)
	threads := set("threads <n|->", "Limit the children that a thread runs at once; the root is not counted",
		api.ThreadLimitField, setting.Number)
	keepNative := set("keep-native-v1 <on|off>", "In mode v2, keep native parents on v1 so that they can delegate anywhere",
		"keepNativeChatGptOnV1", setting.Switch)
	plainTasks := set("plain-tasks <on|off>", "Have some OpenAI models write v2 tasks in plain text; not tried on OpenAI's backend",
		"plainV2Tasks", setting.Switch)
	return exitOneOnError(group("v2", "Show or choose the sub-agent surface: v1, base or v2",
		status, completing(mode, words("v1", "default", "base", "v2")), flag(true), flag(false), threads,
		completing(keepNative, words("on", "off")), completing(plainTasks, words("on", "off"))))
}

func (p *program) printSurface(s api.Surface) {
	mode := string(s.Mode)
	threads := "(Codex's default)"
	if s.Mode == catalog.Base {
		mode += " (base: each model's own surface)"
	}
	if s.ThreadLimit != nil {
		threads = strconv.Itoa(*s.ThreadLimit)
	}
	p.printf("multi_agent_v2: %s\nmulti_agent_mode: %s\nkeep_native_chatgpt_on_v1: %s\nmax_threads: %s\n",
		strings.ToUpper(onOff(s.Enabled)), mode, strings.ToUpper(onOff(s.KeepNativeOnV1)), threads)
	plainTasks := "OFF"
	if s.PlainTasks {
		plainTasks = "ON (not tried on OpenAI's backend)"
	}
	p.printf("plain_v2_tasks: %s\n", plainTasks)
}
