package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/proxy/quota"
)

// clearValue is the argument that clears a setting.
const clearValue = "-"

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "on", "true", "yes", "1", "enabled":
		return true, nil
	case "off", "false", "no", "0", "disabled":
		return false, nil
	}
	return false, usagef("the value must be on or off, not %q", text)
}

func parseNumber(text string) (int, error) {
	n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil {
		return 0, usagef("the value must be a whole number, not %q", text)
	}
	return n, nil
}

func parseDollars(text string) (float64, error) {
	dollars, isNumber := quota.Number(strings.TrimPrefix(text, "$"))
	if !isNumber {
		return 0, usagef("the value must be a number of dollars, such as 2.50, not %q", text)
	}
	return dollars, nil
}

func parseText[T ~string](text string) (T, error) { return T(text), nil }

func parseList(text string) ([]string, error) {
	list := []string{}
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			list = append(list, item)
		}
	}
	return list, nil
}

func parseField[T any](text string, parse func(string) (T, error)) (api.Field[T], error) {
	if text == clearValue {
		return api.Clear[T](), nil
	}
	value, err := parse(text)
	return api.Set(value), err
}

// fieldValue is a flag that fills one field of a partial update.
type fieldValue[T any] struct {
	field *api.Field[T]
	kind  string
	parse func(string) (T, error)
}

func (v fieldValue[T]) Type() string { return v.kind }

func (v fieldValue[T]) String() string {
	if !v.field.Present {
		return ""
	}
	return fmt.Sprint(v.field.Value)
}

func (v fieldValue[T]) Set(text string) (err error) {
	*v.field, err = parseField(text, v.parse)
	return err
}

func textFlag[T ~string](cmd *cobra.Command, field *api.Field[T], name, usage string, complete cobra.CompletionFunc) {
	cmd.Flags().Var(fieldValue[T]{field, "text", parseText[T]}, name, usage)
	completeFlag(cmd, name, complete)
}

func numberFlag(cmd *cobra.Command, field *api.Field[int], name, usage string) {
	cmd.Flags().Var(fieldValue[int]{field, "number", parseNumber}, name, usage)
}

func switchFlag(cmd *cobra.Command, field *api.Field[bool], name, usage string) {
	cmd.Flags().Var(fieldValue[bool]{field, "on|off", parseSwitch}, name, usage)
	completeFlag(cmd, name, words("on", "off"))
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if complete == nil {
		complete = cobra.NoFileCompletions
	}
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // the flag has just been added
}
