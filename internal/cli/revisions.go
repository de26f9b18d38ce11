package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/driver"
)

// revisions are the flags of run that make an outside subject of each of some revisions.
type revisions struct {
	named          []string // NAME=REV
	sides          []checkout.Side
	command, setup string
}

func revisionFlags(cmd *cobra.Command) *revisions {
	var r revisions
	cmd.Flags().StringArrayVar(&r.named, "rev", nil, "rank the git revision `NAME=REV`, where . is the working tree; may be repeated; implies --only-subjects")
	cmd.Flags().StringVar(&r.command, "cmd", "", "with --rev, the subject's `command`, run in each revision's own copy")
	cmd.Flags().StringVar(&r.setup, "setup", "", "with --rev, a shell `command` that prepares each copy, such as 'npm ci'")
	return &r
}

// subjects returns each revision as --subject would give it.
func (r *revisions) subjects() (subjects []string, err error) {
	if (r.named == nil) != (r.command == "") || r.named == nil && r.setup != "" {
		return nil, errors.New("--rev and --cmd go together, as in --rev old=main --rev new=my-branch --cmd 'python3 subject.py'")
	}
	for _, text := range r.named {
		name, rev, _ := strings.Cut(text, "=")
		switch rev {
		case "":
			return nil, fmt.Errorf("%q is not NAME=REV, such as old=origin/main", text)
		case ".":
			rev = ""
		}
		r.sides = append(r.sides, checkout.Side{Rev: rev})
		subjects = append(subjects, name+"="+r.command)
	}
	return subjects, nil
}

// place copies and sets up each revision, and has its subject run there. specs begins
// with those subjects. The caller removes the copies once it is done with them.
func (r *revisions) place(cmd *cobra.Command, specs []driver.Spec) (remove func(), err error) {
	if r.named == nil {
		return func() {}, nil
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Preparing a copy of each revision")
	copies, err := checkout.Copy(cmd.Context(), r.sides...)
	if err != nil {
		return nil, err
	}
	if err = copies.Setup(cmd.Context(), r.setup); err == nil {
		err = copies.CheckCommand(cmd.Context(), specs[0].Command)
	}
	if err != nil {
		copies.Close()
		return nil, err
	}
	for i, tree := range copies.Trees {
		specs[i].Dir, specs[i].Env, specs[i].Revision = tree.Dir, tree.Env, tree.Name
	}
	return copies.Close, nil
}
