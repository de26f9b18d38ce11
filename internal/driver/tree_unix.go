//go:build unix

package driver

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the subject a process group, by which its children can be found,
// and which keeps a Ctrl-C meant for the driver from looking like its crash.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killTree(p *os.Process) {
	killOrphans(p)
	_ = p.Kill() // in case it left its group
}

func killOrphans(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
