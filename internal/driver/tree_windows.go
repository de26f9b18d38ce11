package driver

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// isolate keeps a Ctrl-C meant for the driver from looking like the subject's crash.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killTree(p *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
	_ = p.Kill()
}

// killOrphans does nothing: Windows keeps no tree for a process that has exited.
func killOrphans(*os.Process) {}
