// Package cli holds the commands: their flags and exit statuses, one file each.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/render"
)

// Exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1 // a failed suite or a regression
	exitUnable      = 2 // the job could not be done
	exitUndecided   = 3 // something looks worse, and the samples cannot tell
	exitInterrupted = 130
	exitBrokenPipe  = 141 // as a shell reports death by SIGPIPE
)

// errFailed marks an error as a finding about what was examined, not as a
// failure to examine it.
var errFailed = errors.New("failed")

// errUndecided marks an error as an open question that looks bad.
var errUndecided = errors.New("undecided")

// Main runs the command that the process's arguments name, and exits.
func Main(cat catalog.Catalog) {
	ctx, stop := signal.NotifyContext(context.Background(), endingSignals()...)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	// Go would end the program at its first write to a closed stdout or stderr, and
	// lose a run to "| head". Ignoring the signal would pass that on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	status := Execute(ctx, cat, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

// endingSignals leaves out those that were ignored at the start, as under nohup.
func endingSignals() []os.Signal {
	return append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
}

// Execute runs one command line and returns its exit status.
func Execute(ctx context.Context, cat catalog.Catalog, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:                "acp-bench",
		Short:              "Check, time and compare the ways an ACP peer can encode its responses",
		SilenceErrors:      true,
		SilenceUsage:       true,
		Version:            host.Version(),
		DisableSuggestions: true, // they take several lines
	}
	root.AddCommand(runCommand(cat), checkCommand(cat), serveCommand(cat), compareCommand(), gateCommand(cat),
		calibrateCommand(cat), historyCommand(), profileCommand(cat), reportCommand(), payloadsCommand(cat))
	root.SetFlagErrorFunc(plainFlagError)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "acp-bench: interrupted")
		return exitInterrupted
	case readerLeft(err):
		return exitBrokenPipe
	}
	// The error may quote any input, the command line included.
	message := mask.Text(err.Error(), append([]string{root.Name()}, args...)...)
	fmt.Fprintf(stderr, "acp-bench: %s\n", render.Lines(message))
	if errors.Is(err, errFailed) {
		return exitFailed
	}
	if errors.Is(err, errUndecided) {
		return exitUndecided
	}
	return exitUnable
}

// readerLeft reports whether err is only that the reader of stdout has gone.
func readerLeft(err error) bool {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	return ok && pathErr.Path == os.Stdout.Name() && errors.Is(pathErr, syscall.EPIPE)
}

func warn(cmd *cobra.Command, warnings []string) {
	for _, w := range warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "acp-bench: warning: %s\n", render.Text(mask.Text(w)))
	}
}

// faultError returns the error for exit status 1, or nil if there is no fault.
func faultError(fault string) error {
	if fault == "" {
		return nil
	}
	return fmt.Errorf("%w: %s", errFailed, fault)
}
