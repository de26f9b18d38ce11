//go:build unix

package driver

import (
	"os"
	"os/exec"
	"syscall"
)

// startTree gives the subject a process group, by which its children can be found,
// and which keeps a Ctrl-C meant for the driver from looking like its crash.
// Once the subject has exited, release ends what is left of the group.
func startTree(cmd *exec.Cmd) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func() { killGroup(cmd.Process) }, cmd.Start()
}

func killTree(p *os.Process) {
	killGroup(p)
	_ = p.Kill() // in case it left its group
}

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
