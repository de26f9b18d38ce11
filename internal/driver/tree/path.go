package tree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// FollowPath has cmd find its program on the PATH of its own environment, as a shell
// would. Package exec goes by ours, and so would start one program for two sides that
// were given different ones.
func FollowPath(cmd *exec.Cmd) {
	name, list := cmd.Args[0], os.Getenv("PATH")
	for _, setting := range cmd.Env {
		if value, ok := strings.CutPrefix(setting, "PATH="); ok {
			list = value
		}
	}
	if filepath.Base(name) != name || list == os.Getenv("PATH") {
		return
	}
	for _, dir := range filepath.SplitList(list) {
		if !filepath.IsAbs(dir) {
			dir, _ = filepath.Abs(filepath.Join(cmd.Dir, dir))
		}
		if cmd.Path, cmd.Err = exec.LookPath(filepath.Join(dir, name)); cmd.Err == nil {
			return
		}
	}
	cmd.Path, cmd.Err = name, &exec.Error{Name: name, Err: exec.ErrNotFound}
}
