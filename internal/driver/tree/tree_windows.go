package tree

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Start keeps a Ctrl-C meant for the driver from looking like cmd's
// crash. Its release does nothing: Windows keeps no tree for a process that has exited.
func Start(cmd *exec.Cmd, _ bool) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return func() {}, cmd.Start()
}

// Kill ends a process that Start started, and its children.
func Kill(p *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
	_ = p.Kill()
}
