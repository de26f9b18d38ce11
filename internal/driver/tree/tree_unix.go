//go:build unix

package tree

import (
	"crypto/rand"
	"os"
	"os/exec"
	"syscall"
)

// Start gives cmd a process group, by which its children can be found,
// and which keeps a Ctrl-C meant for the driver from looking like its crash.
// Once it has exited, release ends what is left of the group and, if it
// may have strays, the children that have left it.
func Start(cmd *exec.Cmd, strays bool) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	mark := "ACP_BENCH_SUBJECT_" + rand.Text() + "=1"
	cmd.Env = append(cmd.Environ(), mark)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	untether := tether(cmd.Process.Pid)
	return func() {
		killGroup(cmd.Process)
		untether()
		if strays {
			killMarked(mark)
		}
	}, nil
}

// Kill ends a process that Start started, and its children.
func Kill(p *os.Process) {
	killGroup(p)
	_ = p.Kill() // in case it left its group
}

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
