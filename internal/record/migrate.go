package record

import "github.com/acp-bench/acp-bench/internal/mask"

// migrate gives a run that has just been read the form that the rest of the program
// expects, whichever version wrote it. Its id has been checked, and stays.
//
// Members that [Run] no longer has are ignored. Figures that an old run lacks, such as
// [MeanNsPerOp], cannot be made up, and its zero [Method] is the one that it used.
func (r *Run) migrate() {
	r.markSeries()
	r.mask()
}

// markSeries tells references from provisional series, which share reference.txt.
// A built-in reference is one in either file.
func (r *Run) markSeries() {
	for i := range r.Series {
		s := &r.Series[i]
		s.Provisional = r.Subject(s.String()).Provisional
		s.Reference = s.Reference && !s.Provisional || s.IsReference()
	}
}

// mask hides secrets in the run's commands, and secrets and the machine's folders
// in what its subjects said.
func (r *Run) mask() {
	commands := map[string][]string{}
	for i, s := range r.Subjects {
		commands[s.String()], r.Subjects[i].Command = s.Command, mask.Command(s.Command)
	}
	for i, f := range r.Suite {
		r.Suite[i].Detail = mask.Stored(f.Detail, commands[f.Subject]...)
	}
	for i, e := range r.Excluded {
		r.Excluded[i].Reason = mask.Stored(e.Reason, commands[e.String()]...)
	}
	for i, note := range r.Notes {
		r.Notes[i] = mask.Stored(note, r.Command...)
	}
	for name, value := range r.Settings {
		r.Settings[name] = mask.Text(value)
	}
	for path, version := range r.Modules {
		r.Modules[path] = mask.Stored(version) // a replaced module's is a folder
	}
	r.Command = mask.Command(r.Command)
}
