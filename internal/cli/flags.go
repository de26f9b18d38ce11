package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
)

// plainFlagError drops pflag's preamble where the cause already quotes the value.
func plainFlagError(cmd *cobra.Command, err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	}
	flag := invalid.GetFlag()
	if number, ok := errors.AsType[*strconv.NumError](err); ok && strings.Contains(flag.Value.Type(), "int") {
		return fmt.Errorf("--%s takes a whole number in its range, not %q", flag.Name, number.Num)
	}
	switch flag.Value.(type) {
	case *listValue, *choiceValue:
		if !errors.Is(err, errEmptyList) {
			return invalid.Unwrap()
		}
	}
	return err
}

var errEmptyList = errors.New("the list is empty")

// listValue is a flag that takes a comma list, and may be repeated.
type listValue struct {
	names []string
	set   func(names []string) error
}

func (l *listValue) String() string { return strings.Join(l.names, ",") }
func (l *listValue) Type() string   { return "list" }

func (l *listValue) Set(text string) error {
	names := strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	if len(names) == 0 {
		return errEmptyList
	}
	l.names = append(l.names, names...)
	return l.set(l.names)
}

// selectionFlags adds the five axes to cmd. The selection is filled in as the
// command line is parsed.
func selectionFlags(cmd *cobra.Command, axes matrix.Selection) *matrix.Selection {
	sel := new(matrix.Selection)
	axisFlag(cmd, "strategy", axes.Strategies, &sel.Strategies)
	axisFlag(cmd, "codec", axes.Codecs, &sel.Codecs)
	axisFlag(cmd, "shape", axes.Shapes, &sel.Shapes)
	axisFlag(cmd, "path", axes.Paths, &sel.Paths)
	cmd.Flags().Var(&listValue{set: func(names []string) error {
		for _, name := range names {
			size, err := matrix.ParseSize(name)
			if err != nil {
				return err
			}
			sel.Sizes = append(sel.Sizes, size)
		}
		slices.Sort(sel.Sizes)
		sel.Sizes = slices.Compact(sel.Sizes)
		return nil
	}}, "size", fmt.Sprintf("sizes from %s to %s, such as 1KB,1MB", matrix.MinSize, matrix.MaxSize))
	return sel
}

func axisFlag[T ~string](cmd *cobra.Command, axis string, values []T, chosen *[]T) {
	cmd.Flags().Var(&listValue{set: func(names []string) (err error) {
		*chosen, err = matrix.Choose(axis, names, values)
		return err
	}}, axis, "any of "+strings.Trim(fmt.Sprint(values), "[]"))
}

// choiceValue is a flag that takes one of a few words.
type choiceValue struct {
	what, value string
	choices     []string
}

func (c *choiceValue) String() string { return c.value }
func (c *choiceValue) Type() string   { return "name" }

func (c *choiceValue) Set(text string) error {
	chosen, err := matrix.Choose(c.what, []string{text}, c.choices)
	if err == nil {
		c.value = chosen[0]
	}
	return err
}

// choiceFlag adds a flag that takes one of choices.
func choiceFlag(cmd *cobra.Command, name, initial string, choices []string) *string {
	c := &choiceValue{what: name, value: initial, choices: choices}
	cmd.Flags().Var(c, name, "one of "+strings.Join(choices, ", "))
	return &c.value
}

// formatFlag adds --format, which takes text, markdown, json and any others named.
func formatFlag(cmd *cobra.Command, others ...string) *string {
	return choiceFlag(cmd, "format", "text", append([]string{"text", "markdown", "json"}, others...))
}

// timeoutValue is a flag that takes a time above zero.
type timeoutValue struct {
	text string
	time *time.Duration
}

func (t *timeoutValue) String() string { return t.text }
func (t *timeoutValue) Type() string   { return "time" }

func (t *timeoutValue) Set(text string) (err error) {
	if *t.time, err = time.ParseDuration(text); err != nil || *t.time <= 0 {
		return errors.New("give a time above zero, such as 2s")
	}
	t.text = text
	return nil
}

// admissionFlags adds --expect and --timeout. The function that it returns reads them.
func admissionFlags(cmd *cobra.Command) func() (measure.Admission, error) {
	var admission measure.Admission
	file := cmd.Flags().String("expect", "", "a `file` of known failures, such as check --format expect prints")
	cmd.Flags().Var(&timeoutValue{time: &admission.Timeout}, "timeout", "how long a reply may take in the suite, such as 2s (default 10s, and more for a slow starter)")
	return func() (_ measure.Admission, err error) {
		if *file != "" {
			admission.Known, err = check.ReadKnown(*file)
		}
		return admission, err
	}
}
